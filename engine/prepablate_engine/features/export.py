"""From corpus files to feature files, a file at a time on each core."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from prepablate_engine.children import map_in_children
from prepablate_engine.features.corpora.reading import CorpusReader
from prepablate_engine.features.embeddings.files import write_vectors
from prepablate_engine.features.embeddings.hub import find_model
from prepablate_engine.features.featurizer import Featurizer
from prepablate_engine.features.writer import FeatureRow, FeatureWriter, dataset_name, feature_files
from prepablate_engine.files.limits import MIB
from prepablate_engine.settings import Extraction
from prepablate_store.errors import UserError

# Each worker reads WordNet for itself, which a smaller share of parsed text does not repay.
_BYTES_PER_WORKER = MIB


@dataclass
class ExportSummary:
    written: Counter[str] = field(default_factory=Counter)
    """Instances by dataset."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Instances by reason."""
    without_features: int = 0
    """Instances that were written, though the rules found nothing in them."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _CorpusTask:
    corpus: Path
    folder: Path
    reader: CorpusReader
    extraction: Extraction
    compress: bool

    def run(self, featurizer: Featurizer) -> ExportSummary:
        self.folder.mkdir()
        writer, summary = FeatureWriter(self.folder, compress=self.compress), ExportSummary()
        for instance in self.reader.instances(self.corpus):
            if not instance.senses:
                summary.left_out["no sense"] += 1
            elif not instance.words:
                summary.left_out["no preposition marked"] += 1
            else:
                name, features = dataset_name(instance.preposition), featurizer.features(instance)
                writer.add(name, FeatureRow.of(instance, features.joined()))
                summary.without_features += not features
                summary.written[name] += 1
        writer.flush()
        return summary


def export_features(
    corpora: Sequence[Path],
    out: Path,
    extraction: Extraction,
    *,
    label: str | None = None,
    jobs: int = 1,
    compress: bool = False,
    force: bool = False,
    on_file_done: Callable[[], None] = lambda: None,
) -> ExportSummary:
    """Write one feature file per preposition: all of them or, after an error, none."""
    featurizer, reader = Featurizer(extraction), CorpusReader(label, extraction.reparse)
    total = ExportSummary(notes=featurizer.notes() + reader.notes(corpora))
    if model := extraction.embeddings:
        find_model(model, "embeddings")
    with feature_files(out, corpora, compress=compress, force=force) as writer:
        tasks = [
            _CorpusTask(corpus, writer.folder / str(number), reader, extraction, compress)
            for number, corpus in enumerate(corpora)
        ]
        with closing(_run(tasks, featurizer, jobs)) as summaries:
            for task, summary in zip(tasks, summaries, strict=True):
                writer.absorb(task.folder)
                total.written += summary.written
                total.left_out += summary.left_out
                total.without_features += summary.without_features
                on_file_done()
        if not total.written and set(total.left_out) <= {"no sense"}:
            raise reader.no_labels(corpora[0])
        if total.without_features == total.written.total():
            raise UserError("The selected rules give no instance any feature.")
        if model:
            write_vectors(writer.folder, model)
    return total


def _run(
    tasks: list[_CorpusTask], featurizer: Featurizer, jobs: int
) -> Generator[ExportSummary, None, None]:
    workers = min(jobs, len(tasks))
    if not any(task.reader.needs_parser(task.corpus) for task in tasks):
        size = sum(task.corpus.stat().st_size for task in tasks)
        workers = min(workers, size // _BYTES_PER_WORKER)
    if workers <= 1:
        return (task.run(featurizer) for task in tasks)
    return map_in_children(_run_in_worker, tasks, workers)


_featurizer_of_worker = cache(Featurizer)


def _run_in_worker(task: _CorpusTask) -> ExportSummary:
    return task.run(_featurizer_of_worker(task.extraction))
