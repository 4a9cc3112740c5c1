"""The results screen, held against the store."""

import csv
import re
import shutil
from pathlib import Path

import pytest
from driving import in_loop, using

from commands import CHECKED, rows, run_inline, write_study
from prepablate_store.store import Store
from prepablate_tui.app.results.explaining import explanation


def ranked(store, grouping, order="mean_rank"):
    query = f"SELECT feature_set FROM ranking WHERE grouping = ? ORDER BY {order}, mean_rank, 1"
    return [row["feature_set"] for row in rows(store, query, grouping)]


async def show_combo(user):
    await user.sees("Ranking by")
    await user.press("g", "g")
    await user.sees("Ranking by finder and extractor (combo)")


@in_loop
async def test_the_ranking_sorts_and_filters_and_outlasts_resizing(store):
    async with using(store, size=(160, 50), watched="senses") as user:
        await show_combo(user)
        await user.sees("heuristic complement, all hypernyms")
        assert user.cells("#sheet") == ranked(store, "combo")
        await user.press("s")
        assert user.cells("#sheet") == sorted(ranked(store, "combo"))
        await user.press("slash", *"lemma", "enter", "down")
        await user.sees("3 of 9 rows", "hr:l by dataset")
        assert user.cells("#sheet") == ["h:l", "hr:l", "wl:l"]
        ranks = rows(store, "SELECT dataset, rank FROM removals WHERE feature_set = 'hr:l'")
        shown = zip(user.cells("#standings"), user.cells("#standings", 1), strict=True)
        assert dict(shown) == {row["dataset"]: f"{row['rank']:g}" for row in ranks}

        before = user.screen
        for size in (20, 6), (80, 24):
            await user.pilot.resize_terminal(*size)
        await user.press("1")
        await user.pilot.resize_terminal(160, 50)
        await user.press("3")
        await user.until(lambda: user.screen == before)
        await user.press("escape")
        await user.until(lambda: len(user.cells("#sheet")) == 9)


@in_loop
async def test_a_checked_study_opens_with_its_answer_and_verdicts(tmp_path):
    run_inline("run", *write_study(tmp_path, datasets=["alpha"]), "--by", "wfr", CHECKED)
    verdicts = rows("prepablate.duckdb", "FROM verdicts")
    async with using("prepablate.duckdb", size=(120, 36)) as user:
        await user.press("3")
        await user.sees("Answer · by word finder", "95% interval", "Verdicts by word finder")
        assert user.cells("#sheet", 1) == [row["verdict"] for row in verdicts]
        await user.press("v")
        await user.no_longer_sees("95% interval")


@in_loop
async def test_the_heat_map_has_each_pair_in_its_place(store):
    async with using(store, watched="senses") as user:
        await user.sees("Heat map")
        await user.press("v")
        for title, key, form in ("Mean rank", "mean_rank", ".1f"), ("Alone", "oo", ".4f"):
            while f"{title} of each word finder" not in user.screen:
                await user.press("m")
            table = user.app.screen.query_one("#sheet")
            shown = {
                f"{column.title}:{row.name}": column.content(row).plain.strip()
                for column in table.columns[2:]
                for row in table.rows
            }
            stored = rows(store, "FROM ranking WHERE grouping = 'combo'")
            assert shown == {row["feature_set"]: format(row[key], form) for row in stored}


@in_loop
async def test_exports_equal_the_reports_and_replace_nothing_unasked(store):
    async with using(store, watched="senses") as user:
        await show_combo(user)
        await user.press("e", "enter")
        await user.sees("Wrote")
        written = Path("senses-ranking-combo.csv").read_text()
        assert written == run_inline("report", "--by", "combo", "--format", "csv").stdout

        Path("mine.md").write_text("mine")
        await user.press("e", "ctrl+u")
        await user.paste("mine.csv")
        await user.press("tab", "enter")
        await user.sees("mine.md exists")
        assert Path("mine.md").read_text() == "mine"
        await user.press("enter")
        await user.no_longer_sees("tab format")
        assert "## Ranking by finder and extractor (combo)" in Path("mine.md").read_text()

        await user.press("e", "ctrl+u")
        await user.paste("no/where.csv")
        await user.press("enter")
        await user.sees("cannot be written")


@in_loop
async def test_the_heat_map_is_exported_as_a_grid(store):
    async with using(store, watched="senses") as user:
        await show_combo(user)
        await user.press("v")
        await user.sees("needed less")
        await user.press("e", "enter")
        await user.sees("Wrote")
    grid = csv.DictReader(Path("senses-grid.csv").read_text().splitlines())
    cells = {f"{f}:{row['extractor']}": float(row[f]) for row in grid for f in ("hr", "h", "wl")}
    ranking = rows(store, "FROM ranking WHERE grouping = 'combo'")
    assert cells == {row["feature_set"]: row["mean_rank"] for row in ranking}


@in_loop
async def test_one_dataset_and_one_set_close_up(store):
    async with using(store, size=(160, 50), watched="senses") as user:
        await show_combo(user)
        await user.press("d", *"ov", "enter")
        await user.sees("over · Ranking by finder and extractor (combo)", "Costs")
        query = "FROM removals WHERE dataset = 'over' AND grouping = 'combo' ORDER BY rank"
        order = [row["feature_set"] for row in rows(store, query)]
        assert user.cells("#sheet") == order
        await user.press("enter")
        await user.sees(f"The most telling values of {order[0]}", "rank 1 of 9")
        await user.press("e", "enter")
        await user.sees("Wrote")
        [file] = Path().glob("senses-over-*.csv")
        assert {row["label"] for row in csv.DictReader(file.open())} == {
            f"sense{number}" for number in range(3)
        }


def test_a_close_up_runs_no_code_that_came_with_a_store(tmp_path, monkeypatch):
    Path("own_learner.py").write_text("from sklearn.naive_bayes import BernoulliNB as Own")
    monkeypatch.syspath_prepend(tmp_path)
    learner = ["--learner", "own_learner.Own"]
    run_inline("run", *write_study(tmp_path, datasets=["alpha"]), "--by", "wfr", *learner)
    own, received = Store("prepablate.duckdb"), Store(shutil.copy("prepablate.duckdb", "sent"))
    assert explanation(own, "alpha", "f0", None, "wfr").tables("values")
    report = explanation(received, "alpha", "f0", None, "wfr")
    assert not report.tables("values")
    assert "the learner own_learner.Own" in report.notes[-1]


@in_loop
async def test_the_mouse_chooses_and_sorts(store):
    async def click(text):
        await user.sees(text)
        y, line = next((y, line) for y, line in enumerate(user.screen.splitlines()) if text in line)
        await user.pilot.click(offset=(line.index(text) + 1, y))

    async with using(store, size=(100, 40)) as user:
        for text in "3 Results", "combo", "Change without it":
            await click(text)
        await user.sees("Change without it ▲")
        assert user.cells("#sheet") == ranked(store, "combo", "loo_change")
        await click("wl:pos")
        await user.sees("─ wl:pos · word to the left")
        await click("e Export")
        await user.sees("tab format")


@in_loop
async def test_a_study_that_is_deleted_elsewhere_leaves_the_screen(store):
    async with using(store, watched="senses") as user:
        await user.sees("Ranking by")
        Store(store).delete_study("senses")
        await user.press("v", "v")
        await user.sees("There is no study yet")


@pytest.mark.parametrize(
    ("command", "live", "tables"),
    [
        (
            ["run", "--strategy", "forward"],
            "Additions",
            ["Ranking by word finder", "The path by word finder"],
        ),
        (
            ["run", "--strategy", "loo"],
            "ranks last",
            ["Ranking by word finder", "Settings and versions"],
        ),
        (["rfe"], "Elimination steps", ["Survivors by word finder", "The surviving features"]),
        (["run", "--min-instances", "500"], "skipped", ["No run of this grouping has finished"]),
    ],
    ids=["forward", "loo", "rfe", "skipped"],
)
@in_loop
async def test_every_kind_of_study_shows_all_its_tables(tmp_path, command, live, tables):
    run_inline(*command, *write_study(tmp_path, datasets=["alpha"]), "--by", "wfr", "--jobs", 1)
    async with using("prepablate.duckdb", size=(120, 36)) as user:
        await user.press("2")
        await user.sees(live)
        await user.press("3")
        page, screens = user.app.screen, []
        await user.until(lambda: page.shown)
        for key in page.query_one("#tables").titles:
            await user.until(lambda key=key: page.shown.table == key)
            await user.press("down", "right", "s")
            screens.append(user.screen)
            await user.press("v")
        assert all(re.search(title, "".join(screens)) for title in tables)
