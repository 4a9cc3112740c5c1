"""Every setting works for a kind of input, or is refused."""

import subprocess
import sys

import pytest

from prepablate_engine.features.corpora.table import read_sentence_table
from prepablate_engine.planning.reading import input_kind
from prepablate_engine.settings import Extraction, Inputs
from prepablate_store.errors import InputError, SettingError
from table_helpers import read_all, write

SENTENCES = "sentence,sense,author\nSit [on] it.,place,Ann\nCome [on] Monday.,time,Bo\n"


@pytest.mark.parametrize(
    ("name", "settings", "refused"),
    [
        ("t.feats", {"extraction": Extraction(finders=("h",))}, "finders"),
        ("t.feats", {"extraction": Extraction(verbnet="/verbnet")}, "verbnet"),
        ("t.feats", {"fold_column": "author"}, "fold_column"),
        ("t.xml", {"label": "sense"}, "label"),
        ("t.conllu", {"ignore": ("author",)}, "ignore"),
        ("t.csv", {"dataset_column": "author"}, "dataset_column"),
        ("t.jsonl", {"extraction": Extraction(reparse=True)}, "reparse"),
        ("t.svm", {"categorical": ("1",)}, "categorical"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tmp_path, name, settings, refused):
    with pytest.raises(SettingError, match=r"it is for .*, and this is") as error:
        read_all(tmp_path / name, SENTENCES, **settings)
    assert error.value.setting == refused


def test_a_column_groups_sentences(tmp_path):
    write(path := tmp_path / "t.csv", SENTENCES)
    assert input_kind(Inputs((str(path),))).takes("fold_column")
    assert [row.document for row in read_sentence_table(path, None, "Author")] == ["Ann", "Bo"]
    with pytest.raises(InputError, match="'writer'"):
        list(read_sentence_table(path, None, "writer"))


def test_asking_for_the_kind_loads_no_numerical_library(tmp_path):
    code = f"""
import sys
from prepablate_engine.planning.reading import Inputs, input_kind
print(input_kind(Inputs(({write(tmp_path / "t.csv", SENTENCES)!r},))).name)
print(sorted({{"polars", "numpy"}} & set(sys.modules)))"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines() == ["a table of sentences", "[]"]
