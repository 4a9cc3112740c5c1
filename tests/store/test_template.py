"""New stores are copied from an empty one in the user's cache, which must never be needed."""

import duckdb
import pytest

from prepablate_store import building

CONTENTS = """
    SELECT table_name, column_name, data_type, comment FROM duckdb_columns() WHERE NOT internal
    UNION ALL SELECT view_name, NULL, NULL, comment FROM duckdb_views() WHERE NOT internal
    UNION ALL SELECT 'format', NULL, NULL, version::VARCHAR FROM stored_format
    ORDER BY ALL
"""


def new_store(path):
    with building.building(path):
        pass
    assert building._is_up_to_date(path)
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute(CONTENTS).fetchall()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_store_is_the_same_with_no_cache_a_sound_one_or_a_damaged_one(tmp_path, cache):
    cache.write_text("not a folder")
    built_alone = new_store(tmp_path / "alone.duckdb")
    cache.unlink()
    assert new_store(tmp_path / "copied.duckdb") == built_alone
    [template] = cache.glob("prepablate/*.duckdb")
    template.write_bytes(template.read_bytes()[:20_000])
    assert new_store(tmp_path / "after.duckdb") == built_alone
    assert not template.exists()
