"""From an order to checked, planned work. Nothing here changes the store."""

from dataclasses import dataclass, field, replace

from prepablate_engine.consent import settings_from_store, settings_from_user
from prepablate_engine.planning.resumption import replan
from prepablate_engine.planning.run import RunPlan
from prepablate_engine.planning.study import StudyPlan, plan_request
from prepablate_engine.runner.orders import Order, Resume, Series
from prepablate_engine.wording import counted
from prepablate_store.errors import UserError
from prepablate_store.reads.progress import study_members
from prepablate_store.reads.studies import LIVE, Study, find_study, list_studies
from prepablate_store.store import Store


@dataclass(frozen=True)
class Intake:
    new: list[StudyPlan] = field(default_factory=list)
    resumed: dict[str, list[RunPlan]] = field(default_factory=dict)
    """By study, its runs that are yet to finish."""
    watched: list[str] = field(default_factory=list)
    """Studies that the order covers but that are left as they are."""
    notes: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """The user's own code that the new studies load, and may load again when resumed."""

    @classmethod
    def of(cls, plan: StudyPlan) -> "Intake":
        return cls(new=[plan], notes=plan.findings())


def prepare(store: Store, order: Order) -> Intake:
    if isinstance(order, Resume):
        return _prepare_resume(store, order)
    with settings_from_user() as code:
        if isinstance(order, Series):
            plans = [plan_request(request) for request in order.requests]
            notes = [f"{plan.request.name}: {note}" for plan in plans for note in plan.findings()]
            return Intake(plans, notes=notes, code=code)
        return replace(Intake.of(plan_request(order)), code=code)


def _prepare_resume(store: Store, order: Resume) -> Intake:
    intake = Intake()
    studies = _studies_to_resume(store, order)
    for study in studies:
        if study.status in (*LIVE, "finished", "skipped"):
            intake.watched.append(study.study)
            intake.notes.append(f"The study {study.study!r} is already {study.status}.")
            continue
        try:
            runs = intake.resumed[study.study] = _unfinished_runs(store, study.study, order)
        except UserError as error:
            if len(studies) == 1:
                raise
            intake.watched.append(study.study)
            intake.notes.append(str(error))
        else:
            intake.notes.append(
                f"Resuming {study.study!r}: {study.fits_done:,} of {study.fits_total:,} fits are "
                f"done, {counted(len(runs), 'run')} to go."
            )
    return intake


def _studies_to_resume(store: Store, order: Resume) -> list[Study]:
    """Oldest first. If every study has finished, the newest, so that this can be said of it."""
    named = store.read(lambda reader: find_study(reader, order.study))
    if order.study is not None:
        return [named]
    studies = reversed(store.read(list_studies))
    return [study for study in studies if study.status not in ("finished", "skipped")] or [named]


def _unfinished_runs(store: Store, study: str, order: Resume) -> list[RunPlan]:
    members = store.read(lambda reader: study_members(reader, study))
    unfinished = [member for member in members if member.outcome in (None, "failed")]
    with settings_from_store(store, study, allow_code=order.allow_code):
        return replan(study, unfinished)
