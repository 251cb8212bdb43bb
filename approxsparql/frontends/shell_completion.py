"""Tab completion of the command itself."""

import subprocess
from pathlib import Path

import click
import shellingham
from click.shell_completion import get_completion_class

from approxsparql.errors import ApproxSparqlError

_NAME = "approxsparql"
_START_UP_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


def completion_script(command: click.Command) -> str:
    completer = get_completion_class(shell := _shell())
    if completer is None:
        raise ApproxSparqlError(
            f"there is completion for bash, zsh, fish and PowerShell, not {shell}"
        )
    return completer(command, {}, _NAME, f"_{_NAME.upper()}_COMPLETE").source()


def install_completion(command: click.Command) -> Path:
    """Have the shell's start-up file read the script, and return that file."""
    script, shell = completion_script(command), _shell()
    start_up = Path.home() / _START_UP_FILES[shell] if shell in _START_UP_FILES else _profile()
    saved = Path(click.get_app_dir(_NAME), f"completion.{shell.replace('powershell', 'ps1')}")
    for file in (saved, start_up):
        file.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text(script, "utf-8")
    line = f'\n{"source" if shell == "fish" else "."} "{saved}"\n'.encode()
    with start_up.open("a+b") as opened:
        opened.seek(0)
        opened.write(b"" if line in opened.read() else line)
    return start_up


def _shell() -> str:
    try:
        return str(shellingham.detect_shell()[0]).replace("pwsh", "powershell")
    except shellingham.ShellDetectionFailure:
        raise ApproxSparqlError("can't tell which shell this is run from") from None


def _profile() -> Path:
    """PowerShell knows where its own is."""
    question = [shellingham.detect_shell()[1], "-NoProfile", "-Command", "$profile"]
    return Path(subprocess.check_output(question, text=True).strip())
