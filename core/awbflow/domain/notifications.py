"""A site's notification settings: who is mailed about waiting cases, when, and through which SMTP server."""

import re

from msgspec import Struct

from awbflow.domain.addresses import is_loopback, is_reference
from awbflow.domain.errors import Refused
from awbflow.domain.mail import Security

_NAME = r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}"
_HOST = re.compile(rf"{_NAME}\.?|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*", re.IGNORECASE | re.ASCII)
_ADDRESS = re.compile(rf"[\w'+&#-]+(\.[\w'+&#-]+)*@{_NAME}", re.IGNORECASE | re.ASCII)
_MOST_RECIPIENTS = 50


class Smtp(Struct, frozen=True):
    host: str
    port: int
    security: Security
    sender: str
    user: str | None = None
    password: str | None = None
    """Where it is kept."""
    ca_file: str | None = None

    def check(self) -> None:
        if not _HOST.fullmatch(self.host):
            raise Refused("Give the mail server as a bare name, such as smtp.example.com, and its port with --port.")
        _check_address(self.sender)
        if (self.user is None) != (self.password is None):
            raise Refused("--user and --password go together.")
        if self.user and not (self.user.isascii() and self.user.isprintable()):
            raise Refused("The user must be one line of ASCII.")
        if self.password and not is_reference(self.password):
            raise Refused("The password must be a reference, env:VARIABLE or file:PATH, not the password itself.")
        if self.password and self.security is Security.NONE and not is_loopback(self.host):
            raise Refused("Without TLS the password would cross the network bare: use --security starttls or tls.")


class NotificationConfig(Struct, frozen=True):
    to: tuple[str, ...] = ()
    smtp: Smtp | None = None
    overdue_minutes: int = 60
    urgent_overdue_minutes: int = 10
    digest_minutes: int = 10
    """The least time between two digests."""

    def check(self) -> None:
        if len(self.to) > _MOST_RECIPIENTS:
            raise Refused(f"A site may have {_MOST_RECIPIENTS} recipients. For more, give a mailing list.")
        for address in self.to:
            _check_address(address)
        if self.smtp:
            self.smtp.check()
        elif self.to:
            raise Refused("Mail needs a server: give --host and --sender.")


def _check_address(address: str) -> None:
    if len(address) > 254 or not _ADDRESS.fullmatch(address):
        raise Refused(f"{address!r} is not a mail address. Give a bare one in ASCII, such as ana@example.com.")
