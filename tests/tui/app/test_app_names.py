"""Whatever users call things, it is shown as text."""

import csv
import random

from driving import in_loop, using

from commands import run_inline

NAMES = ["[/x]", "[b", "[a=b]", "naïve 前置詞", "e\x1b[31m"]
SHOWN = [name.replace("\x1b", r"\x1b") for name in NAMES]
STUDY, STUDY_SHOWN = "[/x][b\x1b", r"[/x][b\x1b"


@in_loop
async def test_names_stay_text_on_every_screen(tmp_path):
    draw = random.Random(0)
    with (tmp_path / "[a=b].csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow([*NAMES, "part", "label"])
        for row in range(120):
            numbers = [draw.gauss(row % 2, 1 + place) for place in range(len(NAMES))]
            table.writerow([*numbers, NAMES[-(row < 60)], NAMES[row % 2]])
    options = ["--label", "label", "--dataset-column", "part", "--by", "column", "--cv", 2]
    run_inline("run", "[a=b].csv", *options, "--name", STUDY, "--jobs", 1, "--store", "[b.duckdb")

    async def sees(*texts):
        await user.sees(*texts)
        assert "\x1b" not in user.screen

    async with using("[b.duckdb", size=(160, 50)) as user:
        await sees("Studies in [b.duckdb", f"─ {STUDY_SHOWN} ─", "[a=b].csv", SHOWN[-1])
        await user.press("d")
        await sees(f"Delete {STUDY_SHOWN}?")
        await user.press("n", "2")
        await sees(*SHOWN, "went, by")
        await user.press("3")
        await sees(*SHOWN, "by dataset")
        for name in user.cells("#sheet"):
            await sees(f"{name} by dataset", f"─ {name} ─")
            await user.press("down")
        await user.press("enter", "enter")
        await sees(f"The most telling values of {name}", "[/x]", "[b")
        await user.press("escape", *"VVVVV")
        await sees("Ranks in each dataset", *SHOWN)
        await user.press("d")
        await sees("All datasets", SHOWN[0], SHOWN[-1])
        await user.press("escape", "4")
        await user.query("PIVOT removals ON feature_set USING max(dataset) GROUP BY study")
        await sees(*SHOWN, STUDY_SHOWN)
        await user.press("escape", "enter")
        await sees(STUDY_SHOWN, "OK")
        await user.press("o")
        await user.query("SELECT error(string_agg(DISTINCT feature_set, ' ')) FROM sets")
        await sees("No results", *SHOWN)
        await user.press("f5")
        await user.fill("train", "[a=b].csv")
        await user.fill("label", "[/x")
        await user.press("enter")
        await sees("✗", "run '[a=b].csv' --label '[/x'")
        user.app.tell(" ".join(NAMES))
        await sees(" ".join(SHOWN))
