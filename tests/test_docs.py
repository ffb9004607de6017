"""The tutorial, run as written, and the links between the pages."""

import re
import shlex

import pytest
from support import ROOT

from eqopt.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_tutorial_gives_what_it_shows(tmp_path, monkeypatch, capsys):
    pytest.importorskip("z3")
    monkeypatch.chdir(tmp_path)
    text, commands = (ROOT / "docs" / "tutorial.md").read_text(), 0
    for name, language, block in re.findall(r"(?:as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", text, re.S):
        if language != "console":
            (tmp_path / name).write_text(block)
            continue
        for session in block.split("$ eqopt ")[1:]:
            command, *shown = session.splitlines()
            assert main(shlex.split(command)) == int("FAILED" in shown), command
            printed = " ".join("".join(capsys.readouterr()).split())
            assert all(" ".join(line.split()) in printed for line in shown), printed
            commands += 1
    assert commands == text.count("$ eqopt")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()


def examples():
    """The commands and Python snippets that use only files of the repository."""
    for page in PAGES:
        for language, block in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.S):
            if language == "python" and block.startswith("import "):
                yield pytest.param(block, id=f"{page.stem}-python")
            for line in block.splitlines() if language == "sh" else ():
                if line.startswith(("eqopt ", "./run examples")) and "examples" in line:
                    yield pytest.param(line, id=line[:60])


@pytest.mark.parametrize("example", list(examples()))
def test_the_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    example = example.replace("/tmp/", f"{tmp_path}/")
    if example.startswith("import"):
        exec(example, {})
    else:
        assert main(shlex.split(example, comments=True)[1:]) == 0
