"""Launching, watching, stopping, resuming and deleting, against a real engine."""

import os
import re
import shlex
import signal

import duckdb
import psutil
from driving import in_loop, statuses, using

from commands import assert_same_results, rows, run_inline, write_study
from prepablate_store.store import Store

STORE = "prepablate.duckdb"


def fits(study):
    return rows(STORE, "SELECT count(*) AS n FROM fits WHERE study = ?", study)[0]["n"]


async def launch(user, gate, name, **more):
    options = {"train": "train", "evaluation": "test", "by": "combo", "name": name, "jobs": "1"}
    options |= {"learner": "gated.Gated", "params": shlex.quote(f"gate={gate}")}
    await user.press("f5")
    for option, text in (options | more).items():
        await user.fill(option, text)
    await user.press("enter")
    await user.until(lambda: user.app.screen.query("#go.-ready"))


@in_loop
async def test_a_study_from_launch_to_results_by_way_of_a_stop_and_a_crash(tmp_path, gate):
    write_study(tmp_path, datasets=["alpha"])
    async with using(STORE, size=(160, 50)) as user:
        await user.sees("This store has no study yet")
        await launch(user, gate, "first", quick="yes")
        # One reference, nine sets alone, and rounds of nine down to two candidates.
        await user.sees("1 dataset, 80 training instances", f"{1 + 9 + sum(range(2, 10))} fits")
        command = shlex.split(user.app.screen.query_one("#command").content.plain)
        assert not (tmp_path / STORE).exists()

        gate.write_text("31")
        await user.press("enter")
        await user.sees("● running", "Candidates in round 3", "would go now")
        removed = rows(STORE, "SELECT feature_set FROM removals ORDER BY rank")
        assert user.cells("#removals", 1) == [row["feature_set"] for row in removed]
        await user.press("left", "left")
        await user.sees("Candidates in round 1", f"{removed[-1]['feature_set']} went")
        scores = rows(STORE, "SELECT feature_set, accuracy FROM fits WHERE round = 1")
        shown = zip(user.cells("#candidates"), user.cells("#candidates", 1), strict=True)
        assert dict(shown) == {row["feature_set"]: f"{row['accuracy']:.4f}" for row in scores}
        await user.press("f")
        await user.sees("Candidates in round 3")

        workers = len(psutil.Process(Store(STORE).engine().pid).children())
        await user.press("x")
        await user.sees("interrupted: r resumes")
        assert statuses(STORE) == {"first": "interrupted"}
        kept = fits("first")

        gate.write_text("5")
        await user.press("r")
        await user.until(lambda: fits("first") > kept)
        await user.sees("● running")
        assert len(psutil.Process(Store(STORE).engine().pid).children()) == workers
        os.kill(Store(STORE).engine().pid, signal.SIGKILL)
        await user.sees("interrupted: r resumes")

        gate.write_text("1000")
        await user.press("r")
        await user.sees("Ranking by finder and extractor", "✓ finished")
        ranking = rows(STORE, "SELECT feature_set FROM ranking ORDER BY mean_rank")
        await user.until(lambda: user.cells("#sheet") == [row["feature_set"] for row in ranking])

    assert command[:3] == ["$", "prepablate", "run"]
    run_inline(*command[2:], "--store", "by-command.duckdb")
    assert_same_results(STORE, "by-command.duckdb")


@in_loop
async def test_a_second_study_is_queued_and_quitting_asks(tmp_path, gate):
    write_study(tmp_path, datasets=["alpha"])
    async with using(STORE) as user:
        await launch(user, gate, "first")
        await user.press("enter")
        await user.sees("● running", "Candidates in round")
        await launch(user, gate, "second", by="wfr")
        await user.sees("Queue")
        await user.press("enter")
        await user.sees("second ○ queued")
        assert statuses(STORE) == {"first": "running", "second": "queued"}

        await user.press("1", "d")
        assert "Delete" not in user.screen
        await user.press("4")
        await user.query("SELECT study || ' is ' || status AS standing FROM studies")
        await user.sees("first is running", "second is queued")

        await user.press("ctrl+q")
        await user.sees("Leave it running", "Stop it")
        await user.press("escape")
        await user.no_longer_sees("Leave it running")
        await user.press("ctrl+q")
        await user.sees("Stop it")
        await user.press("s")
        await user.until(lambda: user.app.return_code == 0)
        assert statuses(STORE) == {"first": "interrupted", "second": "interrupted"}


@in_loop
async def test_deleting_asks_first(store):
    async with using(store) as user:
        await user.sees("senses")
        await user.press("3")
        await user.sees("Ranking by")
        await user.press("1", "d")
        await user.sees("Delete senses?")
        await user.press("enter")
        await user.no_longer_sees("Delete senses?")
        assert statuses(store) == {"senses": "finished"}
        await user.press("d")
        await user.sees("Delete senses?")
        await user.press("y")
        await user.sees("This store has no study yet")
        assert rows(store, "FROM stored_fits") == []
        for key in "23":
            await user.press(key)
            await user.sees("There is no study yet")
            assert not re.search("Ranking|Candidates", user.screen)


@in_loop
async def test_edited_settings_get_a_message(store):
    with duckdb.connect(store) as connection:
        connection.execute("UPDATE stored_studies SET settings = 'nonsense'")
    assert '"settings": "nonsense"' in run_inline("status", "--format", "json").stdout
    async with using(store, size=(160, 50)) as user:
        await user.sees("stored settings cannot be read")


@in_loop
async def test_subsets_are_scored_and_studies_compared_from_the_list(tmp_path):
    inputs = [*write_study(tmp_path, datasets=["alpha"]), "--by", "wfr", "--store", STORE]
    run_inline("run", *inputs, "--name", "stiff", "--C", 30)
    run_inline("run", *inputs, "--name", "plain")
    async with using(STORE, size=(160, 50)) as user:
        [reference] = rows(STORE, "FROM path WHERE study = 'stiff' AND step = 0")
        await user.sees("C 30", f"{reference['score']:.4f}")
        await user.press("c", "enter")
        await user.sees("plain against stiff", "Settings that differ")
        await user.press("escape", "s")
        await user.sees("Score subsets of plain")
        await user.paste("f0,f7")
        await user.press("enter")
        await user.sees("no set is named 'f7'")
        await user.press("backspace", "1", "enter")
        await user.sees("Subsets against all sets", "f0, f1")
