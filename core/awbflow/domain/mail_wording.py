"""The words by which a reply, a forward and a sign-off are known, in the languages of the trade."""

import re

_FORWARD = "fwd?|wg|tr|rv|enc|i|vb|vl|vs|doorst|pd|ilt|пересл|转发|轉寄|転送|전달"
_STARTS_AS_FORWARD = re.compile(rf"\s*(?:\[[^\]]*\]\s*)*(?:{_FORWARD})\.?\s*[:：]", re.IGNORECASE)  # noqa: RUF001
_REPLY = (
    "re|r|aw|antw|antwort|sv|vs|rif|res|odp|ynt|ang|atb|vá|bls|απ|σχετ|отв|ответ|відп"
    "|回复|回覆|答复|答覆|返信|회신|답장|رد|השב|ตอบ"
)
_STARTS_AS_REPLY = re.compile(rf"(?:^|[:：\]])\s*(?:{_REPLY})\.?\s*(?:[\[(^]\d+[\])]?)?\s*[:：]", re.IGNORECASE)  # noqa: RUF001
SIGN_OFFS = (
    r"(?:with )?(?:(?:best|kind|kindest|warm|thanks (?:and|&)(?: best)?) )?(?:regards|rgds)",
    r"(?:yours )?(?:sincerely|faithfully)",
    r"best wishes|best|cheers|br|(?:mit )?(?:freundliche[nm]?|beste[n]?|viele[n]?) gr(?:ü|ue)(?:ß|ss)(?:en?)?|mfg",
    r"(?:bien )?cordialement|(?:meilleures |sincères )?salutations|met vriendelijke groet(?:en)?|mvg",
    r"(?:un )?saludos?(?: cordial(?:es)?)?|atentamente|(?:cordiali|distinti) saluti|atenciosamente|cumprimentos",
    r"med (?:vänlig hälsning|vänliga hälsningar|venlig hilsen|vennlig hilsen)|mvh|ystävällisin terveisin",
    r"pozdrawiam|z poważaniem|s pozdravem|saygılarımla|с уважением|此致|敬上|敬具|--",  # noqa: RUF001
)


def is_reply(subject: str) -> bool:
    """Whether it starts as a reply's does, be it after a tag or a forwarder's prefix."""
    return bool(_STARTS_AS_REPLY.search(subject))


def is_forward(subject: str) -> bool:
    return bool(_STARTS_AS_FORWARD.match(subject))
