"""`prepablate sql`, on the file and on a snapshot from a live owner."""

import csv
import io
import json
import signal

import psutil
import pytest

from commands import results, run_here, started, wait_for
from prepablate_store.reader import Activity
from prepablate_store.store import Store


@pytest.fixture(params=["alone", "owned"])
def store(request, store_copy):
    before = results(store_copy)
    if request.param == "alone":
        yield store_copy
    else:
        with Store(store_copy).own_or_ask("version") as ownership:
            ownership.serve(Activity, {})
            yield store_copy
    assert results(store_copy) == before


def sql(store, query, format_name="json", status=0):
    return run_here("sql", query, "--format", format_name, "--store", store, status=status)


def test_statements_that_write_are_refused(store):
    for query in [
        "DROP VIEW fits",
        "UPDATE stored_fits SET correct = 0",
        "SELECT 1; DELETE FROM stored_fits",
        "DETACH store",
        f"ATTACH '{store}' AS writable",
        f"COPY fits TO '{store}'",
        f"EXPLAIN ANALYZE COPY fits TO '{store}.wal'",
        f"COPY fits TO $${store}$$",
        f"-- It's a comment.\nCOPY fits TO '{store}'",
        f"COPY fits TO '{store.parent}' (PARTITION_BY dataset, OVERWRITE)",
        "SELECT '\udcff'",
        "",
        "SELEC 1",
        "FROM nowhere",
    ]:
        assert sql(store, query, status=1).stderr.startswith("Error: ")


def test_pivot_and_files_work(store, tmp_path):
    pivot = json.loads(sql(store, "PIVOT (SELECT dataset, phase FROM fits) ON phase;").stdout)
    assert [row["reference"] for row in pivot] == [3, 3]
    sql(store, f"COPY ranking TO '{tmp_path}/out.csv'")
    counted = sql(store, f"SELECT count(*) AS n FROM read_csv('{tmp_path}/out.csv')")
    assert json.loads(counted.stdout) == [{"n": 3 + 3 + 9}]


def test_text_stays_text(store_copy):
    query = "SELECT '=1+1' a, '-1' b, -2 c, chr(27) || '[31m[b]' d, 'nan'::DOUBLE e, ['x'] f, 1 a"
    [_, row] = csv.reader(io.StringIO(sql(store_copy, query, "csv").stdout))
    assert row == ["'=1+1", "-1", "-2", "\x1b[31m[b]", "nan", '["x"]', "1"]
    assert r"\x1b[31m[b]" in sql(store_copy, query, "table").stdout
    [record] = json.loads(sql(store_copy, query).stdout)
    assert list(record.values()) == ["=1+1", "-1", -2, "\x1b[31m[b]", None, ["x"], 1]


def start_sql(store, query):
    return started("sql", query, "--format", "csv", "--store", store)


def test_ctrl_c_ends_an_endless_query(store):
    endless = "SELECT max(a.range * b.range) FROM range(1e9::BIGINT) a, range(1e7::BIGINT) b"
    with start_sql(store, endless) as process:
        wait_for(lambda: sum(psutil.Process(process.pid).cpu_times()[:2]) > 1.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "Interrupted.\n")


def test_a_huge_result_streams_and_ends_with_its_reader(store):
    with start_sql(store, "FROM range(1_000_000_000_000)") as process:
        assert [process.stdout.readline() for _ in range(3)] == ["range\n", "0\n", "1\n"]
        process.stdout.close()
        assert process.stderr.read() == ""
