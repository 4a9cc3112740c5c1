"""What a report opens with, and the tables of single labels."""

import csv
import io
import shutil
from collections import Counter

import duckdb
import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from commands import CHECKED, rows, run_here, run_inline
from prepablate_tui.commands.output_options import FORMATS

OWN = "<b>own_*</b>"
LABELS = ["high", "low", "middle"]


def table(size, seed):
    draw = np.random.default_rng(seed)
    own, shared, noise, slip, luck = draw.normal(size=(5, size))
    level = np.digitize(own + shared + luck / 3, [-0.8, 0.8])
    columns = {OWN: own, "twin": shared, "copy": shared + slip / 20, "noise": noise}
    return pl.DataFrame(columns | {"level": np.array(["low", "middle", "high"])[level]})


def run(folder, data, *options):
    data.write_csv(folder / "t.csv")
    common = ["--label", "level", "--cv", 3, "--store", folder / "store.duckdb"]
    return words(run_inline("run", folder / "t.csv", *common, *options).stdout)


def words(text):
    return " ".join(text.split())


def report(store, *arguments):
    return run_here("report", *arguments, "--store", store)


def records(store, *arguments):
    return list(csv.DictReader(io.StringIO(report(store, *arguments, "--format", "csv").stdout)))


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """A store, and what its run printed."""
    folder = tmp_path_factory.mktemp("checked")
    (folder / "fresh").mkdir()
    table(200, seed=1).write_csv(folder / "fresh/t.csv")
    printed = run(folder, table(300, seed=0), "--holdout", folder / "fresh/t.csv", CHECKED)
    return folder / "store.duckdb", printed


def altered(checked, folder, statement):
    store = shutil.copy(checked[0], folder / "altered.duckdb")
    with duckdb.connect(store) as connection:
        connection.execute(statement)
    return words(report(store).stdout)


def test_a_run_ends_with_the_answer_and_one_table(checked):
    store, printed = checked
    [kept] = rows(store, "FROM recommendations WHERE dataset IS NULL")
    assert printed.startswith(f"t Needed: “{OWN}”.")
    assert "can stand in for each other" in printed
    assert "No evidence for “noise”. That does not show it to be useless: on 300" in printed
    assert "Keep 2 of the 4 sets" in printed
    assert f"Expect balanced accuracy {kept['expected_score']:.3f} (95% interval" in printed
    assert "against 0.333 by chance" in printed
    assert "from the holdout: 200 instances" in printed
    assert printed.count(" Set ") == 1
    assert not any(word in printed for word in ("election", "Holm", "LOO", "Occurrences"))


# A fragment is one table, for a paper that has its own prose.
@pytest.mark.parametrize("format_name", [name for name in FORMATS if name != "fragment"])
def test_every_format_has_the_answer_with_names_set_apart(checked, format_name):
    done = report(checked[0], "--format", format_name)
    text = done.stderr if format_name == "csv" else done.stdout
    if format_name == "markdown":
        text = MarkdownIt().render(text)
    as_html = "<em>&lt;b&gt;own_*&lt;/b&gt;</em>"
    name = {"html": as_html, "markdown": as_html, "latex": r"\emph{\textless{}b"}
    assert f"Needed: {name.get(format_name, f'“{OWN}”')}" in text


def test_csv_is_the_ranking_unless_verdicts_are_asked_for(checked):
    assert {"mean_rank", "p_holm", "occurrences", "verdict"} <= records(checked[0])[0].keys()
    assert records(checked[0], "--table", "verdicts")[0]["kept"].lower() == "true"


def test_a_leak_comes_first_and_pinned_sets_are_named(tmp_path):
    data = table(150, seed=0).with_columns(code=pl.col("level").str.head(1))
    printed = run(tmp_path, data, "--keep", "noise", CHECKED)
    assert printed.startswith("t Likely leak: “code” predicts the label almost perfectly")
    assert "Keep 1 of the 4 sets, beside the pinned “noise”: “code”." in printed


def test_noise_promises_nothing(tmp_path):
    data = table(120, seed=0).with_columns(pl.col("level").shuffle(seed=1))
    printed = run(tmp_path, data, CHECKED)
    assert printed.startswith("t No evidence for any set. That does not show them to be useless")
    assert "nothing to recommend" in printed or "not clearly above" in printed


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("UPDATE stored_kept_subsets SET feature_sets = []", "There is nothing to recommend"),
        (
            "UPDATE stored_kept_subsets SET feature_sets = ['twin']",
            "is needed, but adds too little",
        ),
        ("UPDATE stored_kept_subsets SET feature_sets = ['noise']", "which may be luck"),
        ("UPDATE stored_kept_subsets SET expected_score = NULL", "too little data to tell"),
        ("UPDATE stored_kept_subsets SET expected_low = 0.3", "not clearly above the 0.33 of"),
        (
            "UPDATE stored_verdicts SET verdict = 'replaceable', stand_ins = "
            "if(feature_set = 'twin', ['copy', 'noise'], ['twin']) WHERE feature_set > 'a'",
            "and each of them for it",
        ),
        ("DELETE FROM stored_checks", "run the study again without --quick"),
        (
            "DELETE FROM stored_kept_subsets; "
            "DELETE FROM stored_outcomes WHERE run_id IN (SELECT run_id FROM stored_checks)",
            "wait for the study to resume",
        ),
        (
            "DELETE FROM stored_kept_subsets; UPDATE stored_outcomes SET status = 'failed', "
            "reason = 'no memory' WHERE run_id IN (SELECT run_id FROM stored_checks)",
            "The checks by column failed: no memory",
        ),
    ],
)
def test_other_outcomes(checked, tmp_path, statement, said):
    assert said in altered(checked, tmp_path, statement)


@pytest.mark.parametrize(("subset", "name"), [("recommended", "kept"), ("all", "all sets")])
def test_labels_and_confusion_equal_scikit_learns(checked, subset, name):
    store, train, fresh = checked[0], table(300, seed=0), table(200, seed=1)
    [kept] = rows(store, "FROM recommendations WHERE dataset IS NULL")
    columns = kept["feature_sets"] if subset == "recommended" else train.columns[:-1]
    model = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced", tol=1e-10))
    model.fit(train[columns], train["level"])
    pair = fresh["level"], model.predict(fresh[columns])

    matrix = [row for row in records(store, "--table", "confusion") if row["subset"] == name]
    cells = [[int(row[f"predicted_{label}"]) for label in LABELS] for row in matrix]
    assert cells == confusion_matrix(*pair).tolist()
    keys = f"precision_{subset}", f"recall_{subset}", f"f1_{subset}", "instances"
    scores = [[float(row[key]) for row in records(store, "--table", "labels")] for key in keys]
    assert np.array(scores) == pytest.approx(np.array(precision_recall_fscore_support(*pair)))


def test_a_quick_study_has_the_confusion_of_all_sets_on_its_holdout(mixed):
    where = "study = 'mixed' AND grouping = 'wfr' AND phase = 'reference' AND holdout"
    expected = Counter(
        (row["dataset"], row["gold"][0], row["gold"][0] if row["is_correct"] else row["predicted"])
        for row in rows(mixed, f"FROM predictions WHERE {where}")
    )
    cells = records(mixed, "--by", "wfr", "--table", "confusion")
    assert {
        (c["dataset"], c["gold"], c["predicted"]): int(c["with_all"]) for c in cells
    } == expected
    assert "with_recommended" not in cells[0]


def test_the_grid_has_each_pairs_rank(mixed):
    ranking = rows(mixed, "FROM ranking WHERE study = 'mixed' AND grouping = 'combo'")
    grid = {
        f"{finder.removeprefix(chr(39))}:{row['extractor']}": float(rank)
        for row in records(mixed, "--table", "grid")
        for finder, rank in row.items()
        if finder != "extractor"
    }
    assert grid == {row["feature_set"]: row["mean_rank"] for row in ranking}
