"""scikit-learn's own checks of an estimator, and the examples for those who come from its tools."""

import re
from pathlib import Path
from types import SimpleNamespace

from sklearn.utils.estimator_checks import check_estimator

from prepablate import AblationSelector, Study
from prepablate.job import carry_out_quietly
from prepablate_engine.runner.inline import InlineExecutor


def test_the_selector_passes_check_estimator(monkeypatch):
    # The checks fit the same few tables over and over, and each new store takes a while to make.
    results = {}

    def once(plan, store, *others):
        if (key := plan.runs[0].run_id) not in results:
            study = Study(carry_out_quietly(plan, store, *others), store.path)
            results[key] = SimpleNamespace(ranking=study.ranking, path=study.path)
        return key

    monkeypatch.setattr("prepablate.selector.carry_out_quietly", once)
    monkeypatch.setattr("prepablate.selector.Study", lambda key, _: results[key])
    outcomes = check_estimator(AblationSelector(n_sets=1, strategy="loo", cv=2), on_fail=None)
    failed = {
        each["check_name"]: each["exception"] for each in outcomes if each["status"] == "failed"
    }
    assert len(outcomes) > 40
    assert not failed


def test_the_examples_for_users_of_other_selectors_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/switching.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("prepablate.ablation.open_executor", lambda *_: InlineExecutor())
    examples, names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    assert len(examples) == 3
    for example in examples:
        exec(example, names)
