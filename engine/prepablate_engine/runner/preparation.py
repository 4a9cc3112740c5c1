"""From an order to checked, planned work. Nothing here changes the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from prepablate_engine.analysis.checks import Checks, checks_of
from prepablate_engine.consent import settings_from_store, settings_from_user
from prepablate_engine.planning.job import Job
from prepablate_engine.planning.resumption import OtherRunsError, replan, with_corrected_method
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.study import StudyPlan, plan_request
from prepablate_engine.planning.subsets import plan_subsets
from prepablate_engine.runner.orders import Order, Resume, Score, Series, requests_in
from prepablate_engine.wording import counted
from prepablate_store.errors import NoStoreError, UserError, mention
from prepablate_store.reads.progress import study_checks, study_members, trained_labels
from prepablate_store.reads.studies import LIVE, Study, find_study, list_studies
from prepablate_store.store import Store

UNFINISHED = (None, "failed")
NOTHING_TO_RESUME = ("finished", "skipped", "replaced")


@dataclass(frozen=True)
class PlannedOrder:
    new: list[StudyPlan] = field(default_factory=list)
    checks: list[list[Checks]] = field(default_factory=list)
    """For each of the new studies."""
    resumed: dict[str, list[Job]] = field(default_factory=dict)
    """By study, its runs and checks that are yet to finish."""
    watched: list[str] = field(default_factory=list)
    """Studies that the order covers but that are left as they are."""
    notes: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """The user's own code that the new studies load, and may load again when resumed."""

    @classmethod
    def of(cls, *plans: StudyPlan) -> "PlannedOrder":
        planned = cls()
        for plan in plans:
            planned.add(plan)
        return planned

    def add(self, plan: StudyPlan, earlier: Sequence[RunPlan] = (), prefix: str = "") -> None:
        """`earlier` is the study's runs on other datasets, which its checks must cover too."""
        checks = [] if plan.request.quick else checks_of([*earlier, *plan.runs])
        self.new.append(plan)
        self.checks.append(checks)
        self.notes.extend(prefix + note for note in plan.findings())
        if checks:
            self.notes.append(
                f"Then about {counted(sum(each.fits_total for each in checks), 'fit')} check which "
                f"sets matter and which to keep. {mention('quick')} leaves those out."
            )


def prepare(store: Store, order: Order) -> PlannedOrder:
    if isinstance(order, Resume):
        return _prepare_resume(store, order)
    if isinstance(order, Score):
        wanted = order.study, order.subsets, order.by
        return PlannedOrder.of(*plan_subsets(store, *wanted, allow_code=order.allow_code))
    with settings_from_user() as code:
        plans = list(map(plan_request, requests_in(order)))
    planned = PlannedOrder(code=code)
    for plan in plans:
        prefix = f"{plan.request.name}: " if isinstance(order, Series) else ""
        planned.add(plan, _earlier_runs(store, plan), prefix)
    return planned


def _earlier_runs(store: Store, plan: StudyPlan) -> list[RunPlan]:
    """A command that names a study can add datasets to it."""
    name = plan.request.name
    if not name or plan.request.quick or not plan.runs[0].strategy.ranks_sets:
        return []
    try:
        members = store.read(lambda reader: study_members(reader, name))
    except NoStoreError:
        return []
    datasets = {data.dataset.name for data in plan.datasets}
    groupings = {run.grouping_name for run in plan.runs}
    others = [
        m for m in members if m.is_checked and m.grouping in groupings and m.dataset not in datasets
    ]
    if not others:
        return []
    with settings_from_store(store, name):
        return replan(name, others)


def _prepare_resume(store: Store, order: Resume) -> PlannedOrder:
    planned = PlannedOrder()
    studies = _studies_to_resume(store, order)
    for study in studies:
        if study.status in (*LIVE, "finished", "skipped"):
            planned.watched.append(study.study)
            planned.notes.append(f"The study {study.study!r} is already {study.status}.")
            continue
        try:
            with settings_from_store(store, study.study, allow_code=order.allow_code):
                _plan_rest(store, study, planned)
        except UserError as error:
            if len(studies) == 1:
                raise
            planned.watched.append(study.study)
            planned.notes.append(str(error))
    return planned


def _plan_rest(store: Store, study: Study, planned: PlannedOrder) -> None:
    members, checks, studies = store.read(
        lambda reader: (
            study_members(reader, study.study),
            study_checks(reader, study.study),
            [each.study for each in list_studies(reader)],
        )
    )
    unchecked = {each.grouping for each in checks if each.outcome in UNFINISHED}
    unfinished = [each for each in members if each.outcome in UNFINISHED]
    to_check = [each for each in members if each.is_checked and each.grouping in unchecked]
    try:
        runs = replan(study.study, list(dict.fromkeys([*unfinished, *to_check])))
    except OtherRunsError:
        labels = store.read(lambda reader: trained_labels(reader, study.study))
        if not (plan := with_corrected_method(study, labels)):
            raise
        again = "has been started again" if plan.request.name in studies else "starts again"
        planned.notes.append(
            f"The study {study.study!r} was begun by an earlier prepablate, whose method has "
            f"since been corrected (see its changelog). Its {counted(study.fits_done, 'fit')} "
            f"stay as they are until you delete it, and it {again} as {plan.request.name!r}."
        )
        planned.add(plan)
        return
    left = counted(len(unfinished), "run")
    if unchecked:
        left = f"{left} and the checks" if unfinished else "the checks"
    planned.resumed[study.study] = [
        *runs,
        *checks_of([run for run in runs if run.grouping_name in unchecked]),
    ]
    planned.notes.append(
        f"Resuming {study.study!r}: {study.fits_done:,} of {study.fits_total:,} fits are done, "
        f"{left} to go."
    )


def _studies_to_resume(store: Store, order: Resume) -> list[Study]:
    """Oldest first. If every study has finished, the newest, so that this can be said of it."""
    named = store.read(lambda reader: find_study(reader, order.study))
    if order.study is not None:
        return [named]
    studies = reversed(store.read(list_studies))
    return [each for each in studies if each.status not in NOTHING_TO_RESUME] or [named]
