"""From an order to checked, planned work. Nothing here changes the store."""

from dataclasses import dataclass, field, replace

from prepablate_engine.consent import settings_from_store, settings_from_user
from prepablate_engine.planning.resumption import OtherRunsError, replan, with_corrected_method
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.study import StudyPlan, plan_request
from prepablate_engine.runner.orders import Order, Resume, Series
from prepablate_engine.wording import counted
from prepablate_store.errors import UserError
from prepablate_store.reads.progress import study_members
from prepablate_store.reads.studies import LIVE, Study, find_study, list_studies
from prepablate_store.store import Store


@dataclass(frozen=True)
class PlannedOrder:
    new: list[StudyPlan] = field(default_factory=list)
    resumed: dict[str, list[RunPlan]] = field(default_factory=dict)
    """By study, its runs that are yet to finish."""
    watched: list[str] = field(default_factory=list)
    """Studies that the order covers but that are left as they are."""
    notes: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """The user's own code that the new studies load, and may load again when resumed."""

    @classmethod
    def of(cls, plan: StudyPlan) -> "PlannedOrder":
        return cls(new=[plan], notes=plan.findings())


def prepare(store: Store, order: Order) -> PlannedOrder:
    if isinstance(order, Resume):
        return _prepare_resume(store, order)
    with settings_from_user() as code:
        if isinstance(order, Series):
            plans = [plan_request(request) for request in order.requests]
            notes = [f"{plan.request.name}: {note}" for plan in plans for note in plan.findings()]
            return PlannedOrder(plans, notes=notes, code=code)
        return replace(PlannedOrder.of(plan_request(order)), code=code)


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
    members = store.read(lambda reader: study_members(reader, study.study))
    try:
        runs = replan(study.study, [each for each in members if each.outcome in (None, "failed")])
    except OtherRunsError:
        if not (plan := with_corrected_method(study)):
            raise
        planned.new.append(plan)
        planned.notes.append(
            f"The study {study.study!r} was begun by an earlier prepablate, whose method has "
            f"since been corrected (see its changelog). Its {counted(study.fits_done, 'fit')} "
            f"stay as they are, and it starts again as {plan.request.name!r}."
        )
        planned.notes.extend(plan.findings())
    else:
        planned.resumed[study.study] = runs
        planned.notes.append(
            f"Resuming {study.study!r}: {study.fits_done:,} of {study.fits_total:,} fits are "
            f"done, {counted(len(runs), 'run')} to go."
        )


def _studies_to_resume(store: Store, order: Resume) -> list[Study]:
    """Oldest first. If every study has finished, the newest, so that this can be said of it."""
    named = store.read(lambda reader: find_study(reader, order.study))
    if order.study is not None:
        return [named]
    studies = reversed(store.read(list_studies))
    return [study for study in studies if study.status not in ("finished", "skipped")] or [named]
