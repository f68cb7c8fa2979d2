"""Tells from its header that a list's column holds house or master waybills."""

import re
from enum import Enum, auto

from awbflow.lists.parse.cells import folded

_WAYBILL = r"""(?: awb | (?:air)?waybill | (?:air)?bill(?:oflading)? | bl | bol | lta | (?:luft)?frachtbrief
    | guia(?:aerea)? | conhecimento(?:aereo)? | connaissement | letteradivettura | vrachtbrief | konsimento
    | (?:авиа)?накладная )"""
_NUMBER = r"(?:no|nr|n|num|nbr|number|code|nummer|numero|numarasi|id|ref|reference|номер)"
_HOUSE = r"(?:house|haus|huis|hija|hijo|filhote|fille|figlia|ara|домашняя|ハウス|하우스)"
_MASTER = r"(?:master|maestra|madre|mae|mere|haupt|ana|мастер|マスター?|마스터)"
_LOCAL_NUMBER = "(?:号码?|號碼?|编号|番号|번호)?"
_PARTS = re.compile(r"[/|]|(?<=[a-z.])\s*(?=[\u0400-\uffff])|(?<=[\u0400-\uffff])\s*(?=[a-z])", re.IGNORECASE)
_REMARK = re.compile(r"[(\[\uff08].*[)\]\uff09]")
_PARTY = re.compile(
    r"""consignee|cnee|shipper|shpr|receiver|recipient|sender|importer|exporter|customer|destinata|expedit|remitente
    |client|kunde|klant|buyer|ontvanger
    |remetente|consignatario|empfanger|empfaenger|absender|mittente|[收发發][货貨]人|荷[受送]人|получатель|отправитель""",
    re.VERBOSE,
)
_MENTION = re.compile(r"h(?:awb|wb|bl)|\Ahouse(?!n[or])|\Asub(?:awb|waybill)")


class Role(Enum):
    HOUSE = auto()
    PERHAPS_HOUSE = auto()
    """The bare word, which beside a street is part of an address."""
    MASTER = auto()


def _header(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{_NUMBER}(?:de|da|di)?)? (?:{words}) s? {_NUMBER}?s? {_LOCAL_NUMBER}", re.VERBOSE)


_HEADERS = {
    Role.HOUSE: _header(rf"h(?:awb|wb|bl|bol|lta) | {_HOUSE}{_WAYBILL} | {_WAYBILL}{_HOUSE} | 分[运運提]?[单單]"),
    Role.PERHAPS_HOUSE: _header(_HOUSE),
    Role.MASTER: _header(
        rf"m(?:awb|wb|bl|bol|lta) | {_MASTER}{_WAYBILL}? | {_WAYBILL}{_MASTER} | [主总總][运運提]?[单單]"
    ),
}


def role_of(header: str) -> Role | None:
    """What a header says that its column holds. It may say so in two languages, as in "HAWB / 分单号"."""
    text = _REMARK.sub("", header[:100])
    for parts in [text], _PARTS.split(text):
        if roles := {role for role, words in _HEADERS.items() for part in parts if words.fullmatch(folded(part))}:
            return roles.pop() if len(roles) == 1 else None if Role.MASTER in roles else Role.HOUSE
    return None


def mentions_houses(header: str) -> bool:
    return bool(_MENTION.search(folded(header[:100])))


def names_a_party(header: str) -> bool:
    return bool(_PARTY.search(folded(header[:100])))
