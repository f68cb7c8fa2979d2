"""The IMAP hosts and OAuth2 token URLs of Microsoft 365 and Gmail."""

from dataclasses import dataclass
from enum import StrEnum


class Provider(StrEnum):
    MICROSOFT = "microsoft"
    GMAIL = "gmail"


@dataclass(frozen=True)
class Preset:
    host: str
    token_url: str
    scope: str | None = None
    """For client credentials. A refresh token carries its own."""


PRESETS = {
    Provider.MICROSOFT: Preset(
        "outlook.office365.com",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        "https://outlook.office365.com/.default",
    ),
    Provider.GMAIL: Preset("imap.gmail.com", "https://oauth2.googleapis.com/token"),
}
