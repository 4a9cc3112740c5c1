"""Looking at an engine from outside: its processes, and what it has shown as done."""

from contextlib import suppress

import psutil

from commands import rows
from prepablate_store.errors import NoStoreError


def stored_fits(store):
    try:
        return {tuple(fit.values()) for fit in rows(store, "FROM stored_fits")}
    except NoStoreError:
        return set()


def assert_nothing_twice(store):
    keys = {
        "stored_fits": "fit_id",
        "stored_predictions": "fit_id",
        "stored_folds": "fit_id, fold",
        "stored_trials": "run_id, split, phase, round, feature_set",
        "stored_steps": "run_id, round, feature_set",
        "stored_removals": "run_id, feature_set",
        "stored_outcomes": "run_id",
        "stored_survivors": "run_id",
        "stored_study_runs": "study, dataset, grouping, repeat",
    }
    repeated = (
        f"SELECT '{table}' FROM {table} GROUP BY {key} HAVING count(*) > 1"
        for table, key in keys.items()
    )
    assert rows(store, " UNION ALL ".join(repeated)) == []


def family(pid):
    """A process and all that it has started."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    return []


def have_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(has_ended, processes))
