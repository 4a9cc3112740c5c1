"""Signals, `stop` and dying workers. How quickly they act is timed in benchmarks/stopping.py."""

import json
import os
import signal
import sys
import time

import psutil
import pytest
from watching import family, have_ended, stored_fits

from commands import (
    assert_same_results,
    feature_lines,
    prepablate,
    rows,
    run_here,
    run_inline,
    started,
    wait_for,
    write_study,
)
from prepablate_engine.runner.signals import Interrupted, ended_by_signals
from prepablate_store.store import Store


@pytest.mark.parametrize("ending", [signal.SIGINT, "stop"])
def test_an_engine_ends_in_mid_fit_and_says_how_to_resume(gated, ending):
    with gated.engine() as engine:
        processes = family(engine.pid)
        if ending == "stop":
            assert "To go on: prepablate resume" in run_here("stop", "--store", gated.store).stderr
        else:
            engine.send_signal(ending)
        _, said = engine.communicate(timeout=60)
    assert engine.returncode == 128 + (signal.SIGTERM if ending == "stop" else ending)
    assert f"To go on: prepablate resume gated --store {gated.store}\n" in said
    assert "Traceback" not in said
    assert len(processes) == 2
    assert have_ended(processes)
    assert [path.name for path in gated.folder.glob("*duckdb*")] == ["store.duckdb"]
    gated.assert_resumes()


def test_a_signal_that_a_library_swallows_is_raised_again():
    cleaned_up = []
    with pytest.raises(Interrupted), ended_by_signals():
        try:
            try:
                signal.raise_signal(signal.SIGTERM)
            except KeyboardInterrupt:
                cleaned_up.append("swallowed")
            time.sleep(60)
            cleaned_up.append("slept on")
        finally:
            signal.raise_signal(signal.SIGINT)
            cleaned_up.append("done")
    assert cleaned_up == ["swallowed", "done"]


def test_a_process_that_is_deep_in_a_library_ends_all_the_same():
    script = """
import hashlib
from prepablate_engine.runner import signals
signals.STUCK_SECONDS = 0.1
with signals.ended_by_signals():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"an endless", b"native call", 2**31 - 1)
"""
    with started(program=[sys.executable, "-c", script]) as process:
        process.stdout.readline()
        spent = psutil.Process(process.pid).cpu_times().user
        wait_for(lambda: psutil.Process(process.pid).cpu_times().user > spent + 0.05)
        process.terminate()
        assert "give the same command again" in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + signal.SIGTERM


def test_a_detached_engine_answers_takes_more_studies_and_outlives_a_worker(gated, tmp_path):
    store = gated.store
    prepablate("run", *gated.arguments, "--jobs", 1, "--detach", env=gated.environment())
    processes = family(Store(store).engine().pid)
    try:
        gated.wait_at_gate()
        status = json.loads(run_here("status", "--format", "json", "--store", store).stdout)
        [study] = status["studies"]
        assert status["engine"]["pid"] == processes[0].pid
        assert (study["status"], study["runs"], study["fits_done"]) == ("running", 2, 6)
        assert sorted(run["status"] for run in study["run_details"]) == ["queued", "running"]
        live = run_here("sql", "SELECT status FROM studies", "--format", "csv", "--store", store)
        assert live.stdout.split() == ["status", "running"]
        assert "0 of 2 runs" in run_here("report", "--store", store).stdout
        run_here("snapshot", tmp_path / "now.duckdb", "--store", store)
        assert stored_fits(tmp_path / "now.duckdb") == gated.shown

        assert "no such file" in run_here("run", "missing", "--store", store, status=1).stderr
        second = [*write_study(tmp_path / "second", ["gamma"], train=30), "--by", "fer"]
        assert "Queued" in prepablate("run", *second, "--detach", "--store", store).stderr
        assert rows(store, "SELECT status FROM studies WHERE study = 'second'") == [
            {"status": "queued"}
        ]
        processes[1].kill()
    finally:
        gated.gate.unlink()
        wait_for(lambda: have_ended(processes))
    assert rows(store, "SELECT status FROM studies") == [{"status": "finished"}] * 2
    Store(store).delete_study("second")
    gated.assert_resumes()


def test_a_fit_that_keeps_killing_workers_fails_its_own_run_only(gated, monkeypatch):
    with (gated.data / "train/beta.feats").open("a") as file:
        file.writelines(feature_lines(1, prefix="fatal"))
    run_inline("run", *gated.arguments, "--store", gated.folder / "calm.duckdb")
    with monkeypatch.context() as patch:
        patch.setenv("FATAL_ROWS", "81")
        said = run_here("run", *gated.arguments, "--jobs", 1, status=1).stderr
    assert "beta failed: 3 workers died on one fit; the last was killed" in said
    assert "To go on: prepablate resume" in said
    assert rows(gated.store, "SELECT status FROM runs ORDER BY dataset") == [
        {"status": "finished"},
        {"status": "failed"},
    ]
    assert not [each for each in family(os.getpid()) if "runner.worker" in str(each.cmdline())]
    run_inline("resume", "--store", gated.store)
    assert_same_results(gated.store, gated.folder / "calm.duckdb")
