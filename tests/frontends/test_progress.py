from approxsparql.frontends.progress import PlainLines


def lines_for(seconds, capsys):
    now = 0.0
    progress = PlainLines(clock=lambda: now)
    for step in range(1025):
        now = seconds * step / 1024
        progress("fitting", step / 1024)
    return capsys.readouterr().err.splitlines()


def test_a_long_run_gives_a_line_for_each_tenth_with_the_time_left(capsys):
    lines = lines_for(600, capsys)
    assert lines[:2] == ["  0% fitting", " 10% fitting, about 9 min left"]
    assert lines[9:] == [" 91% fitting, about 57 s left"]


def test_a_short_run_gives_one_line(capsys):
    assert lines_for(1, capsys) == ["  0% fitting"]
