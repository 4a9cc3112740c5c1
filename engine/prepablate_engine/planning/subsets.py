"""Planning a study that scores subsets of another's sets, on that one's instances and folds."""

from collections.abc import Sequence
from dataclasses import replace

from prepablate_engine.planning.registration import numbered
from prepablate_engine.planning.resumption import replan_for_use
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.search.subset_names import Subsets, resolve_subsets
from prepablate_engine.settings import Request
from prepablate_store.errors import UserError
from prepablate_store.reader import Reader
from prepablate_store.reads.progress import stored_studies, study_members
from prepablate_store.reads.studies import find_study, study_sets
from prepablate_store.store import Store


def plan_subsets(
    store: Store,
    name: str | None,
    given: Sequence[str | Sequence[str]],
    by: str | None,
    *,
    allow_code: bool = False,
    in_memory: StudyPlan | None = None,
) -> list[StudyPlan]:
    """A plan for each command that gave the study datasets. All of them have one name.

    The study's files are read again, unless its own plan is still `in_memory`.
    """
    study = store.read(lambda reader: find_study(reader, name)).study
    sets, members = store.read(lambda r: (study_sets(r, study), study_members(r, study)))
    if not sets:
        raise UserError(f"The study {study!r} has no sets to choose from.")
    grouping, subsets = resolve_subsets(given, sets, by)
    members = [m for m in members if m.grouping == grouping and m.outcome != "skipped"]
    if in_memory:
        runs = [run for run in in_memory.runs if run.grouping_name == grouping]
        plans = [_listing(in_memory.request, runs, subsets)]
    elif any(member.request is None for member in members):
        raise UserError(
            f"The study {study!r} was given its data from Python, so there are no files to read "
            "again. Call `score` on the study that `ablate` returns."
        )
    else:
        plans = []
        for saved in dict.fromkeys(str(member.request) for member in members):
            asked = [member for member in members if member.request == saved]
            runs = replan_for_use(store, study, asked, allow_code=allow_code)
            plans.append(_listing(Request.from_json(saved), runs, subsets))
    own = store.read(lambda reader: _name_for(reader, f"{study}-subsets", plans))
    return [replace(plan, request=replace(plan.request, name=own, part=study)) for plan in plans]


def _listing(request: Request, runs: Sequence[RunPlan], subsets: Subsets) -> StudyPlan:
    method = replace(runs[0].setup.method, strategy="subsets", stop_at=None, subsets=subsets)
    listed = [RunPlan(replace(run.setup, method=method), run.repeat) for run in runs]
    inputs = replace(request.inputs, by=(runs[0].grouping_name,))
    return StudyPlan(Request(inputs, method), list(dict.fromkeys(run.data for run in runs)), listed)


def _name_for(reader: Reader, stem: str, plans: Sequence[StudyPlan]) -> str:
    """That of the same runs if they are stored, so that asking again resumes. Else a new one."""
    runs, studies = {run.run_id for plan in plans for run in plan.runs}, stored_studies(reader)
    names = numbered(stem)
    return next(n for n in names if n not in studies or set(studies[n].members.values()) == runs)
