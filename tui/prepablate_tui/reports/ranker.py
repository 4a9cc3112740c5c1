"""What `choice train` says of its model."""

from collections.abc import Mapping
from dataclasses import asdict

from prepablate_engine.choice.assessment import Assessment
from prepablate_engine.choice.ranker import Ranker
from prepablate_engine.features.corpora.sentence import Scheme
from prepablate_tui.reports.model import COUNT, SHARE, Kind, Report, ReportColumn, Section

TEXT = ReportColumn("text", "Text")
RANKING = [
    TEXT,
    ReportColumn("cases", "Cases", COUNT),
    ReportColumn("first", "First", SHARE),
    ReportColumn("first_without_infinitives", "Without infinitives", SHARE),
    ReportColumn("top_three", "In the top three", SHARE),
    ReportColumn("confidence", "Mean confidence", SHARE),
    ReportColumn("trigram", "Trigram baseline", SHARE),
]
FLAGS = [
    TEXT,
    ReportColumn("precision", "Precision", SHARE),
    ReportColumn("recall", "Recall", SHARE),
    ReportColumn("false_alarms", "False alarms", Kind("{:.2%}".format)),
]


def ranker_report(ranker: Ranker, assessments: Mapping[str, Assessment]) -> Report:
    rows = [{"text": text} | asdict(assessment) for text, assessment in assessments.items()]
    parsed, plain = (ranker.thresholds[scheme] for scheme in (Scheme.UNIVERSAL, Scheme.STANFORD))
    notes = [
        f"A preposition is flagged below a probability of {parsed:.2g} in Universal Dependencies, "
        f"and of {plain:.2g} in plain text. Precision is with one preposition in ten made wrong. "
        "False alarms are the share of the writers' own that are flagged."
    ]
    if not (parsed and plain):
        notes.append(
            "A threshold of 0 flags nothing: the corpus is too small to show that flags would be "
            "right. Train on more text, or give `choice check` a --threshold."
        )
    sections = [
        Section("ranking", "Where the writer's preposition ranks", RANKING, rows),
        Section("flags", "Flags", FLAGS, rows, notes).without_empty_columns(),
    ]
    return Report(f"A model of {', '.join(ranker.prepositions)}", sections=sections)
