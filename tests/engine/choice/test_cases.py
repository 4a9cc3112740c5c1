from dataclasses import replace

import pytest
from treebanks import infinitive, parse, sentence_of, simple, write_treebank

from prepablate_engine.choice.cases import case_at, read_cases
from prepablate_engine.choice.entities import entity_types
from prepablate_engine.choice.mistakes import with_mistakes
from prepablate_engine.choice.sites import find_sites, site_at
from prepablate_engine.choice.text import COLUMN_KEY, read_text
from prepablate_engine.features.choice_sets import CATEGORIES, PAPER_CATEGORIES, SOURCES
from prepablate_engine.features.corpora.conllu import read_conllu
from prepablate_store.errors import InputError

UNIVERSAL = parse(
    "Cakes NNS 3 nsubj:pass",
    "were VBD 3 aux:pass",
    "eaten VBN 0 root",
    "by IN 5 case",
    "Anna NNP 3 obl:agent Entity=(1-person-new)",
)
STANFORD = parse(
    "Cakes NNS 3 nsubjpass",
    "were VBD 3 auxpass",
    "eaten VBN 0 ROOT",
    "by IN 3 agent",
    "Anna NNP 4 pobj NER=B-PERSON",
)


def test_prepositions_and_infinitives_count_but_no_particles_or_conjunctions(tmp_path):
    rows = [
        "gave VBD 0 root",
        "up RP 1 compound:prt",
        "after IN 4 mark",
        "trying VBG 1 advcl",
        "to TO 6 mark",
        "swim VB 4 xcomp",
        "because IN 8 mark",
        "sank VBD 1 advcl",
        "in IN 10 case",
        "May NNP 8 obl",
        "'s POS 10 case",
    ]
    sites = find_sites(sentence_of(parse(*rows), tmp_path))
    assert [(s.written, s.modified.form, s.complement.form, s.is_infinitive) for s in sites] == [
        ("after", "gave", "trying", False),
        ("to", "trying", "swim", True),
        ("in", "sank", "May", False),
    ]


def test_both_schemes_give_the_same_features_and_neither_names_the_agent(tmp_path, wordnet):
    universal, stanford = (
        case_at(site, wordnet)
        for text in (UNIVERSAL, STANFORD)
        for site in find_sites(sentence_of(text, tmp_path))
    )
    assert universal.features == stanford.features
    assert "agent" not in " ".join(universal.features_in(PAPER_CATEGORIES))
    assert {
        "gr:both:obl",
        "head:modified:VBN",
        "head:complement:NNP",
        "ne:complement:person",
        "wn:modified:verb.consumption",
        "window:before:2=VBD",
        "window:after:2=<none>",
        "lex:both:lemmas=eaten anna",
    } <= set(universal.features_in(CATEGORIES))
    names = [feature.split(":")[:2] for feature in universal.features.split("\x18")]
    assert {category for category, _ in names} == set(CATEGORIES)
    assert {source for _, source in names} == set(SOURCES)


def test_only_names_and_times_among_mentions_are_entities(tmp_path):
    rows = [
        "the DT 2 det Entity=(1-person-new",
        "mayor NN 0 root",
        "of IN 4 case",
        "Oslo NNP 2 nmod Entity=(2-place-new)1)",
        "today NN 2 obl Entity=(3-time-new)",
        "Zed NNP 2 dep",
    ]
    types = entity_types(sentence_of(parse(*rows), tmp_path))
    assert types == [None, None, None, "place", "time", None]


def test_no_feature_reveals_the_preposition(shared, wordnet):
    sentences = [
        s for path in sorted(shared.glob("data/gum/dev/*"))[::4] for s in read_conllu(path)
    ]
    sites = [site for sentence in sentences for site in find_sites(sentence)]
    for site in sites:
        own = site.preposition
        tag = "TO" if own.xpos == "IN" else "IN"
        # The columns hold the enhanced dependencies, of this token and of its complement.
        tokens = [replace(token, columns=()) for token in site.sentence.tokens]
        tokens[own.index] = replace(tokens[own.index], form="zz", lemma="zz", upos="X", xpos=tag)
        changed = site_at(replace(site.sentence, tokens=tokens, text=""), own.index)
        assert case_at(changed, wordnet).features == case_at(site, wordnet).features
    assert len(sites) > 500


def test_a_file_is_a_document_and_a_lone_one_is_cut_into_passages(tmp_path, wordnet):
    files = [tmp_path / "a.conllu", tmp_path / "b.conllu"]
    for file in files:
        file.write_text(infinitive() * 60)
    assert {case.document for case in read_cases(files, wordnet)} == {"a.conllu", "b.conllu"}
    assert len({case.document for case in read_cases(files[:1], wordnet)}) == 3
    marked = write_treebank(tmp_path / "c.conllu", documents=2)
    assert {case.document for case in read_cases([marked], wordnet)} == {"c0", "c1"}


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_every_token_of_a_text_knows_its_place(tmp_path, parser, start, newline):
    lines = [
        "A title",
        "The café\u2019s owner, who had lived there for many happy years, went to",
        "\t  Paris (in \u201cspring\u201d)   with a well-known friend.",
        "",
        "we met at noon",
    ]
    (path := tmp_path / "text.txt").write_bytes((start + newline.join(lines)).encode())
    sentences = list(read_text(path))
    assert [(each.tokens[0].form, each.tokens[-1].form) for each in sentences] == [
        ("A", "title"),
        ("The", "."),
        ("we", "noon"),
    ]
    for token in (token for each in sentences for token in each.tokens if token.form.isalpha()):
        assert lines[token.line - 1][int(token.misc_value(COLUMN_KEY)) - 1 :].startswith(token.form)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("café".encode("latin-1"), "UTF-8"),
        ("at home".encode("utf-16-le"), "UTF-8"),
        (infinitive().encode(), "line 2: this looks like a parse"),
    ],
)
def test_what_is_not_plain_text_is_refused(tmp_path, content, cause):
    (path := tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(read_text(path))


def test_a_mistake_in_a_parse_changes_only_the_word(tmp_path, wordnet):
    (path := tmp_path / "a.conllu").write_text(simple("relied", "ON", "plan") + infinitive())
    cases = read_cases([path], wordnet)
    assert with_mistakes(cases, {0: "at"}, wordnet) == [
        replace(cases[0], written="at", text="They relied [at] the plan."),
        cases[1],
    ]


def test_a_mistake_in_plain_text_is_made_before_parsing(tmp_path, wordnet, parser):
    cases = {}
    for word in "to", "of":
        (path := tmp_path / f"{word}.txt").write_text(f"They wanted {word} work.")
        cases[word] = read_cases([path], wordnet)
    [wrong] = with_mistakes(cases["to"], {0: "of"}, wordnet)
    assert wrong.text == "They wanted [of] work."
    assert wrong.features == cases["of"][0].features != cases["to"][0].features
