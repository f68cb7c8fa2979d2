"""Tells where a mail's message ends and its signature starts."""

import re
from collections.abc import Iterator

from awbflow.domain.mail_wording import SIGN_OFFS

_SIGN_OFF = re.compile(rf"^(?:{'|'.join(SIGN_OFFS)}) ?(?:[,.!/].{{0,40}})?$", re.IGNORECASE | re.MULTILINE)
_THANKS = r"(?:many )?thanks|thank you|danke|merci|gracias|grazie|obrigad[oa]|bedankt|tack|dziękuję|谢谢"
_ENDS_THE_MESSAGE = re.compile(
    rf"^(?:[-_=]{{8}}|[^\W\d][^:：\n]{{0,20}}[:：].*@|.*(?:@.*|wrote)[:：]$)|(?<=[.\d]\n\n)(?:{_THANKS}),?$",  # noqa: RUF001
    re.IGNORECASE | re.MULTILINE,
)
"""A rule, a header with an address, or closing thanks. A thread that was not known for one may follow."""


def message(text: str) -> str:
    """What stands before the signature."""
    ends = (found.start() for one in (_SIGN_OFF, _ENDS_THE_MESSAGE) if (found := one.search(text)))
    return text[: min(ends, default=len(text))]


def paragraphs(text: str) -> Iterator[tuple[str, bool]]:
    """Each as one line, and whether it comes after the message. One that ends in a colon runs on into the next."""
    end = len(message(text))
    for part, is_signature in (text[:end], False), (text[end:], True):
        for paragraph in re.split(r"(?<![:：\n])\n{2,}", part):  # noqa: RUF001
            if any(map(str.isdigit, paragraph)):
                yield " ".join(paragraph.split()), is_signature
