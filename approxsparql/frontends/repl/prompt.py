"""The editor: its keys, and its history."""

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from approxsparql.frontends.messages import tell_notices
from approxsparql.frontends.repl.completion import SparqlCompleter
from approxsparql.frontends.repl.highlighting import SparqlLexer
from approxsparql.frontends.repl.session import Session
from approxsparql.frontends.repl.statements import Statement

_LONGEST_PARSED_AHEAD = 2_000


class Prompt:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_continued = False  # whether Enter has added a line to this statement
        self._typed = Statement("", {})
        keys = KeyBindings()
        editing = has_focus("DEFAULT_BUFFER")
        keys.add("enter", filter=editing & ~_is_choosing)(self._run_or_continue)
        keys.add("enter", filter=editing & _is_choosing)(_keep_completion)
        keys.add("escape", "enter", filter=editing)(self._continue)
        self._editor = PromptSession[str](
            "sparql> ",
            multiline=True,
            prompt_continuation="   ...> ",
            lexer=SparqlLexer(),
            completer=SparqlCompleter(session.database, session.prefixes),
            complete_in_thread=True,
            complete_while_typing=False,
            history=_history(),
            key_bindings=keys,
            enable_open_in_editor=True,
            enable_suspend=True,
            tempfile_suffix=".rq",
            include_default_pygments_style=False,
        )
        self._editor.app.after_render += self._parse_ahead

    def read(self) -> Statement:
        """Raises KeyboardInterrupt on Ctrl-C, and EOFError on Ctrl-D."""
        self._is_continued = False
        self._typed = Statement("", self._session.prefixes)
        return self._statement(self._editor.prompt())

    def _statement(self, text: str) -> Statement:
        """The same object for the same text, which is so parsed and begun only once."""
        if text != self._typed.text:
            self._typed = Statement(text, self._session.prefixes)
        return self._typed

    def _parse_ahead(self, _: object) -> None:
        """While the user reaches for Enter. The first parse also has to load the grammar."""
        statement = self._statement(self._editor.default_buffer.text)
        if statement.text.endswith("}") and len(statement.text) < _LONGEST_PARSED_AHEAD:
            statement.is_unfinished()

    def _run_or_continue(self, event: KeyPressEvent) -> None:
        document = event.current_buffer.document
        statement = self._statement(document.text)
        # In the midst of typing several lines, the last brace may yet get an ORDER BY.
        is_meant = statement.ends_in_semicolon or not document.lines[-1].strip()
        if (is_meant or not self._is_continued) and not statement.is_unfinished():
            self._session.anticipate(statement)
            event.current_buffer.validate_and_handle()
        else:
            self._continue(event)

    def _continue(self, event: KeyPressEvent) -> None:
        self._is_continued = True
        event.current_buffer.newline(copy_margin=False)


@Condition
def _is_choosing() -> bool:
    menu = get_app().current_buffer.complete_state
    return bool(menu and menu.current_completion and menu.completions[1:])


def _keep_completion(event: KeyPressEvent) -> None:
    event.current_buffer.complete_state = None


def _history() -> History:
    """Queries may hold secrets, so the file is its owner's alone."""
    path = platformdirs.user_state_path("approxsparql", appauthor=False) / "history"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        tell_notices([f"the history can't be kept in {path}: {error.strerror}"])
        return InMemoryHistory()
    return FileHistory(path)
