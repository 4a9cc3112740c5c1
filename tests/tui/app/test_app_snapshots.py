"""The main screens, as text. After a deliberate change: UPDATE_SNAPSHOTS=1 pytest tests/tui/app"""

import asyncio
import json
import os
import re
from pathlib import Path

import duckdb
import pytest
from driving import in_loop, using

from commands import write_study

SNAPSHOTS = Path(__file__).parent / "snapshots"
# Keys to press, and what shows once the screen is ready.
SCREENS = {
    "studies": ("", "Groupings"),
    "live": ("2", "Candidates in round 8"),
    "round": ("left left left", "Candidates in round 5"),
    "results": ("3", "Ranking by"),
    "heat-map": ("v", "needed less"),
    "recommended": ("v v", "own small subset"),
    "help": ("question_mark", "On this screen"),
    "sql": ("escape 4 enter", "rows in"),
    "launch": ("5 t r tab enter", "scored by"),
}


def freeze(store):
    """Take out of the store what differs between machines and days."""
    with duckdb.connect(store) as connection:
        [(text,)] = connection.execute("SELECT settings FROM stored_studies").fetchall()
        settings = json.loads(text)
        settings["inputs"] |= {"train": ["/data/train"], "evaluation": ["/data/test"]}
        connection.execute(
            "UPDATE stored_studies SET settings = ?, versions = '{}', created_at = now()",
            [json.dumps(settings)],
        )
        connection.execute("UPDATE stored_fits SET seconds = 0.1")


def steady(screen):
    screen = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "YYYY-MM-DD hh:mm", screen)
    screen = re.sub(r"rows in [\d.]+ s ─+", lambda found: "rows ".ljust(len(found[0]), "─"), screen)
    return "".join(f"{line.rstrip()}\n" for line in screen.splitlines())


@pytest.mark.parametrize("size", [(80, 24), (160, 50)], ids=["80x24", "160x50"])
@in_loop
async def test_the_main_screens_look_as_they_did(store, tmp_path, size):
    freeze(store)
    write_study(tmp_path)
    async with using(store, size) as user:
        for name, (keys, ready) in SCREENS.items():
            await user.press(*keys.split())
            await user.sees(ready)
            file = SNAPSHOTS / f"{name}-{size[0]}x{size[1]}.txt"
            if os.environ.get("UPDATE_SNAPSHOTS"):
                await asyncio.sleep(1)
                file.write_text(steady(user.screen), encoding="utf-8")
            expected = file.read_text(encoding="utf-8")
            # Panes settle over a few frames.
            for _ in range(200):
                if steady(user.screen) != expected:
                    await asyncio.sleep(0.05)
            assert steady(user.screen) == expected
