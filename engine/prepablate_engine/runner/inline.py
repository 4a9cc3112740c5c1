"""One worker that is this very process, for small studies and for callers that are workers."""

from collections.abc import Sequence

from prepablate_engine.learners.catalogue import is_short_named
from prepablate_engine.planning.study import StudyPlan
from prepablate_engine.runner.tasks import Reply, Task, TaskRunner

NAME = "this process"
MOST_CELLS = 4_000_000
"""In a table of this size, our own solver still hands over its fits several times a second."""
LITTLE_WORK = 2e9
"""Cells times fits and labels. Our solver does this much in the time that workers would save."""
MOST_ROWS_FOR_SCIKIT_LEARN = 5000
MOST_COLUMNS_FOR_SCIKIT_LEARN = 100
CHECKS_A_SET = 50


def needs_no_worker(plan: StudyPlan, jobs: int | None) -> bool:
    """Whether workers would take longer to start than they save, and there is no need to be
    able to kill one: each fit is brief, and runs no code of the user's that could crash.
    """
    work = 0
    for run in plan.runs:
        setup = run.setup
        rows, shape = len(setup.data.train), setup.shape
        if setup.learner.shares_work:
            is_dense = setup.data.dataset.kind == "table" and shape.nonzeros == rows * shape.columns
            is_brief = is_dense and shape.columns <= shape.train and shape.nonzeros <= MOST_CELLS
        else:
            is_brief = (
                jobs == 1
                and is_short_named(setup.learner.name)
                and rows <= MOST_ROWS_FOR_SCIKIT_LEARN
                and shape.columns <= MOST_COLUMNS_FOR_SCIKIT_LEARN
            )
        if not is_brief:
            return False
        fits = run.fits_total + (0 if plan.request.quick else CHECKS_A_SET * shape.sets)
        work += shape.nonzeros * fits * len(setup.selection.folds) * max(shape.labels - 1, 1)
    return jobs == 1 or (jobs is None and work <= LITTLE_WORK)


class InlineExecutor:
    memory: int | None = None
    compiling = False

    def __init__(self) -> None:
        self._runner = TaskRunner()
        self._task: Task | None = None

    def workers(self) -> Sequence[str]:
        return [NAME]

    def submit(self, worker: str, task: Task) -> None:
        self._task = task

    def wait(self, seconds: float) -> list[tuple[str, Reply]]:
        task, self._task = self._task, None
        return [(NAME, self._runner.run(task))] if task else []

    def close(self) -> None:
        self._task = None
