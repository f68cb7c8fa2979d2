"""Tells a reply's subject, and where a mail's message ends and its signature starts."""

import re
from collections.abc import Iterator

_REPLY = (
    "re|r|aw|antw|antwort|sv|vs|rif|res|odp|ynt|ang|atb|vá|bls|απ|σχετ|отв|ответ|відп"
    "|回复|回覆|答复|答覆|返信|회신|답장|رد|השב|ตอบ"
)
_STARTS_AS_REPLY = re.compile(rf"(?:^|[:：\]])\s*(?:{_REPLY})\.?\s*(?:[\[(^]\d+[\])]?)?\s*[:：]", re.IGNORECASE)  # noqa: RUF001
_SIGN_OFFS = (
    r"(?:with )?(?:(?:best|kind|kindest|warm|thanks (?:and|&)(?: best)?) )?(?:regards|rgds)",
    r"(?:yours )?(?:sincerely|faithfully)",
    r"best wishes|best|cheers|br|(?:mit )?(?:freundliche[nm]?|beste[n]?|viele[n]?) gr(?:ü|ue)(?:ß|ss)(?:en?)?|mfg",
    r"(?:bien )?cordialement|(?:meilleures |sincères )?salutations|met vriendelijke groet(?:en)?|mvg",
    r"(?:un )?saludos?(?: cordial(?:es)?)?|atentamente|(?:cordiali|distinti) saluti|atenciosamente|cumprimentos",
    r"med (?:vänlig hälsning|vänliga hälsningar|venlig hilsen|vennlig hilsen)|mvh|ystävällisin terveisin",
    r"pozdrawiam|z poważaniem|s pozdravem|saygılarımla|с уважением|此致|敬上|敬具|--",  # noqa: RUF001
)
_SIGN_OFF = re.compile(rf"^(?:{'|'.join(_SIGN_OFFS)}) ?(?:[,.!/].{{0,40}})?$", re.IGNORECASE | re.MULTILINE)
_THANKS = r"(?:many )?thanks|thank you|danke|merci|gracias|grazie|obrigad[oa]|bedankt|tack|dziękuję|谢谢"
_ENDS_THE_MESSAGE = re.compile(
    rf"^(?:[-_=]{{8}}|[^\W\d][^:：\n]{{0,20}}[:：].*@|.*(?:@.*|wrote)[:：]$)|(?<=[.\d]\n\n)(?:{_THANKS}),?$",  # noqa: RUF001
    re.IGNORECASE | re.MULTILINE,
)
"""A rule, a header with an address, or closing thanks. A thread that was not known for one may follow."""


def is_reply(subject: str) -> bool:
    """Whether it starts as a reply's does, be it after a tag or a forwarder's prefix."""
    return bool(_STARTS_AS_REPLY.search(subject))


def paragraphs(text: str) -> Iterator[tuple[str, bool]]:
    """Each as one line, and whether it comes after the message. One that ends in a colon runs on into the next."""
    end = min(
        (found.start() for one in (_SIGN_OFF, _ENDS_THE_MESSAGE) if (found := one.search(text))), default=len(text)
    )
    for part, is_signature in (text[:end], False), (text[end:], True):
        for paragraph in re.split(r"(?<![:：\n])\n{2,}", part):  # noqa: RUF001
            if any(map(str.isdigit, paragraph)):
                yield " ".join(paragraph.split()), is_signature
