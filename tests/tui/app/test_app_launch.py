"""The launch form."""

import pytest
from driving import in_loop, using

from commands import write_study
from prepablate_engine.settings import Extraction, Inputs, Method, Request
from prepablate_tui.app.launch import fields
from prepablate_tui.commands.run import run


def typed(**texts):
    return dict.fromkeys(fields.FIELDS, "") | texts


def test_every_option_of_run_has_a_field():
    assert {each.name for each in run.params} - {*fields.FIELDS} == {"store", "plain", "detach"}


def test_fields_are_read_as_a_shell_would_read_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "a.csv", "b.csv", "it's here [1].tsv", "-odd.tsv":
        (tmp_path / name).touch()
    texts = typed(
        train="*.csv -odd.tsv",
        evaluation="~/it's here [1].tsv",
        label="final grade",
        ignore="id 'first name'",
        name="--seed",
        reparse="yes",
        C="0.5",
        jobs="3",
    )
    request, workers = fields.parse(texts)
    inputs = Inputs(
        train=tuple(str(tmp_path / name) for name in ("a.csv", "b.csv", "-odd.tsv")),
        evaluation=(str(tmp_path / "it's here [1].tsv"),),
        label="final grade",
        ignore=("id", "first name"),
        extraction=Extraction(reparse=True),
    )
    assert (request, workers.jobs) == (Request(inputs, Method(C=0.5), "--seed"), 3)


@pytest.mark.parametrize(
    ("start", "completed", "values"),
    [
        ("da", "data/", ["data/"]),
        ("data/t", "data/tr", ["data/tr"]),
        ("data/tra", "data/train one.csv", ["data/train one.csv"]),
        ("x data/tra", "x 'data/train one.csv'", ["x", "data/train one.csv"]),
        ("nowhere/", "", []),
    ],
)
def test_paths_are_completed(tmp_path, start, completed, values):
    (tmp_path / "data").mkdir()
    for name in "train one.csv", "trial.csv", "t\x1b.csv":
        (tmp_path / "data" / name).touch()
    train = fields.FIELDS["train"]
    assert train.completed(start) == completed
    assert train.values(completed) == values


@in_loop
async def test_mistakes_show_beside_their_fields(tmp_path):
    write_study(tmp_path, datasets=["alpha"])
    (tmp_path / "test" / "alpha.feats").write_bytes(b"\xff\xfe\xfa")

    async def refused(title, words):
        await user.press("enter")
        await user.sees(words, f"There is a mistake in “{title}”", "✗")
        lines = user.screen.splitlines()
        [place] = [number for number, line in enumerate(lines) if "✗" in line]
        assert title in lines[place - 1]

    async with using("prepablate.duckdb") as user:
        await user.press("n")
        await refused("Data", "name a file or a folder")
        await user.press("t", "r", "tab")
        await user.sees("$ prepablate run train/")
        await user.fill("jobs", "[/x]")
        await refused("Worker processes", "'[/x]' is not a valid integer")
        await user.fill("jobs", "1")
        await user.fill("cv", "1")
        await refused("Folds", "give from 2 to")
        await user.fill("cv", "")
        await user.fill("evaluation", "test")
        await refused("Evaluation data", "test/alpha.feats")
    assert not (tmp_path / "prepablate.duckdb").exists()


@in_loop
async def test_only_the_settings_that_suit_the_data_show(tmp_path):
    write_study(tmp_path, datasets=["alpha"])
    (tmp_path / "people.csv").write_text("age,ill\n" + "30,no\n60,yes\n" * 10)
    async with using("prepablate.duckdb", size=(160, 50)) as user:
        await user.press("n")
        await user.sees("Label to predict")
        assert "Folds" not in user.screen
        await user.fill("train", "people.csv")
        await user.sees("New study of a table", "Folds", "Columns to ignore", "Category columns")
        assert "Word finders" not in user.screen
        await user.press("enter")
        await user.sees("There is a mistake in “Label to predict”")
        await user.press("I", "tab")
        await user.sees("--label ill")
        await user.fill("ignore", "age")
        await user.fill("label", "")
        await user.fill("train", "train")
        await user.sees("not needed for a feature file", "Columns to ignore")
        assert "Category columns" not in user.screen
