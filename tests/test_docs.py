import os
import re
import shutil
import subprocess
import sys

import pytest
from graphs import DATASETS, PREFIX

ROOT = DATASETS.parent
TUTORIAL = ROOT / "docs/tutorial.md"


@pytest.mark.parametrize("page", ["python.md", "rdflib.md", "notebooks.md"])
def test_the_python_example_runs(page, tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]
    shutil.copytree(DATASETS, tmp_path / "datasets")
    output = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert re.search(r"Proj1 1\.0\n.*Proj2 0\.\d+\n$", output)


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    steps = re.findall(r"```sh\n(.*?)```\n(?:\n```\n(.*?)```)?", TUTORIAL.read_text(), re.S)
    assert len(steps) > 5
    shutil.copytree(DATASETS, tmp_path / "datasets")
    for commands, shown in steps:
        script = f'approxsparql() {{ "{sys.executable}" -m approxsparql "$@"; }}\n{commands}'
        environment = {**os.environ, "APPROXSPARQL_DB": "kg", "PYTHONUTF8": "1"}
        output = subprocess.check_output(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, encoding="utf-8"
        )
        assert not shown or output.split() == shown.split()


def test_the_examples_of_the_language_reference_run(projects):
    examples = re.findall(r"```sparql\n(.*?)```", (ROOT / "docs/language.md").read_text(), re.S)
    assert len(examples) > 5
    for example in examples:
        if "INSERT" in example:
            assert projects.update(PREFIX + example, dry_run=True).added, example
        else:
            assert projects.query(PREFIX + example), example


def test_links_between_the_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
            text = (page.parent / target).read_text()
            headings = re.findall(r"^#+ (.*)", text.lower().replace("`", ""), re.M)
            assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]
