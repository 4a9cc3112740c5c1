"""What runs inside a local worker. The engine imports it too, so its own imports wait."""

from multiprocessing.connection import Connection

from prepablate_engine.children import answer_each

READY = "ready"
COMPILING = "compiling"


def serve(channel: Connection, learner: str) -> None:
    from prepablate_engine.learners.svm import warm_up
    from prepablate_engine.runner.tasks import TaskRunner

    if learner == "svm":
        from prepablate_engine.learners.compiling import on_compile

        on_compile(lambda: channel.send(COMPILING))
        warm_up()
    channel.send(READY)
    answer_each(channel, TaskRunner().run)
