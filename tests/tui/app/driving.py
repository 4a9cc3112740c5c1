"""Pressing keys in the app, and reading its screen."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from textual import events

from commands import rows
from prepablate_store.reads.studies import list_studies
from prepablate_store.store import Store
from prepablate_tui.app.application import Prepablate

PATIENCE_SECONDS = 120


def in_loop(test):
    """Let pytest run a coroutine."""
    return functools.wraps(test)(lambda *args, **named: asyncio.run(test(*args, **named)))


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)

    async def paste(self, text):
        self.app.post_message(events.Paste(str(text)))
        await self.pilot.pause()

    async def until(self, condition):
        start = time.monotonic()
        while not (value := condition()):
            waited = time.monotonic() - start
            assert waited < PATIENCE_SECONDS, f"waited in vain, at\n{self.screen}"
            await asyncio.sleep(min(0.03 + waited / 4, 0.5))
        return value

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.screen)

    async def fill(self, setting, text):
        """Type into a field of the launch form."""
        form = (await self.until(lambda: self.app.screen.query("#form"))).first()
        form.move_to(setting)
        form.entry.value = ""
        await self.pilot.pause()
        await self.paste(text)

    async def query(self, sql):
        """Run a query on the SQL screen."""
        await self.until(lambda: self.app.screen.query("#editor"))
        editor = self.app.screen.query_one("#editor")
        editor.focus()
        editor.select_all()
        await self.pilot.pause()
        await self.paste(sql)
        await self.press("ctrl+r")

    def cells(self, selector, column=0):
        """One column of a table, from top to bottom."""
        table = self.app.screen.query_one(selector)
        return [table.columns[column].content(row).plain.strip("▶=* ") for row in table.rows]


@asynccontextmanager
async def using(path, size=(80, 24), watched=None):
    store = Store(path)
    app = Prepablate(store, store.read(list_studies) if store.path.exists() else [], watched)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            yield User(pilot)
    finally:
        store.stop()


def statuses(store):
    return {row["study"]: row["status"] for row in rows(store, "FROM studies")}
