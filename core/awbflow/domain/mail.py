"""A site's mailbox, and the rules that say which of its messages are taken and which are urgent."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from msgspec import Struct

from awbflow.domain.addresses import is_loopback, is_private, plain_parts
from awbflow.domain.errors import Refused

DONE_FOLDER = "awbflow-done"

_HOST = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*")
_SENDER = re.compile(r"[^@\s<>,;*]*@[\w-]+(\.[\w-]+)*")
_SPACED = r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]"  # a letter of a script that puts spaces between its words


class Security(StrEnum):
    TLS = "tls"
    STARTTLS = "starttls"
    NONE = "none"


class PasswordLogin(Struct, frozen=True, tag="password", tag_field="kind"):
    password: str
    """The name of one of the site's secrets."""


class OAuthLogin(Struct, frozen=True, tag="oauth2", tag_field="kind"):
    token_url: str
    client_id: str
    client_secret: str
    refresh_token: str | None = None
    """Without one, the grant is client credentials. This and the one above name secrets of the site."""
    scope: str | None = None


@dataclass(frozen=True, slots=True)
class MailHeaders:
    """The headers of a message that the rules look at."""

    sender: str
    """The bare address, or nothing."""
    subject: str
    is_important: bool


class MailRules(Struct, frozen=True):
    only_from: tuple[str, ...] = ()
    urgent_from: tuple[str, ...] = ()
    """Both hold addresses, and domains written as @example.com."""
    urgent_words: tuple[str, ...] = ()
    urgent_if_important: bool = False

    def takes(self, heading: MailHeaders) -> bool:
        return not self.only_from or _is_among(heading.sender, self.only_from)

    def is_urgent(self, heading: MailHeaders) -> bool:
        return (
            (self.urgent_if_important and heading.is_important)
            or _is_among(heading.sender, self.urgent_from)
            or any(_has_words(heading.subject, words) for words in self.urgent_words)
        )

    def overlaps(self, other: "MailRules") -> bool:
        """Whether some message would be taken by both."""
        ours, theirs = self.only_from, other.only_from
        is_shared = any(_is_among(one, theirs) for one in ours) or any(_is_among(one, ours) for one in theirs)
        return is_shared or not (ours and theirs)

    def check(self) -> None:
        for sender in (*self.only_from, *self.urgent_from):
            if not _SENDER.fullmatch(sender):
                raise Refused(f"{sender!r} is not a sender: give one address, or a domain as @example.com.")
        if not all(words.strip() for words in self.urgent_words):
            raise Refused("An urgent word cannot be empty.")


class MailChannel(Struct, frozen=True, tag="mail", tag_field="kind"):
    host: str
    port: int
    user: str
    login: PasswordLogin | OAuthLogin
    security: Security = Security.TLS
    ca_file: str | None = None
    folder: str = "INBOX"
    done_folder: str | None = DONE_FOLDER
    """With none, messages are flagged and stay where they are."""
    since: date | None = None
    rules: MailRules = MailRules()

    @property
    def secrets(self) -> list[str]:
        if isinstance(self.login, PasswordLogin):
            return [self.login.password]
        return list(filter(None, (self.login.client_secret, self.login.refresh_token)))

    def check(self, secrets: Collection[str]) -> None:
        if not _HOST.fullmatch(self.host):
            raise Refused("Give the mail server as a bare name, such as imap.example.com, and its port with --port.")
        if self.security is Security.NONE and not is_loopback(self.host):
            raise Refused("Without TLS the password would cross the network bare: use --security tls or starttls.")
        if not all(text.strip() and text.isprintable() for text in (self.user, self.folder, self.done_folder or "-")):
            raise Refused("A mailbox's user and folders must each be one line of text.")
        if self.done_folder and self.done_folder.lower() == self.folder.lower():
            raise Refused("The done folder is the one that is read, so messages would go round for ever.")
        if isinstance(self.login, OAuthLogin) and not _is_safe(self.login.token_url):
            raise Refused("The token URL must start with https:// and a host name, and hold no password.")
        for name in self.secrets:
            if name not in secrets:
                raise Refused(f"A mailbox needs the secret {name!r}: see awbflow mail list.")
        self.rules.check()


def _is_safe(url: str) -> bool:
    parts = plain_parts(url)
    return parts is not None and is_private(parts) and _HOST.fullmatch(parts.hostname or "") is not None


def _is_among(sender: str, patterns: Iterable[str]) -> bool:
    _, at, domain = sender.lower().rpartition("@")
    return any(pattern.lower() in (sender.lower(), at + domain) for pattern in patterns)


def _has_words(subject: str, words: str) -> bool:
    """Whether the subject has them as whole words, so that AOG is not found in Laoghaire."""
    subject, words = (" ".join(unicodedata.normalize("NFKC", one).casefold().split()) for one in (subject, words))
    edge = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"
    return re.search(edge + re.escape(words) + edge, subject.replace("_", " ")) is not None
