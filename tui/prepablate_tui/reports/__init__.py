"""Reports."""

from prepablate_store.store import Store
from prepablate_tui.rows import aligned


def print_report(store: Store, study: str) -> None:
    rows = store.read(lambda reader: reader.rows("FROM ranking WHERE study = ?", [study]))
    if rows:
        print("\n".join(aligned(list(rows[0]), [list(row.values()) for row in rows])))
