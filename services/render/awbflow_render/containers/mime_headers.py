"""The policy by which MIME headers are parsed. It forgives the faults that mail programs forgive."""

import re
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import Message
from email.policy import EmailPolicy
from typing import Any

_WITH_PARAMETERS = ("content-type", "content-disposition")
_PARAMETER = r"(?:boundary|(?:file)?name|charset|type|start|protocol|format|smime-type|size)"
_WITHOUT_SEMICOLON = re.compile(rf"^([^;\s\"]+)\s+(?={_PARAMETER}\s*=)", re.IGNORECASE)
_QUOTED_OR_NOT = re.compile(r"""(;\s*(?:boundary|(?:file)?name)\s*=)\s*([^";\s][^";]*|"[^"]*$)|"[^"]*\"""", re.I)
_NOT_INDENTED = re.compile(rb"^((?i:content-(?:type|disposition)):[^\r\n]{1,300};[ \t]*\r?\n)(?=[\w-]{1,20}=)", re.M)
_AUTOMATIC_SUBJECT = re.compile(
    r"(?:automatic reply|auto-?reply|out of (?:the )?office(?: autoreply)?|automatische antwort|réponse automatique"
    r"|respuesta automática|risposta automatica|resposta automática|automatisch antwoord|自动回复|自動応答) ?[:：]",  # noqa: RUF001
    re.IGNORECASE,
)


class _Forgiving(EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        if name.lower() in _WITH_PARAMETERS and not hasattr(value, "name"):
            value = _QUOTED_OR_NOT.sub(_quoted, _WITHOUT_SEMICOLON.sub(r"\1; ", re.sub(r"[\r\n]", "", value)))
        return super().header_fetch_parse(name, value)


def _quoted(parameter: re.Match[str]) -> str:
    return f'{parameter[1]}"{parameter[2].strip().lstrip(chr(34))}"' if parameter[1] else parameter[0]


_HEADERS = HeaderRegistry()
for _name in ("from", "to", "cc", "date"):  # their parsers fail on some that people do send
    _HEADERS.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
POLICY = _Forgiving(header_factory=_HEADERS)


def indented(mail: bytes) -> bytes:
    """The mail with a space before each parameter that starts a line, where the headers would otherwise end."""
    return _NOT_INDENTED.sub(rb"\1 ", mail)


def is_automatic(headers: Message) -> bool:
    """Whether a program sent it in answer to a mail. What a program sends unasked may well be paperwork."""
    return (
        str(headers.get("Auto-Submitted", "")).strip().lower().startswith("auto-replied")
        or str(headers.get("Precedence", "")).strip().lower() == "auto_reply"
        or any(name in headers for name in ("X-Autoreply", "X-Autorespond", "X-Failed-Recipients"))
        or headers.get_content_type() == "multipart/report"
        or str(headers.get("From", "")).lower().rpartition("<")[2].startswith("mailer-daemon@")
        or bool(_AUTOMATIC_SUBJECT.match(str(headers.get("Subject", ""))))
    )
