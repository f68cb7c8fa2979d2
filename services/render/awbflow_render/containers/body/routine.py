"""Judges whether a sender's words are routine: only a greeting, a pointer to the attachments and a signature.

Each part must be recognised as one of those. Whatever is not, in any language, counts as saying more.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby

from awbflow.domain.mail_wording import SIGN_OFFS
from awbflow.domain.next_shipment import NEXT_SHIPMENT
from awbflow_render.containers.body import routine_words as words

_LONGEST_LINE, _MOST_LINES, _MOST_IN_A_SIGNATURE, _MOST_IN_A_NAME, _LONGEST_UNCASED = 3000, 150, 25, 4, 24
_LONGEST_SIGNING = 200


def _folded(text: str) -> str:
    """In lower case, and without the accents that many leave off."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("\u2019", "'")))
    return unicodedata.normalize("NFC", plain).lower()


def _pattern(source: str) -> re.Pattern[str]:
    """Its escapes are folded too, so it may have none in capitals."""
    return re.compile(_folded(source))


def _set(*spaced: str) -> set[str]:
    return set(_folded(" ".join(spaced)).split())


_POINTERS = [(_set(one.attached), _set(one.papers, words.TRADE_TERMS), _set(one.others)) for one in words.POINTERS]
_UNSPACED = [(_pattern(one.attached), _pattern("|".join(one))) for one in words.UNSPACED_POINTERS]
_TERMS, _ADDRESSEES, _IN_SIGNATURES = _set(words.TRADE_TERMS), _set(words.ADDRESSEES), _set(words.IN_SIGNATURES)
_PAPERS = {word for _, papers, _ in _POINTERS for word in papers}
_ASKED_FOR = _set(words.ASKED_FOR)
_GREETING, _UNSPACED_GREETING = _pattern(rf"(?:{words.GREETINGS})\b"), _pattern(words.UNSPACED_GREETINGS)
_FAREWELL = "|".join((*SIGN_OFFS, words.THANKS))
_CLOSING = _pattern(rf"(?:{_FAREWELL})(?:[ ,.!/&|]+(?:and |und |et |y )?(?:{_FAREWELL})){{0,3}}(?!\w)[ ,.!]*")
_COURTESY = _pattern(f"(?:{words.COURTESIES}|{words.FOOTERS}|{_FAREWELL}|{words.UNSPACED_GREETINGS})")
_FOOTER = _pattern(rf"(?:{words.FOOTERS}|{words.SCANNERS})[.!]?(?: ?<[^ ]+>)?|[-_=*~. ]+")
_DISCLAIMS, _IN_DISCLAIMERS = _pattern(words.DISCLAIMS), _pattern(f"{words.DISCLAIMS}|{words.IN_DISCLAIMERS}")
_WARNING, _REQUEST = _pattern(words.WARNINGS), _pattern(words.REQUESTS)
_INSTRUCTION, _QUESTION = _pattern(words.INSTRUCTIONS), _pattern(words.QUESTIONS)
_REMARK = _pattern(f"{words.INSTRUCTIONS}|{words.OF_A_SHIPMENT}")
_CONTACT, _STREET = _pattern(words.CONTACTS), _pattern(words.STREETS)
_AMOUNT = re.compile(
    r"[$€£¥] ?\d|\d ?[$€£¥%°]|\b(?:usd|eur|gbp|cad|chf|cny|rmb|jpy|aud) ?\d|\d ?(?:usd|eur|kgs?|lbs?|pcs|ctns?)\b"
)
_OF_GOODS = re.compile(r"\b(?:awb|invoice|goods|value|weight|prices?|pages?|parcel|consignee|declare|p\.? ?s)\b")
_DATE = re.compile(r"(?<=dated )\d\d?\.\d\d?\.\d{2,4}\b")
_REFERENCE = re.compile(r"(?:\b(?:n[or°]|num)\b[.:]? ?|n°|# ?)?(?<![a-z])[a-z]{0,6}[-/]?\d[a-z\d/-]*(?:\.pdf)?")
_DECIMAL = re.compile(r"\d[.,]\d")
_SENTENCE_END = re.compile(r"(?<!\bno)(?<!\bnr)(?<!\bref)(?<!\b\w)[.!;](?: |$)|[。!]")
_FIELD = re.compile(r"(?!add|adres|office|web)[^\W\d][\w ]{2,30}: ?\w")
_COMPANY = re.compile(r"\b(?:ltd|limited|inc|llc|corp\w*|co|gmbh|ag|kg|s\.?a\.?[sr]?l?|s\.?r\.?l|b\.?v|a/s|ab|oy)\b")
_LINK = re.compile(r"\S*(?:@|https?:|www\.)\S*")


def is_routine(lines: Sequence[str], sender: str) -> bool:
    if sum(map(bool, lines)) > _MOST_LINES or any(len(line) > _LONGEST_LINE for line in lines):
        return False
    lines = _without_small_print(lines)
    start = signature_start(lines, sender)
    signature = [line for line in lines[start:] if line]
    is_signed_plainly = len(signature) <= _MOST_IN_A_SIGNATURE and all(map(_is_of_a_signature, signature))
    if any(_is_shouted(one, sender) for one in list(_paragraphs(lines[start:]))[1:]):
        return False
    return is_signed_plainly and all(map(_is_routine_sentence, _sentences(_without_greetings(lines[:start]))))


def signature_start(lines: Sequence[str], sender: str) -> int:
    """The line of the sign-off, or else of the sender's name. Past the end if there is neither."""
    names = _set(re.sub(r"<.*|[\"',]", " ", sender))
    starts = (line[:_LONGEST_SIGNING] for line in lines[: 2 * _MOST_LINES])
    written = [(at, line, _folded(line)) for at, line in enumerate(starts) if line]
    for place, (at, line, folded) in enumerate(written):
        ahead = [one for _, _, one in written[place + 1 : place + 7]]
        if (closing := _CLOSING.match(folded)) and _is_name(line[closing.end() :]):
            after = written[place + 1][1] if ahead else ""
            if folded == "--" or _is_of_a_signature(after):  # "Thanks" may also open a mail
                return at
        elif _is_name(line) and not _GREETING.match(folded) and not _is_routine_sentence(folded):
            is_senders, *are_senders = (_is_among(one, names) for one in (folded, *ahead))
            may_be_anothers = place and " " in line and not any(are_senders)
            if (
                is_senders
                or (may_be_anothers and any(map(_CONTACT.search, ahead)))
                or (place and _COMPANY.search(folded))
            ):
                return at
    return len(lines)


def says_more(subject: str) -> bool:
    """Whether a subject is a message in itself."""
    folded = _folded(subject)
    return any(one.search(folded) for one in (_AMOUNT, _WARNING, _INSTRUCTION))


def asks_for_facts(lines: Sequence[str]) -> bool:
    """Whether a mail asks for anything but papers, which a reply may then have typed into it."""
    for line in _without_small_print([one[:_LONGEST_LINE] for one in lines[:_MOST_LINES]]):
        for sentence in _SENTENCE_END.split(_LINK.sub("", _folded(line))):
            asked, _, answer = sentence.partition("?")
            is_for_papers = bool(_ASKED_FOR.intersection(re.findall(r"\w+", asked))) and not answer
            if _QUESTION.search(sentence) and not (is_for_papers or _is_routine_sentence(sentence)):
                return True
    return False


def _is_among(text: str, names: set[str]) -> bool:
    return bool(spelt := set(re.findall(r"\w+", text))) and spelt <= names


def _is_shouted(paragraph: Sequence[str], sender: str) -> bool:
    """Whether it is a line of capitals by itself, and not the sender's name or firm."""
    folded = _folded(line := paragraph[0])
    if paragraph[1:] or not line.isupper() or " " not in line:
        return False
    return not (
        folded.split()[0] in _folded(sender) or any(one.search(folded) for one in (_COMPANY, _CONTACT, _STREET))
    )


def _paragraphs(lines: Sequence[str]) -> Iterator[list[str]]:
    return (list(group) for is_written, group in groupby(lines, bool) if is_written)


def _sentences(lines: Sequence[str]) -> Iterator[str]:
    for paragraph in _paragraphs(lines):
        yield from filter(None, map(str.strip, _SENTENCE_END.split(_folded(" ".join(paragraph)))))


def _without_small_print(lines: Sequence[str]) -> list[str]:
    kept = []
    for paragraph in _paragraphs([" ".join(line.split()) for line in lines]):
        rest = [line for line in paragraph if line == "--" or not _FOOTER.fullmatch(_folded(line))]
        if rest[1:] and rest[0].endswith(".") and _DISCLAIMS.search(_folded(rest[0])) and _is_disclaimer(rest[:1]):
            rest = rest if _is_disclaimer(rest) else rest[1:]  # a mail server's warning, right above the words
        start = next((at for at, line in enumerate(rest) if _DISCLAIMS.search(_folded(line))), len(rest))
        kept += [*(rest[:start] if _is_disclaimer(rest[start:]) else rest), ""]
    return kept


def _is_disclaimer(lines: Sequence[str]) -> bool:
    return all(
        _IN_DISCLAIMERS.search(one) and not (_AMOUNT.search(one) or _OF_GOODS.search(one)) for one in _sentences(lines)
    )


def _without_greetings(lines: Sequence[str]) -> list[str]:
    rest = []
    for line in lines:
        if greeting := _GREETING.match(_folded(line)):
            parts = re.split(r"[,:!]|(?<=\w{4})\.| - ", line[greeting.end() :].lstrip(" ,"), maxsplit=1)
            rest += ["", "".join(parts[1:]) if _is_name(parts[0]) else line[greeting.end() :]]
        else:
            rest.append("" if _UNSPACED_GREETING.fullmatch(_folded(line).strip(" ,:!.。")) else line)
    return rest


def _is_name(text: str) -> bool:
    named = [one for one in re.findall(r"[\w'-]+", text) if _folded(one) not in _ADDRESSEES]
    is_capitalised = all(one[0].isupper() and not re.search(r"\d", one) for one in named)
    return is_capitalised and len(named) <= _MOST_IN_A_NAME and not _asks_or_warns(text)


def _asks_or_warns(line: str) -> bool:
    folded = _LINK.sub("", _folded(line))
    return any(one.search(folded) for one in (_AMOUNT, _WARNING, _REQUEST, _REMARK)) or "?" in folded


def _is_routine_sentence(sentence: str) -> bool:
    if _COURTESY.fullmatch(sentence.strip(" ,:")) or _CLOSING.fullmatch(sentence):
        return True
    if "?" in (sentence := _DATE.sub("", sentence)) or _AMOUNT.search(sentence) or _DECIMAL.search(sentence):
        return False
    clauses = [one for one in sentence.split(",") if not _COURTESY.fullmatch(one.strip())]
    rest = NEXT_SHIPMENT.sub(" awb ", ",".join(clauses))
    said = set(re.findall(r"\w+|[^\w\s,.:'()&/*•、،\u2013-]", rest := _REFERENCE.sub(" ", rest)))
    if any(
        said <= papers or (said & attached and said <= attached | papers | more) for attached, papers, more in _POINTERS
    ):
        return True
    return any(
        attached.search(rest) and set(re.findall(r"\w+", known.sub(" ", rest))) <= _TERMS
        for attached, known in _UNSPACED
    )


def _is_of_a_signature(line: str) -> bool:
    """Whether it is a sign-off, a name, a title, an address or a way to reach the sender."""
    folded = _folded(line)
    if not line or _CLOSING.fullmatch(folded) or _COURTESY.fullmatch(folded.strip(" ,.!。")):
        return True
    if closing := _CLOSING.match(folded):
        line, folded = line[closing.end() :], folded[closing.end() :]
    if _asks_or_warns(line) or re.search("[!。]", folded) or not _PAPERS.isdisjoint(_of_papers(folded)):
        return False
    is_contact, bare = bool(_CONTACT.search(folded)), _LINK.sub("", line)
    if not is_contact and (_FIELD.match(folded) or (re.search(r"\d", bare) and not _STREET.search(folded))):
        return False
    spelt = re.findall(r"(?<![\w'])[^\W\d_][\w.]*", bare)
    in_lower_case = [one for one in spelt if one[0].islower() and _folded(one) not in _IN_SIGNATURES]
    uncased = sum(len(one) for one in spelt if not (one[0].islower() or one[0].isupper()))
    has_place = is_contact or bool(_STREET.search(folded))
    return len(in_lower_case) <= (2 if has_place else 0) and (has_place or uncased <= _LONGEST_UNCASED)


def _of_papers(folded: str) -> list[str]:
    """The words that stand right before a number, as a paper's name does."""
    return [one for one in re.findall(r"(\w+)\W{1,3}\d", folded) if one not in ("number", "nummer", "numero", "export")]
