"""A made-up treebank in which the verb decides the preposition, and what tests do with it."""

import random

from prepablate_engine.features.corpora.conllu import read_conllu

VERBS = {
    "on": ["depended", "relied", "insisted"],
    "with": ["agreed", "coped", "sympathised"],
    "of": ["approved", "despaired", "disposed"],
    "to": ["listened", "referred", "objected"],
    "in": ["believed", "delighted", "invested"],
}
NOUNS = ["plan", "doctor", "river", "idea", "school", "weather", "machine", "story"]


def parse(*rows, identifier="s"):
    """Rows of `form tag head relation`, and perhaps MISC, as CoNLL-U."""
    lines = [f"# sent_id = {identifier}"]
    for number, row in enumerate(rows, 1):
        form, tag, head, relation, misc = [*row.split(), "_"][:5]
        lines.append(
            "\t".join(
                map(str, [number, form, form.lower(), "_", tag, "_", head, relation, "_", misc])
            )
        )
    return "\n".join(lines) + "\n\n"


def simple(verb, preposition, noun, identifier="s", subject="They"):
    return parse(
        f"{subject} PRP 2 nsubj",
        f"{verb} VBD 0 root",
        f"{preposition} IN 5 case",
        "the DT 5 det",
        f"{noun} NN 2 obl SpaceAfter=No",
        ". . 2 punct",
        identifier=identifier,
    )


def infinitive(identifier="s"):
    rows = ["We PRP 2 nsubj", "wanted VBD 0 root", "to TO 4 mark", "leave VB 2 xcomp"]
    return parse(*rows, identifier=identifier)


def write_treebank(path, documents=8, sentences=40, noise=0.0, subject="They"):
    draw, blocks = random.Random(path.name), []
    for document in (f"{path.stem}{number}" for number in range(documents)):
        blocks += [f"# newdoc id = {document}\n", infinitive(f"{document}-0")]
        for number in range(1, sentences):
            preposition = draw.choice(list(VERBS))
            verb = draw.choice(VERBS[preposition])
            if draw.random() < noise:
                preposition = draw.choice(list(VERBS))
            identifier = f"{document}-{number}"
            blocks.append(simple(verb, preposition, draw.choice(NOUNS), identifier, subject))
    path.write_text("".join(blocks))
    return path


def sentence_of(text, folder):
    (path := folder / "sentence.conllu").write_text(text)
    [sentence] = read_conllu(path)
    return sentence
