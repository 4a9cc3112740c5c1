"""The tutorial's commands and queries run, and print what it says they do."""

import json
import re
import shlex
from contextlib import chdir
from pathlib import Path

import pytest

from commands import CHECKED, run_here, run_inline

TUTORIAL = (Path(__file__).resolve().parents[3] / "docs/tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The folder in which the commands ran, and all that they printed."""
    folder, printed = tmp_path_factory.mktemp("tutorial"), ""
    with chdir(folder):
        for line in "".join(blocks("sh")).splitlines():
            printed += run_inline(*shlex.split(line)[1:], CHECKED).stdout
    return folder, printed


def test_the_quoted_output_is_printed(followed):
    def among(quoted, line):
        rest = iter(word.rstrip(",") for word in line.split())
        return all(word.rstrip(",") in rest for word in quoted.split())

    for quoted in "".join(blocks("text")).splitlines():
        assert any(among(quoted, line) for line in followed[1].splitlines()), quoted


def test_ten_queries_give_rows(followed):
    store = followed[0] / "prepablate.duckdb"
    answers = [
        json.loads(run_here("sql", query, "--format", "json", "--store", store).stdout)
        for query in blocks("sql")
    ]
    assert len(answers) == 10
    assert all(answers)
    assert [answers[0][3]["feature_set"], answers[0][3]["mean_rank"]] == ["hr", 1.8]
    assert {answers[5][0]["feature_set"], answers[5][0]["after_removing"]} == {"c", "hr"}


def test_from_raw_semeval_to_a_tagged_sentence(shared, parser, wordnet, tmp_path, monkeypatch):
    """On one of the corpus's prepositions."""
    monkeypatch.chdir(tmp_path)
    for file in (shared / "data/semeval").glob("*/*over.*"):
        (folder := tmp_path / "semeval" / file.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / file.name).symlink_to(file)
    for line in "".join(blocks("bash")).splitlines():
        program, *arguments = shlex.split(line)
        if program == "echo":
            Path(arguments[-1]).write_text(arguments[0])
        else:
            printed = run_inline(*arguments).stdout
    assert "tabular" in Path("finders.tex").read_text()
    quoted = re.findall(r"\| (1) \| (\d+) \| (over) \| (\S+) \|", TUTORIAL)
    assert [tuple(line.split()[:4]) for line in printed.splitlines()[2:]] == quoted
