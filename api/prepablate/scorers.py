"""A scorer from Python as the engine's metric."""

from inspect import Parameter, signature
from typing import Any

from prepablate_engine.learners.identity import identity
from prepablate_engine.learners.parcel import Parcel
from prepablate_engine.metrics.scorer import Scorer
from prepablate_store.errors import SettingError


def own_scorer(scorer: Any, *, weighted: bool) -> tuple[str, Scorer]:
    """With the name under which it is stored, which changes whenever its code does."""
    function = getattr(scorer, "_score_func", scorer)
    title = getattr(function, "__name__", type(function).__name__).strip("<>")
    accepted = signature(function).parameters
    if function is scorer and next(iter(accepted), "").startswith("y"):
        raise SettingError("metric", f"{title} is no scorer; give make_scorer({title})")
    takes_any = any(each.kind is Parameter.VAR_KEYWORD for each in accepted.values())
    if weighted and not (takes_any or "sample_weight" in accepted):
        raise SettingError("metric", f"the rows have weights, but {title} takes no sample_weight")
    if getattr(scorer, "_sign", 1) < 0:
        title = f"negated {title}"
    return f"{title} #{identity(scorer)[:8]}", Scorer(title, Parcel(scorer).open)
