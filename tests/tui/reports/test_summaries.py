"""What is stored and reported, against the same worked out from `fits` and `predictions`."""

import csv
import io
from collections import Counter, defaultdict

import numpy as np
import pytest
from made_up import write_mixed, write_noise
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

import oracle
from commands import rows, run_here, run_inline

DATASETS = ["alpha", "beta", "gamma"]
COMBO = "study = 'mixed' AND grouping = 'combo'"


def table(store, *arguments):
    done = run_here("report", *arguments, "--format", "csv", "--store", store)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def unguarded(name):
    return name.removeprefix("'")


@pytest.fixture(scope="module")
def by_hand(mixed):
    """For each dataset and set: instances, correct counts, rank and occurrences."""
    fits = rows(mixed, f"FROM fits WHERE {COMBO}")
    every_set = {fit["feature_set"] for fit in fits} - {None}
    results = defaultdict(dict)
    for dataset in DATASETS:
        own = {
            (f["phase"], f["round"], f["feature_set"]): f for f in fits if f["dataset"] == dataset
        }
        reference = own["reference", None, None]
        train, test = (
            oracle.read_instances(mixed.parent / part / f"{dataset}.feats")
            for part in ("train", "test")
        )
        labels = Counter(i.labels[0] for i in train if i.labels != ["pv"])
        commonest = min(labels, key=lambda label: (-labels[label], label))
        present = {name for phase, _, name in own if phase == "only"}
        ranks = rows(mixed, f"FROM removals WHERE {COMBO} AND dataset = ?", dataset)
        ranks = {row["feature_set"]: row["rank"] for row in ranks if row["feature_set"] in present}
        empty = {"correct": sum(commonest in i.labels for i in test), "occurrences": 0}
        for name in every_set:
            results[name][dataset] = {
                "instances": len(test),
                "reference": reference["correct"],
                "loo": own.get(("round", 1, name), reference)["correct"],
                "oo": own.get(("only", None, name), empty)["correct"],
                "occurrences": own.get(("only", None, name), empty)["occurrences"],
                "rank": ranks.get(name, (len(present) + 1 + len(every_set)) / 2),
            }
    return results


@pytest.mark.parametrize("dataset", [None, "alpha", "gamma"])
def test_the_ranking_equals_a_computation_from_the_fits(mixed, by_hand, dataset):
    reported = table(mixed, "--by", "combo", *(["--dataset", dataset] if dataset else []))
    assert len(reported) == (4 if dataset == "gamma" else 6)
    assert [float(r["mean_rank"]) for r in reported] == sorted(
        float(r["mean_rank"]) for r in reported
    )
    all_occurrences = sum(int(row["occurrences"]) for row in reported)
    for row in reported:
        parts = [
            by_hand[unguarded(row["feature_set"])][d] for d in DATASETS if dataset in (None, d)
        ]
        total = {key: sum(part[key] for part in parts) for key in parts[0]}
        expected = {
            "loo": total["loo"] / total["instances"],
            "oo": total["oo"] / total["instances"],
            "loo_change": (total["loo"] - total["reference"]) / total["instances"],
            "mean_rank": total["rank"] / len(parts),
            "occurrences": total["occurrences"],
            "proportion": total["occurrences"] / all_occurrences,
            "datasets": sum(part["occurrences"] > 0 for part in parts),
        }
        assert {key: float(row[key]) for key in expected} == pytest.approx(expected)
        assert float(row["change_low"]) < expected["loo_change"] < float(row["change_high"])
        middle = (float(row["change_low"]) + float(row["change_high"])) / 2
        assert middle == pytest.approx(expected["loo_change"])


def test_agreement_equals_scipys(mixed, by_hand):
    ranks = np.array([[each[d]["rank"] for d in DATASETS] for each in by_hand.values()])
    sizes = [sum(each[d]["occurrences"] for d in DATASETS) for each in by_hand.values()]
    [stored] = rows(mixed, f"FROM agreement WHERE {COMBO} AND dataset IS NULL")
    friedman = stats.friedmanchisquare(*ranks)
    assert stored["kendall_w"] == pytest.approx(friedman.statistic / (3 * 5))
    assert stored["kendall_p"] == pytest.approx(friedman.pvalue)
    assert stored["size_correlation"] == pytest.approx(stats.pearsonr(ranks.mean(axis=1), sizes)[0])


def test_p_values_are_mcnemars_on_the_stored_predictions(mixed):
    pairs = rows(
        mixed,
        f"""
        SELECT dataset, feature_set, is_correct FROM predictions p
        SEMI JOIN (FROM predictions WHERE phase = 'reference' AND NOT holdout) r
            ON (r.run_id, r.position) = (p.run_id, p.position) AND r.is_correct <> p.is_correct
        WHERE {COMBO} AND round = 1 AND NOT holdout
        """,
    )
    tests = rows(mixed, f"FROM loo_tests WHERE {COMBO}")
    assert len(tests) == 6 + 6 + 6 + 4
    for test in tests:
        changed = [
            pair["is_correct"]
            for pair in pairs
            if pair["feature_set"] == test["feature_set"]
            and test["dataset"] in (None, pair["dataset"])
        ]
        expected = stats.binomtest(sum(changed), len(changed)).pvalue if changed else 1
        assert test["p_value"] == pytest.approx(expected)
        assert not test["approximate"]


def test_rule_shares_and_baselines(mixed, by_hand):
    removals = rows(mixed, f"FROM removals WHERE {COMBO} AND round IS NOT NULL")
    counts = Counter(row["decided_by"] for row in removals)
    shares = rows(mixed, f"FROM deciding_rules WHERE {COMBO} AND dataset IS NULL")
    assert {row["decided_by"]: row["share"] for row in shares} == pytest.approx(
        {rule: count / len(removals) for rule, count in counts.items()}
    )
    correct = sum(part["reference"] for part in by_hand["f0:e0"].values())
    lonely = oracle.read_instances(mixed.parent / "test" / "lonely.feats")
    with_lonely = (correct + sum("sense0" in i.labels for i in lonely)) / 175
    text = " ".join(run_here("report", "--by", "combo", "--store", mixed).stdout.split())
    assert f"selection accuracy {correct / 155:.4f} on 155 instances of 3 datasets" in text
    assert f"one-label dataset counted in, selection accuracy is {with_lonely:.4f}" in text


@pytest.mark.parametrize("study", ["mixed", "forward"])
def test_the_recommendation_is_the_smallest_within_one_standard_error(mixed, study):
    recommendations = rows(mixed, "FROM recommendations WHERE study = ?", study)
    assert {row["dataset"] for row in recommendations} == set(DATASETS)
    for row in recommendations:
        where = "WHERE study = ? AND dataset = ? AND grouping = ?"
        run = study, row["dataset"], row["grouping"]
        path = rows(mixed, f"FROM path {where} ORDER BY sets_used", *run)
        best = max(step["accuracy"] for step in path)
        error = (best * (1 - best) / (path[0]["correct"] + path[0]["incorrect"])) ** 0.5
        chosen = next(step for step in path if step["accuracy"] >= best - error)
        ranked = rows(mixed, f"FROM removals {where} ORDER BY rank", *run)
        assert row["standard_error"] == pytest.approx(error)
        assert row["feature_sets"] == [r["feature_set"] for r in ranked[: chosen["sets_used"]]]
        assert row["holdout_accuracy"] == chosen["holdout_accuracy"] > 0


def test_the_pooled_curve_keeps_every_dataset_at_every_size(mixed):
    path = rows(mixed, f"FROM path WHERE {COMBO} ORDER BY sets_used")
    curve = table(mixed, "--by", "combo", "--table", "curve")
    assert [int(row["size"]) for row in curve] == [6, 5, 4, 3, 2, 1]
    for row in curve:
        correct = {s["dataset"]: s["correct"] for s in path if s["sets_used"] <= int(row["size"])}
        assert float(row["selection_accuracy"]) == pytest.approx(sum(correct.values()) / 155)


def test_shuffling_the_holdout_labels_changes_no_removal(mixed, tmp_path):
    store = tmp_path / "store.duckdb"
    inputs = write_mixed(tmp_path, shuffle_holdout=True)
    run_inline("run", *inputs, "--name", "mixed", "--by", "combo", "--store", store)
    for query, same in [
        ("SELECT dataset, rank, feature_set, decided_by FROM removals", True),
        ("SELECT dataset, feature_sets FROM recommendations", True),
        ("SELECT dataset, holdout_accuracy FROM recommendations", False),
    ]:
        query += f" WHERE {COMBO} ORDER BY ALL"
        assert (rows(store, query) == rows(mixed, query)) == same


def test_the_most_frequent_label_is_the_same_in_every_fold(tmp_path):
    store = tmp_path / "store.duckdb"
    # Eleven of each label cannot be split evenly, so a fold's own choice would get under half.
    inputs = write_noise(tmp_path / "noise.csv", datasets=1, rows=22)
    run_inline("run", *inputs, "--strategy", "loo", "--store", store)
    [baseline] = rows(store, "FROM baselines WHERE dataset IS NULL")
    assert baseline["majority_accuracy"] == baseline["majority_score"] == 0.5


def test_the_needed_set_ranks_first_and_the_copies_are_named(planted):
    ranking = table(planted)
    assert ranking[0]["feature_set"] == "needed"
    assert (ranking[0]["repeat_low"], ranking[0]["repeat_high"]) == ("1.0", "1.0")
    assert [row["feature_set"] for row in ranking if float(row["p_holm"]) < 0.05] == ["needed"]
    marked = {row["feature_set"]: row["stand_ins"] for row in ranking if row["stand_ins"]}
    assert marked == {"copy1": "copy2", "copy2": "copy1"}
    [pair] = rows(planted, "FROM redundancy WHERE dataset IS NULL")
    assert "cost_jump" in pair["evidence"]


def test_one_cross_validated_dataset_says_only_what_it_can(planted):
    text = " ".join(run_here("report", "--table", "all", "--store", planted).stdout.split())
    assert "a steady rank is no evidence" in text
    assert not any(word in text for word in ("Holm", "Kendall", "Occurrences"))
    assert "Holdout balanced accuracy" in text
    assert "datasets agree" not in text
    assert "rank_low" not in table(planted)[0]


def test_the_tested_change_is_in_balanced_accuracy(planted):
    def score(condition):
        fits = rows(
            planted,
            "SELECT list(gold[1]) AS gold, list(predicted) AS predicted FROM predictions "
            f"WHERE NOT holdout AND {condition} GROUP BY repeat",
        )
        return np.mean([balanced_accuracy_score(fit["gold"], fit["predicted"]) for fit in fits])

    [test] = rows(planted, "FROM loo_tests WHERE dataset IS NULL AND feature_set = 'needed'")
    change = score("round = 1 AND feature_set = 'needed'") - score("phase = 'reference'")
    assert test["change"] == pytest.approx(change)
    assert float(table(planted)[0]["loo_score_change"]) == pytest.approx(change)


def test_on_noise_the_holdout_stays_at_chance_and_nothing_is_found(tmp_path):
    store = tmp_path / "store.duckdb"
    inputs = write_noise(tmp_path / "noise.csv", datasets=20, rows=200)
    run_inline("run", *inputs, "--holdout", 0.5, "--cv", 3, "--store", store)
    curve = rows(store, "FROM curves WHERE dataset IS NULL")
    # Three standard errors on 2,000 instances.
    assert [row["holdout_accuracy"] for row in curve] == pytest.approx([0.5] * 4, abs=0.034)
    assert max(row["selection_accuracy"] for row in curve) > 0.53
    assert len(rows(store, "SELECT DISTINCT dataset FROM loo_tests WHERE p_holm < 0.05")) <= 1
    assert not rows(store, "FROM redundancy")
    recommendations = rows(store, "FROM recommendations")
    refused = [row["feature_sets"] is None for row in recommendations]
    assert any(refused)
    assert refused == [r["reference_score"] <= r["majority_score"] + 1e-9 for r in recommendations]
    done = run_here("report", "--table", "recommendation", "--store", store)
    assert "do not beat the most frequent label" in " ".join(done.stdout.split())
