"""What a user asks for: which inputs, read how, studied by which method.

Each `setting` is an option of `run`, a field of the launch form and a check of its value.
"""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from prepablate_engine.declaration import Group, conformed, setting
from prepablate_store.errors import UserError

DEFAULT_FOLDS = 5

# A declaration reads best as a short paragraph, which the formatter would put a word to a line.
# fmt: off

@dataclass(frozen=True)
class Extraction:
    """How sentences become features. Paths are absolute."""

    finders: tuple[str, ...] = setting(
        (), Group.SENTENCES, "Word finders", "Word finders to use, such as h,c,hr.",
        metavar="NAMES", commas=True, unset="all",
    )
    extractors: tuple[str, ...] = setting(
        (), Group.SENTENCES, "Extractors", "Extractors to use, such as w,l,ln.",
        metavar="NAMES", commas=True, unset="all",
    )
    rules: tuple[str, ...] = setting(
        (), Group.SENTENCES, "Your own rules", "A Python file that adds finders and extractors.",
        path="file",
    )
    embeddings: str | None = setting(
        None, Group.SENTENCES, "Language model",
        "Add the set lm: the preposition's vector from this model, which is a folder or a name "
        "on the Hugging Face hub, such as FacebookAI/roberta-base.",
        path="model",
    )
    wordnet: str | None = setting(
        None, Group.SENTENCES, "WordNet", "WordNet 3.0.",
        path="folder", unset="WNSEARCHDIR, Debian's or NLTK's",
    )
    verbnet: str | None = setting(
        None, Group.SENTENCES, "VerbNet", "VerbNet's XML files, for the extractor vn.",
        path="folder",
    )
    framenet: str | None = setting(
        None, Group.SENTENCES, "FrameNet", "A FrameNet release, for the extractor fn.",
        path="folder",
    )
    cpa: str | None = setting(
        None, Group.SENTENCES, "Verb patterns", "A table of verb patterns, for the extractor cpa.",
        path="file",
    )
    oxford: str | None = setting(
        None, Group.SENTENCES, "Noun hypernyms", "A table of noun hypernyms, for the extractor o.",
        path="file",
    )
    reparse: bool = setting(
        False, Group.SENTENCES, "Parse again",
        "Parse XML corpora with spaCy even if they have parses.",
    )


@dataclass(frozen=True)
class Choice:
    """How a corpus becomes a balanced dataset for each preposition."""

    datasets: tuple[str, ...]
    categories: tuple[str, ...]
    seed: int = 0
    counts: str | None = None
    """A file of trigram counts for the baseline, instead of those of the training text."""
    pretrained: str | None = None
    """A masked language model to score on the evaluation text too."""


@dataclass(frozen=True)
class Inputs:
    """Which files to read, and how. Paths are absolute, so a study resumes from any folder."""

    train: tuple[str, ...] = setting(
        (), Group.INPUT, "Data",
        "Files or folders: tables, feature files, corpora, svmlight or JSON Lines.",
        path="input",
    )
    evaluation: tuple[str, ...] = setting(
        (), Group.SCORING, "Evaluation data", "Instances that decide the removals.",
        path="input", unset="cross-validate",
    )
    holdout: tuple[str, ...] = setting(
        (), Group.SCORING, "Holdout",
        "Instances that are scored and decide nothing, or a share to set aside, such as 0.2.",
        path="input", metavar="PATH|FRACTION",
    )
    by: tuple[str, ...] = setting(
        (), Group.SETS, "Group features by",
        "For tables column, prefix or sets. For sentences wfr (word finders), fer (feature "
        "extractors) or combo (their pairs).",
        metavar="GROUPING", commas=True, unset="what suits the data",
    )
    label: str | None = setting(
        None, Group.INPUT, "Label to predict",
        "The column that holds what is to be predicted. For a treebank, a column or MISC key.",
        metavar="COLUMN",
    )
    task: str | None = setting(
        None, Group.INPUT, "Task", "Whether the label holds classes or a measurement.",
        choices=("classification", "regression"), unset="to suit the label, metric and learner",
    )
    weight_column: str | None = setting(
        None, Group.ROWS_AND_COLUMNS, "Weigh rows by",
        "The column that says how much each row counts, in fits and in scores.",
        metavar="COLUMN",
    )
    sets: str | None = setting(
        None, Group.SETS, "File of sets",
        "A TOML file that maps set names to columns or patterns, such as h:* for sentences.",
        path="input", metavar="FILE",
    )
    prefix_separator: str = setting(
        "_", Group.SETS, "Prefix ends at", "Where grouping by prefix cuts a column's name.",
    )
    ignore: tuple[str, ...] = setting(
        (), Group.ROWS_AND_COLUMNS, "Columns to ignore",
        "Leave out this column, or those that match.",
        metavar="COLUMN",
    )
    categorical: tuple[str, ...] = setting(
        (), Group.ROWS_AND_COLUMNS, "Category columns", "Read this column's numbers as categories.",
        metavar="COLUMN",
    )
    text: tuple[str, ...] = setting(
        (), Group.ROWS_AND_COLUMNS, "Text columns", "Read this column as free text, word by word.",
        metavar="COLUMN",
    )
    drop_labels: tuple[str, ...] = setting(
        (), Group.ROWS_AND_COLUMNS, "Labels to drop", "Leave out instances with this label.",
        metavar="LABEL",
    )
    dataset_column: str | None = setting(
        None, Group.ROWS_AND_COLUMNS, "One dataset per",
        "Split a table into datasets by this column.",
        metavar="COLUMN",
    )
    fold_column: str | None = setting(
        None, Group.SCORING, "Keep together by",
        "Keep rows that share this column's value in one fold.",
        metavar="COLUMN",
    )
    folds_from: str | None = setting(
        None, Group.SCORING, "Own folds from",
        "A column that names each row's fold. Rows marked -1 or train are never scored.",
        metavar="COLUMN",
    )
    time_column: str | None = setting(
        None, Group.SCORING, "Time order by",
        "A column of dates or numbers. Folds train on the past, and a holdout is the last rows.",
        metavar="COLUMN",
    )
    prepositions: str | None = setting(
        None, Group.SENTENCES, "Prepositions",
        "A classifier for each (apart), or one for all, with the preposition as a set (together).",
        choices=("apart", "together"), unset="apart; together for supersenses",
    )
    extraction: Extraction = Extraction()
    choice: Choice | None = None


@dataclass(frozen=True)
class Method:
    """The settings that decide a study's results. `None` takes the input's own default."""

    strategy: str = setting(
        "backward", Group.SETS, "Search",
        "Remove sets (backward), add them (forward), leave each out once (loo), remove them and "
        "let some back (floating), try all subsets (exhaustive), or share the credit (shapley).",
        choices="prepablate_engine.search:RANKING_STRATEGIES", unlisted=("rfe", "subsets"),
    )
    stop_at: int | None = setting(
        None, Group.SETS, "Stop at this size",
        "End the search at subsets of this many sets. Forward and exhaustive go up to it.",
        bounds=(1, 2000), unset="go through all sizes",
    )
    learner: str = setting(
        "svm", Group.LEARNER, "Learner",
        "A short name, or the import path of a scikit-learn classifier or regressor.",
        metavar="NAME", unset="svm; for a regression ridge",
    )
    params: dict[str, Any] = setting(  # noqa: RUF009
        {}, Group.LEARNER, "Parameters", "A parameter of the learner.",
        metavar="NAME=VALUE",
    )
    C: float | Literal["auto"] | None = setting(
        None, Group.LEARNER, "Cost of errors",
        "The SVM's cost of errors, or auto to choose it on the training instances.",
        metavar="NUMBER|auto",
        unset="0.01; for tables 1",
    )
    class_weight: str | None = setting(
        None, Group.LEARNER, "Class weights",
        "Whether a rare label weighs as much in a fit as a common one.",
        choices=("balanced", "none"), unset="to suit the metric",
    )
    metric: str | None = setting(
        None, Group.SCORING, "Metric", "How a fit is scored: any scorer's name in scikit-learn.",
        metavar="NAME", choices="prepablate_engine.metrics:METRICS", unlisted="any",
        unset="accuracy; for tables balanced_accuracy or r2",
    )
    positive: str | None = setting(
        None, Group.SCORING, "Positive label", "The label that f1, precision and the like are of.",
        metavar="LABEL", unset="1, true or yes; else the rarer",
    )
    cv: int | None = setting(
        None, Group.SCORING, "Folds", "Folds of cross-validation, if there is no evaluation data.",
        metavar="K", bounds=(2, 1000), unset="5",
    )
    fold_kind: Literal["time", "given"] | None = None
    """Filled in by planning, if the folds are not drawn at random."""
    holdout_fraction: float | None = None
    """What `holdout` gives, if it is a share and not a file."""
    repeats: int = setting(
        1, Group.SCORING, "Repeats", "Cross-validate this many times, with reshuffled folds.",
        bounds=(1, 1000),
    )
    seed: int = setting(
        0, Group.SCORING, "Random seed", "For folds, the holdout and learners.",
        bounds=(0, 2**31),
    )
    keep: tuple[str, ...] = setting(
        (), Group.SETS, "Sets to keep", "Pin a set: it is in every fit and has no rank.",
        metavar="SET",
    )
    min_instances: int = setting(
        10, Group.ROWS_AND_COLUMNS, "Smallest dataset",
        "Skip datasets with fewer training instances.",
    )
    subsets: dict[str, list[str]] = field(default_factory=dict)
    """For the strategy `subsets`: each fit's name, and the sets that it uses."""

    @property
    def folds_in_words(self) -> str:
        if self.fold_kind == "given":
            return "the given folds"
        if self.fold_kind == "time":
            return f"{self.cv} folds in time order"
        return f"{self.cv}-fold cross-validation"


@dataclass(frozen=True)
class Request:
    """Everything needed to start a study, or to resume it."""

    inputs: Inputs
    method: Method = field(default_factory=Method)
    name: str | None = setting(
        None, Group.RUNNING, "Study name", "The study's name.",
        metavar="STUDY", unset="after the input",
    )
    quick: bool = setting(
        False, Group.RUNNING, "Ranking only",
        "Stop after the ranking, with no verdicts or expected score. Running again adds them.",
    )
    series: str | None = None
    """The name of the studies that are launched and reported together, if this is one of them."""
    part: str | None = None
    """Which of its series' studies it is."""

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """A setting that the text lacks, being from an earlier version, takes its default."""
        try:
            return conformed(cls, json.loads(text))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise UserError(f"A study's stored settings cannot be read ({error}).") from None
