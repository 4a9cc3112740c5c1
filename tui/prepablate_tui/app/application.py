"""The app: which screen and study are shown, and the orders that reach an engine."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

from textual import work
from textual.app import App
from textual.binding import Binding
from textual.notifications import SeverityLevel

from prepablate_engine.runner.orders import Order, Resume, Workers
from prepablate_store.errors import UserError
from prepablate_store.reads.studies import LIVE, Study, list_studies
from prepablate_store.store import Store
from prepablate_tui.app.background import in_thread
from prepablate_tui.app.dialogs import Answer, Ask
from prepablate_tui.app.feed import Feed, StoreRead, StoreUnreadable
from prepablate_tui.app.help import Help
from prepablate_tui.app.page import PAGES, Page
from prepablate_tui.app.preferences import Preferences
from prepablate_tui.app.themes import DARK, LIGHT
from prepablate_tui.terminal import printable

PRELOAD_SECONDS = 0.5
UNTIL_CLEARED = 86_400


def _page_class(name: str) -> type[Page]:
    """Screens are imported after the first has been drawn, which keeps the start quick."""
    module = "studies" if name == "studies" else f"{name}.page"
    return getattr(import_module(f"{__package__}.{module}"), f"{name.capitalize()}Page")


class Prepablate(App[None]):
    TITLE = "prepablate"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        *(Binding(f"{n},f{n}", f"go('{page}')", show=False) for n, page in enumerate(PAGES, 1)),
        Binding("n", "go('launch')", show=False, tooltip="Launch a new study"),
        Binding("z", "zoom", show=False, tooltip="Give the pane the whole screen, or undo that"),
        Binding("t", "theme", show=False, tooltip="Switch between light and dark"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit", tooltip="Quit; ctrl+q works while typing too"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(
        self,
        store: Store,
        studies: list[Study],
        watched: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        # Only with ANSI colours does Textual drop colour altogether, and not turn it grey.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.store = store
        self.studies = studies
        self.failure: str | None = None
        self.page: Page | None = None
        self.page_name = ""
        self.preferences = Preferences.load()
        self._chosen = self._awaited = watched
        self._scheduler = scheduler
        self._unreadable: str | None = None
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = (LIGHT if self.preferences.light else DARK).name

    @property
    def study(self) -> Study | None:
        """The one that Live and Results show: the chosen one, or else the newest."""
        chosen = (study for study in self.studies if study.study == self._chosen)
        return next(chosen, min(self.studies, key=lambda study: study.only_scores, default=None))

    def choose(self, study: str) -> None:
        self._chosen = study
        if self.page:
            self.page.catch_up()

    def on_mount(self) -> None:
        self.feed = Feed(self.store, self.post_message)
        if self._awaited:
            self.open_study()
        else:
            self.action_go("studies")
        self.set_timer(PRELOAD_SECONDS, self._preload)

    @work
    async def _preload(self) -> None:
        await in_thread(lambda: list(map(_page_class, PAGES)))

    def on_unmount(self) -> None:
        self.feed.close()

    def open_study(self) -> None:
        """Show the chosen study's results or, until it has them, its progress."""
        finished = self.study is not None and self.study.status == "finished"
        self._awaited = None if finished else self._chosen
        self.action_go("results" if finished else "live")

    def on_store_read(self, read: StoreRead) -> None:
        before = {study.study: study.status for study in self.studies}
        self.studies, self._unreadable = read.studies, None
        if read.failure and read.failure != self.failure:
            self.tell(f"The engine ended: {read.failure.strip().splitlines()[-1]}", "error")
        self.failure = read.failure
        if self.page and self.page.is_attached:
            self.page.catch_up()
            if read.question and read.question is self.page.question:
                self._show_answer(self.page, read.answer)
            if before != {study.study: study.status for study in self.studies}:
                self.page.refresh_bindings()
        for study in self.studies:
            was_live = before.get(study.study) in LIVE
            if study.status == "finished" and (was_live or study.study == self._awaited):
                self._announce_finish(study)

    def _show_answer(self, page: Page, answer: object) -> None:
        try:
            if isinstance(answer, UserError):
                raise answer
            page.show_answer(answer)
        except UserError as error:
            # Showing fails too if the store's settings were edited.
            self.tell(error, "error")

    def _announce_finish(self, study: Study) -> None:
        self._awaited = None if study.study == self._awaited else self._awaited
        # The studies of a series share their results, which are whole only after the last.
        series = [s for s in self.studies if s.status in LIVE and s.series == study.series]
        watched = study == self.study and self.page_name == "live" and self.screen is self.page
        if series and study.series:
            if watched:
                self.choose(min(series, key=lambda each: each.status != "running").study)
        elif watched:
            self.action_go("results")
        else:
            self.tell(f"{study.study} has finished.")

    def on_store_unreadable(self, message: StoreUnreadable) -> None:
        if message.cause != self._unreadable:
            self._unreadable = message.cause
            self.tell(message.cause, "error")

    def tell(
        self, text: object, severity: SeverityLevel = "information", seconds: float = 0
    ) -> None:
        seconds = seconds or (4 if severity == "information" else 12)
        self.notify(printable(text), severity=severity, timeout=seconds, markup=False)

    def _keep_telling(self, note: str) -> None:
        self.clear_notifications()
        self.tell(note, seconds=UNTIL_CLEARED)

    async def submit(
        self, order: Order, workers: Workers, show: Callable[[str], None] | None = None
    ) -> None:
        """Start an engine on `order`, or queue it with the live one, and watch.

        Until then, `show` gets what the engine says. By default each note replaces the last.
        """
        self._scheduler = workers.scheduler
        Preferences.load().remember_jobs(self.store.path, workers.jobs)
        notes: list[str] = []

        def relay(note: str) -> None:
            notes.append(note)
            self.call_from_thread(show or self._keep_telling, note)

        def launch() -> list[str]:
            from prepablate_engine.runner.detached import launch_detached

            return launch_detached(self.store.path, order, workers, relay)

        try:
            [name, *_] = await in_thread(launch)
        finally:
            self.clear_notifications()
        # What resuming does must outlast the wait. Mere reminders end in an ellipsis.
        if isinstance(order, Resume) and (said := [n for n in notes if not n.endswith("...")]):
            self.tell("\n".join(said))
        self.studies = await in_thread(partial(self.store.read, list_studies))
        self.choose(name)
        self.screen.refresh_bindings()
        if self.screen is self.page and self.page_name != "sql":
            self.open_study()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        status = self.study and self.study.status
        allowed = {"resume": status in ("interrupted", "failed"), "stop": status in LIVE}
        return allowed.get(action, True)

    def action_go(self, page: str) -> None:
        # Not Textual's modes, which parse all the style sheets again for each new screen.
        if not self.is_screen_installed(page):
            self.install_screen(_page_class(page)(), page)
        (self.switch_screen if self.page_name else self.push_screen)(page)
        self.page_name = page

    def action_resume(self) -> None:
        if self.study and not any(worker.group == "resume" for worker in self.workers):
            self._resume(self.study.study)

    @work(group="resume")
    async def _resume(self, study: str) -> None:
        jobs = Preferences.load().jobs.get(str(self.store.path))
        self._keep_telling(f"Resuming {study}{f' with --jobs {jobs}' if jobs else ''}...")
        try:
            await self.submit(Resume(study), Workers(jobs, self._scheduler))
        except UserError as error:
            self.push_screen(Ask("Cannot resume", str(error), Answer("o", "OK")))

    @work(group="stop", exclusive=True)
    async def action_stop(self) -> None:
        if await self._stop_engine():
            self.tell("Stopped. Every fit so far is kept; r resumes.")

    async def _stop_engine(self) -> bool:
        try:
            await in_thread(self.store.stop)
        except UserError as error:
            self.tell(error, "error")
            return False
        return True

    async def action_quit(self) -> None:
        if not any(study.status in LIVE for study in self.studies):
            self.exit()
        elif not any(worker.group == "quit" for worker in self.workers):
            self._ask_and_quit()

    @work(group="quit")
    async def _ask_and_quit(self) -> None:
        live = ", ".join(study.study for study in self.studies if study.status in LIVE)
        answer = await self.push_screen_wait(
            Ask(
                "Quit",
                f"The engine is at work on {live}. It can go on without this terminal. "
                "If you stop it, every fit so far is kept, and you can resume later.",
                Answer("l", "Leave it running"),
                Answer("s", "Stop it"),
            )
        )
        if answer == "l" or (answer == "s" and await self._stop_engine()):
            self.exit()

    def action_help(self) -> None:
        if isinstance(self.screen, Page):
            self.push_screen(Help(self.screen))

    def action_zoom(self) -> None:
        if self.screen.maximized:
            self.screen.minimize()
        elif self.focused and self.focused.has_class("pane"):
            self.screen.maximize(self.focused, container=False)

    def action_theme(self) -> None:
        self.preferences = replace(Preferences.load(), light=self.current_theme.dark)
        self.preferences.save()
        self.theme = (LIGHT if self.preferences.light else DARK).name
        if self.page:
            self.page.catch_up()
