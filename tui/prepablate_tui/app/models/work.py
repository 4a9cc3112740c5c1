"""The dialogs' work. It runs in a child process, so that the app never loads the learners."""

from pathlib import Path

from prepablate_store.errors import flag, spelled
from prepablate_store.store import Store

FIELDS = {"subset": "Sets", "by": "Grouping", "model": "Model"}
ROWS_SHOWN = 200


def train(store: Store, study: str, sets: str, by: str, model: Path) -> tuple[list[str], list[str]]:
    """Like `predict`, it returns notes and the lines of a table."""
    from prepablate_engine.models.training import Wanted, train_to_file

    with spelled(lambda setting: FIELDS.get(setting) or flag(setting)):
        wanted = Wanted("" if sets == "*" else sets, all_sets=sets == "*", by=by or None)
        return train_to_file(store, study, wanted, model), []


def predict(
    data: Path, model: Path, descriptions: Path | None, out: Path | None
) -> tuple[list[str], list[str]]:
    from prepablate_engine.models.descriptions import read_descriptions
    from prepablate_engine.models.model_file import load_model
    from prepablate_engine.models.prediction import check_destination, predict_files
    from prepablate_tui.frames import format_by_suffix, save_frame
    from prepablate_tui.rows import aligned

    if out:
        check_destination(out)
    meanings = read_descriptions(descriptions) if descriptions else None
    predicted = predict_files([data], load_model(model), meanings)
    notes, rows = predicted.notes, predicted.brief_rows
    if out:
        inputs = [data, model, *filter(None, [descriptions])]
        save_frame(predicted.rows, out, inputs, format_by_suffix(out))
        notes.append(f"Wrote {out}")
    elif len(rows) > ROWS_SHOWN:
        notes.append(f"These are the first {ROWS_SHOWN} of {len(rows):,}. Save them to have all.")
    return notes, list(aligned(rows.columns, rows.head(ROWS_SHOWN).rows()))
