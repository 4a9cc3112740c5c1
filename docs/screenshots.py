"""Make the pictures in docs/images, by driving the app through a real run of the demo's data.

python docs/screenshots.py
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import chdir
from functools import cache
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.style import Style
from textual.pilot import Pilot

from prepablate_engine.demo import FEATURES
from prepablate_store import DEFAULT_PATH
from prepablate_store.store import Store
from prepablate_tui.app.application import Prepablate
from prepablate_tui.app.widgets.plot import BRAILLE, DOTS

IMAGES = Path(__file__).resolve().parent / "images"
SIZE = (140, 38)
# The type's size, and a cell in which its box-drawing characters meet.
POINTS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 20, 12, 24, 10


@cache
def font(bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    face = f"DejaVuSansMono-{'Bold' * bold}{'Oblique' * italic}".rstrip("-")
    return ImageFont.truetype(Path(matplotlib.get_data_path(), f"fonts/ttf/{face}.ttf"), POINTS)


def picture(app: Prepablate) -> Image.Image:
    """Cell by cell. Textual's own SVG keeps to its grid only with a font from the web."""
    size = app.size.width * CELL_WIDTH + 2 * MARGIN, app.size.height * CELL_HEIGHT + 2 * MARGIN
    image = Image.new("RGB", size, app.current_theme.background)
    pen = ImageDraw.Draw(image)
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        cells = [(glyph, segment.style) for segment in strip for glyph in segment.text]
        for column, (glyph, style) in enumerate(cells):
            draw_cell(pen, MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, glyph, style)
    return image


def draw_cell(pen: ImageDraw.ImageDraw, x: int, y: int, glyph: str, style: Style) -> None:
    ink, ground = (c.get_truecolor().hex if c else "grey" for c in (style.color, style.bgcolor))
    if style.reverse:
        ink, ground = ground, ink
    pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), ground)
    if 0 <= (bits := ord(glyph) - BRAILLE) < 256:
        for down, pair in enumerate(DOTS):
            for across in (place for place, bit in enumerate(pair) if bits & bit):
                pen.circle((x + 3 + 6 * across, y + 3 + 6 * down), 2, ink)
    else:
        pen.text((x, y), glyph, ink, font(bool(style.bold), bool(style.italic)))


async def tour(pilot: Pilot) -> None:
    app = pilot.app

    async def until(condition: Callable[[], object]) -> None:
        async with asyncio.timeout(600):
            while not condition():
                await pilot.pause(0.05)

    async def shoot(name: str, seconds: float = 1.5) -> None:
        await pilot.pause(seconds)
        picture(app).quantize(dither=Image.Dither.NONE).save(IMAGES / f"{name}.png", optimize=True)

    def well_under_way() -> bool:
        if app.page_name == "results":
            raise SystemExit("The run ended before a picture of it could be taken. Try again.")
        board = getattr(app.screen, "board", None)
        return (
            board is not None
            and (board.run.grouping, board.run.status) == ("combo", "running")
            and board.detail.round > 0.6 * board.rounds
            and len(board.contenders) > 10
        )

    await pilot.press("n", *"senses")
    app.screen.query_one("#form").move_to("holdout")
    await pilot.press(*"0.2", "enter")
    await until(lambda: app.screen.query("#go.-ready"))
    await shoot("launch")
    await pilot.press("enter")
    await until(well_under_way)
    await shoot("live", 0)
    await until(lambda: app.page_name == "results" and app.screen.shown)
    await shoot("results")
    await pilot.press("v", "v")
    await until(lambda: app.screen.shown.table == "heat map")
    await pilot.press("right", "right")
    await shoot("heat-map")
    await pilot.press("t", "4", "down", "enter")
    await shoot("sql", 3)


async def main() -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_CONFIG_HOME"] = folder
        copytree(FEATURES, "senses")
        store = Store(DEFAULT_PATH)
        try:
            async with Prepablate(store, []).run_test(size=SIZE) as pilot:
                await tour(pilot)
        finally:
            store.stop()


if __name__ == "__main__":
    asyncio.run(main())
