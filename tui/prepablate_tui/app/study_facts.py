"""What the list of studies says about the one under the cursor."""

import json

from textual.content import Content

from prepablate_engine.runner.pace import Watched, open_checks
from prepablate_engine.settings import Request
from prepablate_engine.wording import counted, duration, listed
from prepablate_store.reads.studies import Run, Study
from prepablate_tui.app import text
from prepablate_tui.app.text import MUTED, dotted, line, prose
from prepablate_tui.progress import checks_standing, troubles


def study_facts(study: Study, jobs: list[Watched], failure: str | None) -> Content:
    runs = [job for job in jobs if isinstance(job, Run)]
    request = Request.from_json(study.settings)
    inputs, method = request.inputs, request.method
    try:
        version = f"prepablate {json.loads(study.versions)['prepablate']}"
    except (ValueError, TypeError, KeyError):
        version = None
    seconds = sum(job.seconds or 0 for job in jobs)
    facts = {
        "Training": line(", ".join(inputs.train) or "given from Python"),
        "Scored on": dotted(
            ", ".join(inputs.evaluation),
            method.folds_in_words if method.cv else None,
            counted(method.repeats, "repeat") if method.repeats > 1 else None,
        ),
        "Holdout": line(", ".join(inputs.holdout) or method.holdout_fraction or ""),
        "Method": dotted(
            study.strategy,
            runs[0].learner,
            f"C = {method.C:g}" if method.C else None,
            *(f"{name} = {value}" for name, value in method.params.items()),
            text.metric_name(runs[0].metric),
            f"seed {method.seed}",
        ),
        "Groupings": line(", ".join(dict.fromkeys(run.grouping for run in runs))),
        "Datasets": line(listed(list(dict.fromkeys(run.dataset for run in runs)), 40)),
        "Created": dotted(
            f"{study.created_at:%Y-%m-%d %H:%M}",
            version,
            f"{duration(seconds)} of fitting" if seconds else None,
        ),
    }
    lines = [prose(each, "$error") for each in troubles(jobs, "failed")]
    if open_checks(jobs):
        lines.append(line(f"{checks_standing(jobs).capitalize()}."))
    if failure and study.status == "interrupted":
        lines.append(prose(f"The last engine ended with an error: {failure}", "$error"))
    lines += [line(f"{name:<11}", MUTED) + fact for name, fact in facts.items() if fact]
    lines += [prose(each, "$warning") for each in troubles(runs, "skipped")]
    return Content("\n").join(lines)
