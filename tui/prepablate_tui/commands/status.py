"""`prepablate status`"""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from prepablate_tui.commands.options import format_option, store_option

SCORE_KEYS = ("metric", "score", "holdout_score")


@click.command(short_help="Show each study's progress and score.")
@format_option("table", "json")
@store_option
def status(format_name: str, store: Path) -> None:
    """Show each study's progress and score, the settings that set it apart from others of the
    same input, whether an engine is running, and what failed or was skipped.

    \b
    Example:
      prepablate status --format json
    """
    from prepablate_engine.analysis.differences import distinctions
    from prepablate_engine.runner.following import watched
    from prepablate_store.reads.comparison import all_set_scores
    from prepablate_store.reads.studies import Run, list_studies
    from prepablate_store.store import Store
    from prepablate_tui.progress import describe_status

    opened = Store(store)
    studies = opened.read(
        lambda reader: [(study, watched(reader, study.study)) for study in list_studies(reader)]
    )
    scores = opened.read(all_set_scores)
    if format_name == "table":
        click.echo(describe_status(opened, studies, scores))
        return
    apart = distinctions([study for study, _ in studies])
    engine = opened.engine()
    facts = {
        "store": str(store),
        "engine": engine and {"host": engine.host, "pid": engine.pid},
        "failure": opened.last_failure(),
        "studies": [
            asdict(study)
            | {"settings": _parsed(study.settings), "versions": _parsed(study.versions)}
            | {key: scores.get(study.study, {}).get(key) for key in SCORE_KEYS}
            | {"set_apart_by": apart[study.study]}
            | {"run_details": [asdict(job) for job in jobs if isinstance(job, Run)]}
            | {"checks": [asdict(job) for job in jobs if not isinstance(job, Run)]}
            for study, jobs in studies
        ],
    }
    click.echo(json.dumps(facts, indent=2, default=datetime.isoformat))


def _parsed(text: str) -> object:
    """In a store that was edited it may be no JSON, and is then shown as it stands."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
