"""The command on a real pseudo-terminal, and the screen that a terminal would draw."""

import re
import sys
import time
from contextlib import suppress

import pexpect
import pyte

ENTER, ALT_ENTER, TAB, UP, CTRL_C, CTRL_D = "\r", "\x1b\r", "\t", "\x1b[A", "\x03", "\x04"


class Screen:
    def __init__(self, words, folder, environment, rows=60, columns=110):
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "approxsparql", *map(str, words)],
            cwd=folder,
            env=environment | {"TERM": "xterm", "PYTHONUTF8": "1"},
            dimensions=(rows, columns),
        )
        self.process.delaybeforesend = None
        self.cells = pyte.Screen(columns, rows)
        self.cells.write_process_input = self.process.send  # answers where the cursor is
        self._stream = pyte.ByteStream(self.cells)
        self.wait_for_prompt()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.cells.display).rstrip()

    def type(self, *keys):
        self.process.send("".join(keys))

    def wait_for(self, pattern, seconds=60):
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, self.text, re.S)):
            assert time.monotonic() < deadline, f"no {pattern!r} in\n{self.text}"
            with suppress(pexpect.TIMEOUT):
                self._stream.feed(self.process.read_nonblocking(1 << 16, timeout=0.05))
        return match

    def wait_for_prompt(self, after=""):
        return self.wait_for(after + r".*sparql>\Z")

    def run(self, *keys):
        """What a statement prints, on a screen that is cleared first."""
        self.type("\x0c")
        self.wait_for(r"\Asparql>\Z")
        self.type(*keys, ENTER)
        return self.wait_for(r"\Asparql> [^\n]+\n(?:   \.\.\.>[^\n]*\n)*(.*?)\n?sparql>\Z")[1]

    def cell_at(self, text):
        row = next(number for number, line in enumerate(self.cells.display) if text in line)
        return self.cells.buffer[row][self.cells.display[row].index(text)]

    def kill(self):
        self.process.close(force=True)
