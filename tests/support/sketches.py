"""A file's documents, written as one word for each page.

A is filed under A, ? is open, ?A is proposed for A, and ! and !A are the same but held for a person. _ is blank, # an
old cover, - left out and = kept unprinted.
"""

from hypothesis import strategies as st

from awbflow.domain.decisions import Disposition, Document, Source
from awbflow.domain.dispositions import pages_of
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES, Reason
from awbflow.domain.ties import Tie, TieKind

_UNFILED = {"_": Disposition.BLANK, "#": Disposition.OLD_COVER, "-": Disposition.LEFT_OUT, "=": Disposition.NOT_PRINTED}
_REASONS = {"?": Reason.NOT_LISTED, "!": Reason.SEVERAL_NUMBERS}
WORDS = st.sampled_from(["A", "B", "?", "?A", "?C", "!", "!B", *_UNFILED])


def stack(words, **awbs):
    """`awbs` gives the number that each letter stands for."""
    return tuple(_document(page, word, awbs) for page, word in enumerate(words.split(), 1))


def _document(page, word, awbs):
    if word in _UNFILED:
        return Document((page,), _UNFILED[word])
    awb = awbs.get(letter := word.lstrip("?!"), letter) or None
    if word[0] in _REASONS:
        return Document(
            (page,), Disposition.OPEN, awb=awb, reason=_REASONS[word[0]] if awb or word == "!" else Reason.NO_TIE
        )
    return Document((page,), Disposition.FILED, awb=awb, tie=Tie(TieKind.OWN_NUMBER, page), method=Source.TEXT)


def sketch(documents, **awbs):
    letters = {awb: letter for letter, awb in awbs.items()}
    signs = {disposition: sign for sign, disposition in _UNFILED.items()} | {Disposition.FILED: ""}

    def word(one):
        sign = signs.get(one.disposition, "!" if one.reason in ONLY_A_PERSON_RELEASES else "?")
        return sign + letters.get(one.awb, one.awb or "")

    return " ".join(
        "+".join(sorted(word(one) for one in documents if page in one.pages)) for page in pages_of(documents)
    )


stacks = st.lists(WORDS, min_size=1, max_size=6).map(" ".join).map(stack)
