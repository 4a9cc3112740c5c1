"""What a user asks for: which inputs, read how, studied by which method."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

RANKING_STRATEGIES = ("backward", "forward", "loo")
STRATEGIES = (*RANKING_STRATEGIES, "rfe", "subsets")


@dataclass(frozen=True)
class Extraction:
    """How sentences become features. Paths are absolute."""

    finders: tuple[str, ...] = ()
    """Empty means all, as for `extractors`."""
    extractors: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    """Python files that add finders and extractors."""
    wordnet: str | None = None
    verbnet: str | None = None
    framenet: str | None = None
    cpa: str | None = None
    oxford: str | None = None
    reparse: bool = False
    """Parse XML corpora with spaCy even where they come with parses."""


@dataclass(frozen=True)
class Choice:
    """How a corpus becomes a balanced dataset for each preposition."""

    datasets: tuple[str, ...]
    categories: tuple[str, ...]
    seed: int = 0
    counts: str | None = None
    """A file of trigram counts for the baseline, instead of those of the training text."""


@dataclass(frozen=True)
class Inputs:
    """Which files to read, and how. Paths are absolute, so a study resumes from any folder."""

    train: tuple[str, ...] = ()
    evaluation: tuple[str, ...] = ()
    holdout: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    """Groupings; empty means all that the input has."""
    drop_labels: tuple[str, ...] = ()
    label: str | None = None
    """A table's label column, or a corpus's label column or MISC key."""
    sets: str | None = None
    """A file that maps set names to columns or patterns."""
    prefix_separator: str = "_"
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    """Columns whose values are categories, even if they look like numbers."""
    dataset_column: str | None = None
    fold_column: str | None = None
    extraction: Extraction = Extraction()
    choice: Choice | None = None


@dataclass(frozen=True)
class Method:
    """The settings that decide a study's results. `None` takes the input's own default."""

    strategy: str = "backward"
    learner: str = "svm"
    params: dict[str, Any] = field(default_factory=dict)
    C: float | None = None
    class_weight: str | None = None
    """`balanced` or `none`. By default, labels are weighted where the metric weighs them alike."""
    metric: str | None = None
    cv: int | None = None
    holdout_fraction: float | None = None
    seed: int = 0
    repeats: int = 1
    keep: tuple[str, ...] = ()
    """Pinned sets: in every fit, and never ranked."""
    min_instances: int = 10
    subsets: dict[str, list[str]] = field(default_factory=dict)
    """For the strategy `subsets`: each fit's name, and the sets that it uses."""


@dataclass(frozen=True)
class Request:
    """Everything needed to start a study, or to resume it."""

    inputs: Inputs
    method: Method = field(default_factory=Method)
    name: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        saved = json.loads(text)
        inputs = _tuples(saved["inputs"])
        inputs["extraction"] = Extraction(**_tuples(inputs["extraction"]))
        if inputs.get("choice"):
            inputs["choice"] = Choice(**_tuples(inputs["choice"]))
        return cls(Inputs(**inputs), Method(**_tuples(saved["method"])), saved["name"])


def _tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()}
