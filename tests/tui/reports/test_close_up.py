"""Single features: recursive elimination, and `explain`."""

import csv
import io
import shutil
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC

import oracle
from commands import rows, run_here, run_inline
from prepablate_engine.files.opening import zstd


def records(*arguments):
    return list(csv.DictReader(io.StringIO(run_here(*arguments, "--format", "csv").stdout)))


def plain_fit(values, labels):
    model = LinearSVC(C=0.01, fit_intercept=False, dual=True, tol=1e-10, max_iter=10**6)
    values.indices, values.indptr = values.indices.astype("i4"), values.indptr.astype("i4")
    return model.fit(values, labels)


def vectorised(train, test=()):
    """Columns come in name order."""
    vectoriser = DictVectorizer()
    values = vectoriser.fit_transform([dict.fromkeys(i.features, 1) for i in [*train]])
    scored = vectoriser.transform([dict.fromkeys(i.features, 1) for i in test or train])
    return vectoriser.get_feature_names_out(), values, scored


def plain_elimination(train, test):
    """For each size: the correct instances, and the features."""
    names, values, scored = vectorised(train, test)
    labels = [instance.labels[0] for instance in train]
    counts, kept, steps = Counter(labels), np.arange(len(names)), {}
    while len(kept):
        model = plain_fit(values[:, kept], labels)
        predicted = [
            min(model.classes_[row >= row.max() - 1e-6], key=lambda label: (-counts[label], label))
            for row in model.decision_function(scored[:, kept])
        ]
        correct = sum(label in i.labels for label, i in zip(predicted, test, strict=True))
        steps[len(kept)] = correct, list(names[kept])
        order = np.argsort(-np.square(model.coef_).sum(axis=0), kind="stable")
        kept = np.sort(kept[order[: 2 ** (len(kept) - 1).bit_length() // 2]])
    return steps


def assert_same_elimination(store, dataset, train, test):
    steps = plain_elimination(train, test)
    fits = rows(store, "FROM fits WHERE grouping = 'features' AND dataset = ?", dataset)
    assert {f["distinct_features"]: f["correct"] for f in fits} == {
        size: correct for size, (correct, _) in steps.items()
    }
    best = max(steps, key=lambda size: (steps[size][0], -size))
    survivors = rows(store, "FROM survivors WHERE dataset = ? ORDER BY feature", dataset)
    assert [row["feature"] for row in survivors] == steps[best][1]
    [step] = rows(store, "FROM rfe_steps WHERE best AND dataset = ?", dataset)
    assert step["features"] == best


def parts(store, dataset):
    return [oracle.read_instances(store.parent / p / f"{dataset}.feats") for p in ("train", "test")]


def test_elimination_equals_a_plain_loop(mixed):
    assert_same_elimination(mixed, "alpha", *parts(mixed, "alpha"))


def test_elimination_equals_a_plain_loop_on_over(shared, tmp_path):
    for part in "train", "test":
        packed = (shared / "data/features" / part / "over.feats.zst").read_bytes()
        (tmp_path / part).mkdir()
        (tmp_path / part / "over.feats").write_bytes(zstd.decompress(packed))
    store = tmp_path / "store.duckdb"
    run_inline("rfe", tmp_path / "train", "--eval", tmp_path / "test", "--store", store)
    assert_same_elimination(store, "over", *parts(store, "over"))


def test_shares_of_the_survivors_stand_beside_the_ablations_ranks(mixed):
    survivors = rows(mixed, "SELECT list(feature) AS features FROM survivors GROUP BY dataset")
    ranking = rows(mixed, "FROM ranking WHERE study = 'mixed' AND grouping = 'combo'")
    ranks = {row["feature_set"]: row["mean_rank"] for row in ranking}
    shares = records("report", "rfe", "--table", "shares", "--by", "combo", "--store", mixed)
    assert len(shares) == 6
    for row in shares:
        name = row["feature_set"].removeprefix("'")
        own = [[oracle.set_of(f, "combo") == name for f in run["features"]] for run in survivors]
        assert int(row["survivors"]) == sum(map(sum, own))
        assert float(row["survivor_share"]) == pytest.approx(np.concatenate(own).mean())
        assert float(row["mean_rank"]) == pytest.approx(ranks[name])


def test_elimination_on_a_cross_validated_table(planted, tmp_path):
    store = shutil.copy(planted, tmp_path)
    options = "--label outcome --fold-column patient --holdout 0.2"
    done = run_inline("rfe", planted.parent / "planted.csv", *options.split(), "--store", store)
    assert "The ablation ranks are from the study planted." in done.stdout
    curve = records("report", "--store", store)
    assert [int(row["size"]) for row in curve] == [9, 8, 4, 2, 1]
    assert all(0.6 < float(row["holdout_score"]) <= 1 for row in curve)
    assert "needed" in [row["feature"] for row in rows(store, "FROM survivors")]


def test_explain_has_scikit_learns_weights_and_scipys_chi_square(mixed):
    train, _ = parts(mixed, "alpha")
    names, values, _ = vectorised(train)
    labels = np.array([instance.labels[0] for instance in train])
    model = plain_fit(values, labels)
    in_set = np.flatnonzero([name.startswith("f0:e1:") for name in names])
    shown = records("explain", "alpha", "f0:e1", "--top", 3, "--store", mixed)
    for label, weights in zip(model.classes_, model.coef_, strict=True):
        best = in_set[np.argsort(-weights[in_set])[:3]]
        own = [row for row in shown if row["label"] == label]
        assert [row["value"] for row in own] == list(names[best])
        assert [float(row["weight"]) for row in own] == pytest.approx(weights[best], abs=1e-7)
        for row, column in zip(own, best, strict=True):
            counts = stats.contingency.crosstab(values.toarray()[:, column], labels == label).count
            expected = stats.chi2_contingency(counts, correction=False).statistic
            assert float(row["chi_square"]) == pytest.approx(expected)
            assert [int(row["elsewhere"]), int(row["in_label"])] == list(counts[1])


def test_explain_lists_what_a_set_fixes_and_breaks(mixed):
    train, test = parts(mixed, "alpha")
    with_it, without = (oracle.predict(train, test, s, "fer")[0] for s in ({"e0", "e1"}, {"e1"}))
    expected = {
        (f"test{number}", "fixes" if one in instance.labels else "breaks", one, other)
        for number, (instance, one, other) in enumerate(zip(test, with_it, without, strict=True))
        if (one in instance.labels) != (other in instance.labels)
    }
    shown = records("explain", "alpha", "e0", "--table", "instances", "--store", mixed)
    assert expected == {
        (row["identifier"], row["effect"], row["with_set"], row["without_set"])
        for row in shown
        if row["comparison"] == "beside all other sets"
    }


@pytest.mark.parametrize(("study", "sign"), [("mixed", -1), ("forward", 1)])
def test_explain_accounts_for_the_round_that_chose_the_set(mixed, study, sign):
    where = "study = ? AND dataset = 'beta' AND grouping = 'combo' AND round IN (3, 4)"
    before, after = rows(mixed, f"FROM path WHERE {where} ORDER BY round", study)
    arguments = ["--study", study, "--table", "instances", "--store", mixed]
    shown = records("explain", "beta", after["feature_set"], *arguments)
    effects = Counter(row["effect"] for row in shown if "round 4" in row["comparison"])
    assert effects["fixes"] - effects["breaks"] == sign * (after["correct"] - before["correct"])


def test_explain_on_a_table_and_once_its_file_is_gone(planted):
    ill, well = sorted(
        records("explain", "planted", "needed", "--store", planted), key=lambda row: row["label"]
    )
    assert float(ill["weight"]) == -float(well["weight"]) > 1
    table = planted.parent / "planted.csv"
    moved = table.rename(table.with_suffix(".moved"))
    try:
        text = run_here("explain", "planted", "needed", "--store", planted).stdout
    finally:
        moved.rename(table)
    assert "no values can be shown" in text
    assert "instances beside all other sets" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["alpha", "f0:e9"], "no non-empty set named 'f0:e9'. Did you mean"),
        (["gamma", "f2"], "no non-empty set named 'f2'"),
        (["alpa", "f0"], "Did you mean 'alpha'?"),
        (["lonely", "f0"], "it was skipped: one training label"),
        (["alpha", "f0", "--study", "rfe"], "Start one with `prepablate run`"),
    ],
)
def test_explain_mistakes(mixed, arguments, message):
    assert message in run_here("explain", *arguments, "--store", mixed, status=1).stderr
