"""The SQL screen, and the paging under it."""

import json
import random
from pathlib import Path

import duckdb
import pytest
from driving import in_loop, using

from commands import rows
from prepablate_store.errors import QueryError
from prepablate_store.ownership import Ownership
from prepablate_store.paging import PagedQuery
from prepablate_store.reads.catalogue import EXAMPLES, list_views
from prepablate_store.store import Store

ENDLESS = "SELECT count(*) FROM range(1e6::INT) a, range(1e6::INT) b WHERE a.range * b.range = 7"


@pytest.fixture
def paged(store):
    queries = []

    def paged(sql):
        queries.append(PagedQuery(Store(store), sql))
        queries[-1].run()
        return queries[-1]

    yield paged
    for query in queries:
        query.close()


def test_every_example_gives_rows_and_every_view_is_listed(store, paged):
    assert all(len(paged(query)) for query in EXAMPLES.values())
    views = list_views()
    stored = rows(store, "SELECT view_name FROM duckdb_views() WHERE comment IS NOT NULL")
    assert sorted(view.name for view in views) == sorted(row["view_name"] for row in stored)
    assert [column.name for column in views[0].columns] == paged(views[0].query).columns


def test_pages_keep_the_order_and_let_go_of_the_store(store, paged):
    query = paged("SELECT range AS rowid, -range AS rowid FROM range(300000) ORDER BY 1 DESC")
    with Ownership.acquire(store):
        for row in random.Random(0).sample(range(300_000), 20):
            assert query[row] == (299_999 - row, row - 299_999)
    assert len(query) == 300_000


@pytest.mark.parametrize("sql", ["DELETE FROM stored_fits", "SELECT 1; SELECT 2", "SELEC 1"])
def test_only_one_reading_statement_runs(paged, sql):
    with pytest.raises(QueryError):
        paged(sql)


@pytest.mark.parametrize(
    "sql", ["EXPLAIN FROM fits", "DESCRIBE fits", "SUMMARIZE runs", "SHOW TABLES", "PRAGMA version"]
)
def test_statements_about_the_store_give_rows(paged, sql):
    assert len(paged(sql))


def test_a_value_that_python_cannot_hold_comes_as_text(paged):
    assert paged("SELECT to_years(100000000)")[0] == ("100000000 years",)


@in_loop
async def test_query_page_export_cancel_and_recall(store):
    async with using(store) as user:
        await user.press("4")
        await user.sees("removals")
        await user.press(*["down"] * len(EXAMPLES), "enter")
        await user.sees("SELECT * FROM studies", "1 row in", "senses")

        await user.query("SELECT range AS n, 'row ' || range AS word FROM range(1000000)")
        await user.sees("1,000,000 rows in")
        await user.press("escape", "end")
        await user.sees("row 999999", "row 1,000,000")
        await user.press("e", "shift+tab", "enter")
        await user.sees("Wrote")
        assert duckdb.sql("SELECT sum(n) FROM 'query.parquet'").fetchall() == [(sum(range(10**6)),)]

        await user.query(ENDLESS)
        await user.sees("Escape cancels")
        await user.press("escape")
        await user.sees("Cancelled.")
        await user.query("SELECT nothing FROM fits")
        await user.sees("Binder Error")
        await user.query("SELECT dataset, rank FROM removals ORDER BY ALL")
        await user.sees("45 rows in")
        await user.press("ctrl+s", "tab", "enter")
        await user.until(Path("query.json").exists)
        expected = rows(store, "SELECT dataset, rank FROM removals ORDER BY ALL")
        assert json.loads(Path("query.json").read_text()) == expected

    async with using(store) as user:
        await user.press("4", "ctrl+p", *"word", "enter", "ctrl+r")
        await user.sees("1,000,000 rows in")
        # Leaving must not wait for it.
        await user.query(ENDLESS)
        await user.sees("Escape cancels")
