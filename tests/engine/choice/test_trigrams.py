from types import SimpleNamespace

import pytest

from prepablate_engine.choice.trigrams import TrigramBaseline, read_counts
from prepablate_store.errors import InputError


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [("sat", "the", "on"), ("sat", "her", "by"), ("lay", "a", "by"), ("lay", "ten", "of")],
)
def test_the_baseline_backs_off_from_both_neighbours_to_neither(before, after, expected):
    baseline = TrigramBaseline(
        [
            ("sat", "on", "the", 2),
            ("sat", "in", "the", 1),
            ("sat", "by", "a", 3),
            ("x", "of", "y", 9),
        ]
    )
    assert baseline.pick(SimpleNamespace(before=[before], after=[after])) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Sat on the 12\nsat down here 4\n, in 1990 3\n",
        "\ufeffsat on the\t12\r\n\r\n, in 1990\t3\r\n",
        'My counts\nleft,word,right,count\nsat,on,the,12\n,,,\n",",in,1990,3\n',
        "sat; on; the; 12\n,;in;1990;3",
    ],
)
def test_counts_are_read_however_they_were_saved(tmp_path, text):
    (path := tmp_path / "counts").write_text(text, encoding="utf-8")
    expected = [("sat", "on", "the", 12), (",", "in", "0000", 3)]
    assert list(read_counts(path, {"on", "in"})) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sat on the 1\nsat on 2\n", "line 2: expected three words"),
        ("a b c 1", "no line has"),
        ('sat,on,the,"1,200"\na,on,b,1', "line 1: expected"),
    ],
)
def test_other_counts_are_refused(tmp_path, text, cause):
    (path := tmp_path / "counts").write_text(text)
    with pytest.raises(InputError, match=cause):
        list(read_counts(path, {"on"}))
