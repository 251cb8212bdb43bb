"""`--data`: when the work is done, and when it is found again."""

import os
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "datasets" / "projects"


def test_the_cache_follows_the_content_and_not_the_name_or_time(shell):
    original = shell.folder / "graph.ttl"
    first = shell.run("query", "known.rq", "--data", "graph.ttl")
    assert "bob" in first.stdout and "Loaded 2 triples" in first.stderr
    assert not list(shell.cache.rglob("model-*"))

    shell.write("copy.ttl", original.read_bytes())
    again = shell.run("query", "known.rq", "--data", "copy.ttl")
    assert (again.stdout, again.stderr) == (first.stdout, "")

    stat = original.stat()
    shell.write("graph.ttl", original.read_bytes().replace(b"bob", b"eve"))
    os.utime(original, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert "eve" in shell.run("query", "known.rq", "--data", "graph.ttl").stdout


def test_relative_iris_tie_the_cache_to_the_place(shell):
    for folder in ("here", "there"):
        shell.write(f"{folder}/g.ttl", "<a> <http://example.org/knows> <b> .")
        assert f"/{folder}/b>" in shell.run("query", "known.rq", "--data", f"{folder}/g.ttl").stdout
    assert shell.run("query", "known.rq", "--data", "here/g.ttl").stderr == ""


def test_several_files_and_standard_input(shell):
    more = "<urn:a> <http://example.org/knows> <urn:b> ."
    run = shell.run("query", "known.rq", "--data", "graph.ttl", "--data", "-", stdin=more)
    assert set(run.stdout.split()) == {"?who", "<urn:b>", "<http://example.org/bob>"}
    assert not shell.cache.exists()


def test_after_an_interrupted_run_two_at_once_train_once(shell):
    words = ("query", EXAMPLE / "ml-projects.rq", "--data", EXAMPLE / "graph.ttl")
    killed = shell.start(*words)
    assert any(line.startswith("Loaded") for line in killed.stderr)
    killed.kill()
    killed.wait()

    runs = [shell.start(*words), shell.start(*words)]
    outputs, errors = zip(*(run.communicate(timeout=300) for run in runs), strict=True)
    assert [run.returncode for run in runs] == [0, 0], errors
    assert "".join(errors).count("Preparing") == 1
    assert outputs[0] == outputs[1]
    _, exact, likely, *_ = outputs[0].splitlines()
    assert "Proj1" in exact and "Proj2" in likely
