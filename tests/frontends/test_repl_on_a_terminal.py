import os
import re
import stat

import psutil
import pytest
from graphs import ENDLESS, PROJECTS
from terminal import ALT_ENTER, CTRL_C, CTRL_D, ENTER, TAB, UP

pytestmark = pytest.mark.skipif(os.name == "nt", reason="POSIX terminals")

GUESS = "SELECT * { APPROX TOP 2 { :Alice :worksOn ?p } }"


@pytest.fixture(scope="module")
def shared_screen(module_shell, lab):
    return module_shell.repl("--db", lab)


@pytest.fixture
def screen(shared_screen):
    yield shared_screen
    shared_screen.type(CTRL_C)
    shared_screen.wait_for_prompt()


def test_rows_are_numbered_and_each_can_be_asked_why(screen):
    table = screen.run(GUESS)
    assert re.search(r"1 +:Proj1 \(Graph embeddings\) +1\n─+\n2 +~ +:Proj2 .* 0\.\d{3}", table)
    assert screen.cell_at(":Proj2").fg == "brown"  # pyte's name for yellow
    reasons = screen.run(".why 2")
    assert reasons.startswith('Alice works on "Link prediction" (0.')
    assert re.search(r'- Bob works on "Link prediction".*\(a rule that is \d+% right\)', reasons)
    assert "exact" in screen.run(".why 1")
    assert "has 3 rows" in screen.run(".why 4")
    assert "HNSW" in screen.run(".explain")
    assert " ms" in screen.run(".analyze")


def test_several_lines_may_go_on_after_the_last_brace(screen):
    lines = "SELECT ?t {", "?t a :Topic", "}", "ORDER BY DESC(?t) LIMIT 1"
    for end in (ENTER, ";"):
        assert re.search(r"─\n:Robotics\n1 row", screen.run(ENTER.join(lines), end))
    assert "1 row" in screen.run("SELECT ?t { ?t a :Topic }", ALT_ENTER, "LIMIT 1;")


def test_a_pasted_query_runs_at_the_first_enter(screen):
    assert screen.run("\x1b[200~ASK {\n\n  :Bob a :Person\n}\x1b[201~") == "true"
    assert screen.run("\x1b[200~ASK {};\nASK { FILTER(false) }\x1b[201~") == "true\nfalse"


def test_keywords_and_terms_are_highlighted(screen):
    screen.type('select ?who { APPROX { ?who rdfs:label "Bob" } } # note')
    screen.wait_for("# note")
    assert screen.cell_at("select ?who").bold
    words = "?who {", "APPROX { ?who", "rdfs:label", '"Bob" }', "# note"
    assert len({screen.cell_at(word).fg for word in words} - {"default"}) == len(words)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("sele", "SELECT"),
        ("ASK { :Ali", r"ASK \{ :Alice"),
        ('ASK { "link pre', r"ASK \{ :Proj2"),
        (".tim", r"\.timing"),
    ],
)
def test_tab_completes(screen, typed, completed):
    screen.type(typed, TAB)
    screen.wait_for(rf"sparql> {completed}(?!.*sparql>)")


def test_enter_takes_a_choice_from_the_menu_and_runs_nothing(screen):
    screen.type("DESCRIBE :Pr", TAB)
    screen.wait_for(r":Proj2 +Link prediction")
    screen.type(TAB, ENTER, " #")
    screen.wait_for(r"sparql> DESCRIBE :Proj\w+ #\Z")


def test_ctrl_c_stops_the_query_and_keeps_the_prompt_and_the_last_result(screen):
    screen.run(GUESS)
    screen.type(ENDLESS, ENTER)
    busy = wait_until_busy(psutil.Process(screen.process.pid), screen)
    screen.type(CTRL_C)
    screen.wait_for_prompt(after="Stopped")
    assert not busy.is_running()
    assert "Link prediction" in screen.run(".why 2")


def wait_until_busy(repl, screen):
    for _ in range(300):
        screen.wait_for(r"\?v11")
        for worker in repl.children(recursive=True):
            if worker.ppid() != repl.pid and worker.cpu_percent(0.2) > 10:
                return worker
    pytest.fail("the query never started")


def test_a_mistake_is_shown_and_the_prompt_stays(screen):
    assert "line 1, column 8" in screen.run("SELECT FROM")
    assert ".help" in screen.run(".nonsense")
    assert screen.run("ASK {}") == "true"


def test_a_label_can_not_steer_the_terminal(screen):
    assert r"<b>$x$</b> \\u0022 \u001B[2J\r\nX: é" in screen.run("DESCRIBE :odd")
    screen.type("ASK { :o", TAB)
    screen.wait_for(r":odd")
    screen.type(' rdfs:label "Odd', TAB)
    screen.wait_for("X: é")
    assert "DESCRIBE :odd" in screen.text


def test_from_nothing_to_a_guess_and_a_history_that_lasts(shell):
    screen = shell.repl()
    assert "no database" in screen.text
    assert "Added 79 triples" in screen.run(f".load {PROJECTS}")
    assert "train" in screen.run(GUESS)
    assert "seed 3" in screen.run(".train --seed 3")
    assert "up to date" in screen.run(".info")
    assert "2 likely rows" in screen.run(GUESS)
    screen.type(CTRL_D)
    assert screen.process.read() and screen.process.wait() == 0

    assert "2 likely rows" in shell.repl().run(UP)
    history = shell.folder / "state" / "approxsparql" / "history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
