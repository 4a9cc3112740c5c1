"""Reports: `build` and `explanation` make one, `model` describes it, and `export` writes it."""

import sys

from prepablate_store.store import Store


def print_report(store: Store, study: str) -> None:
    from prepablate_tui.reports.build import build_report
    from prepablate_tui.reports.export import export

    sys.stdout.write(export(store.read(lambda reader: build_report(reader, study)), "table"))
