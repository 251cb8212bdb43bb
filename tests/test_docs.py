import re
import shutil
import subprocess
import sys

from graphs import DATASETS

ROOT = DATASETS.parent


def test_the_python_example_runs(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    shutil.copytree(DATASETS, tmp_path / "datasets")
    output = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert re.search(r"Proj1 1\.0\n.*Proj2 0\.\d+\n$", output)


def test_links_between_the_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
            text = (page.parent / target).read_text()
            headings = re.findall(r"^#+ (.*)", text.lower().replace("`", ""), re.M)
            assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]
