"""Reports: `build` and `explanation` make one, `model` describes it, and `export` writes it."""

import sys

from prepablate_store.store import Store


def print_report(store: Store, study: str) -> None:
    from prepablate_tui.reports.build import abridged, build_report
    from prepablate_tui.reports.plain import as_table, screen_width

    report = store.read(lambda reader: build_report(reader, study))
    sys.stdout.write(as_table(abridged(report), screen_width()))
