"""Tells whether the words around a number give it as this shipment's.

Only a field, or a sentence of words that are known to be plain, does. Any other word might mean "replaces".
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from awbflow.domain.decisions import Caption
from awbflow.domain.reading import SPOTTER, TEXT, Line
from awbflow_match.extract import sentence_words as known
from awbflow_match.extract.phrases import PageText, Phrases, capitals, fold
from awbflow_match.extract.sentence_words import Cue
from awbflow_match.extract.vocabulary import NUMBER_WORDS, TERMS, Term

CONTEXT = 200
"""Characters to either side that are looked at."""

_NUMBER = "\ufffc"
"""Stands for another number in the same sentence."""
_LONG_NUMBER = re.compile(r"1Z(?: ?[A-Z0-9]){16}|\d(?:[ -]?\d){9,}")
_AND = r" ?(?:[,/&+]|,? ?(?:AND|UND|ET|EN|Y|E|I|VE|OCH|OG|JA|OR)) ?"
_LIST_BEFORE, _LIST_AFTER = re.compile(f"(?:{_NUMBER}{_AND})+$"), re.compile(f"^(?:{_AND}{_NUMBER})+")
_STOP = re.compile(
    rf"(?:(?<=[^\W\d]{{4}})(?<!\bPREV)(?<!\bORIG)|(?<=[\d){_NUMBER}])(?<!\b\d)(?<!\b\d\d)|^)\.(?: |$)|[!?;|•。]"
)
_WORD = re.compile(r"(?<![\w*])[^\W\d_]+(?:\*[^\W\d_]+)*(?!\w|[-/]\d)|\*{4}")
_EAST_ASIAN = re.compile("[\u2e80-\ud7ff]+")
_MARKED = re.compile(r"[:#][ .:#]*(?:FEDEX|DHL|UPS)?[ (]*$")
_CAPTION_START = re.compile(r".*(?:[:\d/(]| - )", re.DOTALL)
_NEXT_FIELD = re.compile(r"(?:[^\W\d]+[ ./]*){1,3}[:#].*")
_LIKE_A_CELL = re.compile(r"(?:\W+(?:[A-Z][a-z]+|[A-Z]{2})){1,2}\)?| [-/] [\d(].*")
"""A place, a country or a figure after a number is the next cell of its row, and makes no sentence."""
_NEW_CLAUSE = re.compile(r",|\b(?:AND|UND|ET)\b")
_LONGEST_CAPTION, _LONGEST_WITH_MARK, _MOST_IN_A_TITLE = 2, 3, 3
"""In words that we do not know."""
_MAY_BE_MISREAD, _SHORTEST_STEM, _LONGEST_ENDING = 5, 7, 4
"""In letters."""


def _key(word: str) -> str:
    return fold(word).replace("L", "I")


def _keys(words: Sequence[str]) -> frozenset[str]:
    return frozenset(_key(word) for phrase in words for word in (phrase, *phrase.split()))


_CUES = Phrases(known.CUES)
_SPELT_RIGHT = frozenset(fold(phrase) for some in known.CUES.values() for phrase in some)
_CAPTIONS = [phrase for term, some in TERMS.items() if term not in (Term.CONTRARY, Term.DOCUMENT) for phrase in some]
_WAYBILL, _ATTACHED, _FOR, _GREETING, _PAPER = map(
    _keys, (known.WAYBILL_WORDS, known.ATTACHED_WORDS, known.FOR_WORDS, known.GREETING_WORDS, known.PAPER_WORDS)
)
_CARRIERS = _keys(("FedEx", "DHL", "UPS"))
_PLAIN = _keys((*known.PLAIN_WORDS, *_CAPTIONS, *NUMBER_WORDS)) | _WAYBILL | _ATTACHED | _FOR | _GREETING | _PAPER
_LONG_PLAIN = sorted(word for word in _PLAIN if len(word) >= _MAY_BE_MISREAD)
_STEMS = frozenset(word[:-1] for word in _PLAIN if len(word) > _SHORTEST_STEM)
_PLAIN_EAST_ASIAN = re.compile(
    "|".join(sorted(filter(_EAST_ASIAN.match, (*known.PLAIN_EAST_ASIAN, *_CAPTIONS)), key=len, reverse=True))
)


def whose_number(line: Line, start: int, end: int, *, is_mail: bool = False) -> Caption | None:
    """OTHER_SHIPMENT or SENTENCE for the number at this place, or None if it is given as this shipment's."""
    before, after = line.text[max(0, start - CONTEXT) : start], line.text[end : end + CONTEXT]
    return whose_between(before, after, is_exact=line.reader == TEXT, is_mail=is_mail)


@lru_cache(maxsize=256)
def whose_between(
    before: str, after: str, *, is_exact: bool, is_mail: bool = False, caption: str = ""
) -> Caption | None:
    """The same, for the text to either side of it. `caption` is one that was found there, such as a site's own."""
    *earlier, lead = _STOP.split(_LIST_BEFORE.sub("", _LONG_NUMBER.sub(_NUMBER, capitals(before))))
    tail, *later = _STOP.split(_LIST_AFTER.sub("", _LONG_NUMBER.sub(_NUMBER, capitals(after))))
    lead, (tail, has_number_after, _) = lead.rpartition(_NUMBER)[2], tail.partition(_NUMBER)
    caption = capitals(caption).strip(" .:#")
    cues, lead = _cues_in(lead, is_exact, but_for=caption)
    cues_after, tail = _cues_in(tail, is_exact, until=Cue.BEFORE if has_number_after else None)
    if cues & {Cue.BEFORE, Cue.EITHER} or cues_after & {Cue.AFTER, Cue.EITHER} or (Cue.NEXT in cues and not is_mail):
        return Caption.OTHER_SHIPMENT
    tail = "" if _LIKE_A_CELL.fullmatch(after) else tail
    lead = lead.replace(caption, " AWB ") if caption else lead
    words = _words(lead)
    if cues - {Cue.NEXT} or (cues and not (_ATTACHED | _PAPER).intersection(words) and lead.isascii()):
        return Caption.SENTENCE
    if mark := _MARKED.search(lead):
        return None if _is_field(lead[: mark.start()], tail, is_exact) else Caption.SENTENCE
    is_explained = earlier and _NUMBER not in earlier[-1] and _cues_in(earlier[-1], is_exact)[0] - {Cue.DOUBT, Cue.NEXT}
    is_plain = _is_plain(lead, tail, is_exact) or _is_caption(lead, tail, is_exact, has_full_stop=bool(later))
    return None if is_plain and not (is_explained or cues_after - {Cue.NEXT}) else Caption.SENTENCE


def speaks_of_another(text: str, *, is_exact: bool) -> bool:
    """Whether these words give what comes after them as another shipment's, as "replaces" does."""
    return bool(_cues_in(_STOP.split(capitals(text[-CONTEXT:]))[-1], is_exact)[0] & {Cue.BEFORE, Cue.EITHER})


def has_cue(text: str) -> bool:
    """Whether any of these typed words could make a number another shipment's."""
    return bool(_cues_in(capitals(text), True)[0])


def _cues_in(text: str, is_exact: bool, but_for: str = "", until: Cue | None = None) -> tuple[set[Cue], str]:
    """The cues in some text, and the text without them. It ends at any cue of the kind `until`."""
    cues: set[Cue] = set()
    if not any(map(str.isalpha, text)):
        return cues, text
    for _, start, end, cue in _CUES.find(PageText([Line(text, (0, 0, 1, 1), TEXT if is_exact else SPOTTER)])):
        if fold(text[start:end]) not in _SPELT_RIGHT and _PLAIN.issuperset(_words(text[start:end])):
            continue  # "shipment" is no misreading of "reshipment"
        if cue is until:
            return cues, text[:start]
        if text[start:end] not in but_for:
            cues.add(cue)
            end += len(re.split("[^A-Z]", text[end:], maxsplit=1)[0])
            text = text[:start] + " " * (end - start) + text[end:]
    return cues - {Cue.HARMLESS}, text


def _is_field(lead: str, tail: str, is_exact: bool) -> bool:
    """Whether words and a colon are a short caption, or a plain sentence, with no other sentence after the number."""
    words = _words(_CAPTION_START.sub("", lead, 1))
    longest = _LONGEST_CAPTION if _WAYBILL.intersection(words) else _LONGEST_WITH_MARK
    unknown = _unknown(words, is_exact)
    is_short = not unknown or (len(unknown) <= longest and len(words) <= longest + 2)
    is_short = is_short and not _is_qualified(lead, is_exact)
    rest = re.split(r"\d", _NEXT_FIELD.sub("", tail))[0]
    return (is_short or _is_plain(lead, "", is_exact)) and len(_unknown(_words(rest), is_exact)) <= _LONGEST_CAPTION


def _is_qualified(lead: str, is_exact: bool) -> bool:
    """Whether a line's first caption has an unknown word just before "AWB". It may be any language's "original"."""
    if re.search(r"[:\d]", lead):  # the word may end another field's value
        return False
    words = _words(_CAPTION_START.sub("", lead, 1))
    before = [word for word, then in pairwise(words) if then in _WAYBILL - _CARRIERS and "NUM" not in word]
    unknown = _unknown(words, is_exact)
    return any(word in unknown and len(word) >= _MAY_BE_MISREAD - is_exact for word in before)


def _is_caption(lead: str, tail: str, is_exact: bool, *, has_full_stop: bool) -> bool:
    """Whether a few words with no colon are a caption. A word just before "AWB" is as likely a verb."""
    *translations, own = (_words(part) for part in lead.split("/"))
    if has_full_stop or _unknown(_words(_NEXT_FIELD.sub("", tail)), is_exact):
        return False
    is_short = all(len(words) <= _LONGEST_WITH_MARK for words in translations)
    unknown = _unknown(own, is_exact)
    has_verb = unknown and own[0] not in _WAYBILL and _WAYBILL.intersection(own)
    return is_short and not has_verb and (not unknown or len(own) <= _LONGEST_CAPTION + 1 > len(unknown))


def _is_plain(lead: str, tail: str, is_exact: bool) -> bool:
    greeting, comma, rest = lead.partition(",")
    words = _words(rest if comma and _GREETING.intersection(_words(greeting)[:1]) else lead)
    # Once a statement has been made, a further clause does not take it back.
    after = _words(_NEXT_FIELD.sub("", _NEW_CLAUSE.split(tail)[0] if len(words) > _LONGEST_WITH_MARK else tail))
    if _unknown(after, is_exact):
        return False
    if not (unknown := _unknown(words, is_exact)):
        return True
    # In "attached is the X for AWB N", X may be any paper.
    last = max(at for at, word in enumerate(words) if word in unknown)
    is_attached = _ATTACHED.intersection(words + after) and _FOR.intersection(words[last + 1 : last + 3])
    return bool(is_attached) and len(unknown) <= _MOST_IN_A_TITLE


def _words(text: str) -> list[str]:
    """Their keys, less codes. Every two East Asian characters that are not plain count as a word."""
    if not text.isascii():
        text = _EAST_ASIAN.sub(lambda found: " **** " * ((len(found[0]) + 1) // 2), _PLAIN_EAST_ASIAN.sub(" ", text))
    return [_key(word) for word in _WORD.findall(text)]


def _unknown(words: Sequence[str], is_exact: bool) -> list[str]:
    unknown = [word for word in words if word not in _PLAIN and len(word) != 1 and not _is_derived(word)]
    if is_exact or not unknown:
        return unknown
    broken = {word for pair in pairwise(words) if all(pair) and "".join(pair) in _PLAIN for word in pair}
    return [word for word in unknown if word not in broken and not _is_misread(word)]


@lru_cache(maxsize=1024)
def _is_derived(word: str) -> bool:
    """Whether it is a long plain word with another ending, or a compound."""
    return any(word[: len(word) - ending] in _STEMS for ending in range(_LONGEST_ENDING + 1)) or _is_compound(word)


def _is_compound(word: str, parts: int = 3) -> bool:
    """Whether it is plain words run together, as in German or where OCR lost a space."""
    cuts = range(2, len(word) - 1) if parts > 1 and len(word) > _MAY_BE_MISREAD else ()
    return any(
        word[:cut] in _PLAIN
        and (word[cut:] in _PLAIN or _is_compound(word[cut:], parts - 1))
        and (max(cut, len(word) - cut) >= _MAY_BE_MISREAD or word[cut:] in _WAYBILL)
        for cut in cuts
    )


@lru_cache(maxsize=1024)
def _is_misread(word: str) -> bool:
    slips = (len(word) >= _MAY_BE_MISREAD) + (len(word) >= 2 * _MAY_BE_MISREAD)
    return bool(slips and process.extractOne(word, _LONG_PLAIN, scorer=Levenshtein.distance, score_cutoff=slips))
