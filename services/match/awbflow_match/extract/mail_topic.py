"""Tells whether a mail is about the one shipment that it names, as "Please hold AWB …" is.

A paper that mentions a number may be any shipment's. A mail's text is about that shipment unless it points to another.
"""

import re

from awbflow.domain.next_shipment import NEXT_SHIPMENT
from awbflow_match.extract.sentences import CONTEXT, has_cue

_ANOTHER_SHIPMENT = re.compile(
    r"\b(?:(?:last|this|next) time|th(?:is|e (?:new|next|other)) one|same(?= (?!day))|(?<!d )like|similar\w*"
    r"|as (?:for|with|on|in|before)|(?:gleich|selb)e\w?"
    r"|(?:previous|last|earlier|today.s|tomorrow.s) (?:\w+ )?(?:shipment|consignment|parcel|order|awb)s?"
    r"|(?:correct|right|real) (?:awb|number|one)|letzte[sn] mal|diesmal|wie bei\w?|wie (?:für|zuletzt)"
    r"|dernière fois|cette fois|comme pour|même|última vez|esta vez|igual|mism[oa]|mesm[oa]|stess[oa]|come per"
    r"|zoals|[dh]e?t?zelfde)\b|上次|这次|一样|相同|前回|今回|同様|지난번",
    re.IGNORECASE,
)
_NOT_THIS_NUMBER = re.compile(
    r"\b(?:not|wrong|incorrect|nicht|falsche\w?|pas|non|não|niet|no es)\W+(?:(?:\w{1,3}|pour|para|under|about)\W+){0,2}"
    r"(?:\w*(?:awb|waybill|lta|guía|shipment|sendung|tracking|frachtbrief)\w*\W+)(?:n\w{0,5}\W+)?$",
    re.IGNORECASE,
)
_A_SHIPMENT = re.compile(
    r"\b(?:shipment|consignment|parcel|package|envoi|colis|sendung|paket|envío|spedizione|remessa|zending)\W{1,3}$",
    re.IGNORECASE,
)
_OF_THIS_SHIPMENT = re.compile(
    r"\b(?:not|never|see|also|already|which|samples|missing|claim|repair|wrong|incorrect|lost|damaged|refused|rejected"
    r"|cancell?ed|(?:please|pls|kindly) return|be returned|pas|déjà|erronée?|perdue?|endommagée?|nicht|kein|bereits"
    r"|verloren|beschädigt|perdid[oa]|dañad[oa]|non|não|niet|beschadigd|nie|değil|inte|ikke)\b",
    re.IGNORECASE,
)
"""On a paper these cast doubt on a number. In a mail they tell what is the matter with its shipment."""


def points_to_another(text: str) -> bool:
    """Whether it speaks of a second shipment, with or without a number, or compares two."""
    return bool(NEXT_SHIPMENT.search(text) or _ANOTHER_SHIPMENT.search(text))


def is_called_a_shipment(paragraph: str, start: int) -> bool:
    return bool(_A_SHIPMENT.search(paragraph, max(0, start - CONTEXT), start))


def is_about(paragraph: str, start: int, end: int) -> bool:
    """Whether nothing around the number at this place gives it as another shipment's."""
    before, after = paragraph[max(0, start - CONTEXT) : start], paragraph[end : end + CONTEXT]
    return not (_NOT_THIS_NUMBER.search(before) or has_cue(_OF_THIS_SHIPMENT.sub(" ", f"{before} {after}")))
