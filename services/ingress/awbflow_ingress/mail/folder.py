"""Lists, fetches and marks the messages of one IMAP folder, over a connection that has logged in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from typing import Any

from imapclient import DELETED, FLAGGED, IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError
from msgspec.structs import replace

from awbflow.domain.limits import MEGABYTE
from awbflow.domain.mail import MailChannel, MailHeaders
from awbflow_ingress.mail import headers
from awbflow_ingress.mail.errors import Cause, MailboxError

KEYWORD = b"$AwbflowDone"
PIECE_BYTES = 4 * MEGABYTE
_HEADER_FIELDS = f"BODY.PEEK[HEADER.FIELDS ({' '.join(headers.FIELDS)})]"
AT_ONCE = 100  # Exchange refuses long commands
_NO_ARRIVALS = {rb"\sent", rb"\drafts", rb"\junk", rb"\noselect", rb"\nonexistent"}


class CommandRefused(Exception):
    """The server said no to one command. The connection is still good."""


class Marking(Enum):
    MOVE = auto()
    COPY_AND_EXPUNGE = auto()
    FLAG = auto()
    NONE = auto()


@dataclass(frozen=True, slots=True)
class Message:
    uid: int
    size: int
    """Exchange only estimates it."""
    heading: MailHeaders
    fingerprint: str


class Folder:
    def __init__(self, client: IMAPClient, channel: MailChannel, *, read_only: bool = False) -> None:
        self._client = client
        self._channel = channel
        self.name = channel.folder
        status, self._is_writable = self._select(read_only=read_only)
        self.next_uid = int(status.get(b"UIDNEXT", 0))
        self.validity = int(status[b"UIDVALIDITY"])
        self._flag = KEYWORD if b"\\*" in status.get(b"PERMANENTFLAGS", ()) else FLAGGED
        self._done_folder: str | None = None

    def _select(self, *, read_only: bool) -> tuple[dict[bytes, Any], bool]:
        name = self._channel.folder
        try:
            with _refusable():
                try:
                    return self._client.select_folder(name, readonly=read_only), not read_only
                except IMAPClient.ReadOnlyError:
                    return self._client.select_folder(name, readonly=True), False
        except CommandRefused:
            folders = ", ".join(repr(str(found)) for _, _, found in self._client.list_folders()[:30])
            words = f"Cannot open the folder {name!r}. The mailbox has {folders}."
            raise MailboxError(Cause.NO_FOLDER, words) from None

    @property
    def marking(self) -> Marking:
        """How a stored message can be marked. A plain EXPUNGE would also destroy what a clerk marked deleted."""
        if not self._is_writable:
            return Marking.NONE
        if self._channel.done_folder and self._client.has_capability("MOVE"):
            return Marking.MOVE
        if self._channel.done_folder and self._client.has_capability("UIDPLUS"):
            return Marking.COPY_AND_EXPUNGE
        return Marking.FLAG

    def uids(self) -> set[int]:
        """The UIDs of the undeleted messages, read or not and flagged or not: those marks are the clerks' too."""
        self._client.noop()
        since = ["SINCE", self._channel.since] if self._channel.since else []
        return set(self._client.search(["UNDELETED", *since]))

    def received_since(self, start: datetime) -> dict[int, datetime]:
        """When the server got each such message, which a move does not change. Deleted ones are among them."""
        day = (start - timedelta(days=1)).date()  # in any time zone
        with _refusable():
            uids = self._client.search(["SINCE", max(day, self._channel.since or day)])
        parts = (self._fetch(uids[at : at + AT_ONCE], "INTERNALDATE") for at in range(0, len(uids), AT_ONCE))
        times = {uid: answer.get(b"INTERNALDATE") for part in parts for uid, answer in part.items()}
        return {uid: at for uid, time in times.items() if time and (at := time.astimezone(UTC)) >= start}

    def others(self) -> Iterator["Folder"]:
        """Opens each folder that a clerk may have moved mail to, read-only. This one is then no longer open."""
        done = self._channel.done_folder
        for flags, delimiter, found in self._client.list_folders():
            name = str(found)
            is_done = done and done in (name, name.partition((delimiter or b"/").decode())[2])
            is_this = name == self.name or name.upper() == self.name.upper() == "INBOX"
            if is_this or is_done or _NO_ARRIVALS.intersection(flag.lower() for flag in flags):
                continue
            try:
                other = Folder(self._client, replace(self._channel, folder=name), read_only=True)
            except MailboxError:
                continue
            yield other

    def describe(self, uids: Sequence[int]) -> list[Message]:
        """Fetches messages' sizes and headers, leaving out those that the server will not describe."""
        try:
            answers = self._fetch(uids, "RFC822.SIZE", _HEADER_FIELDS)
        except CommandRefused:
            return [message for uid in uids for message in self.describe([uid])] if len(uids) > 1 else []
        return [
            Message(uid, int(answer[b"RFC822.SIZE"] or 0), *headers.read(_section(answer) or b""))
            for uid, answer in answers.items()
            if b"RFC822.SIZE" in answer
        ]

    def download(self, message: Message, most_bytes: int) -> Iterator[bytes]:
        """Yields a message in pieces, to its end or until past the limit. It stays unread."""
        start, was_short = 0, False
        while start <= most_bytes and not (was_short and start >= message.size):
            try:
                piece = self._body(message.uid, f"<{start}.{PIECE_BYTES}>")
            except CommandRefused:
                if start or not (whole := self._body(message.uid)):  # some servers garble or refuse every piece
                    raise
                yield whole
                return
            if not piece:
                if was_short or (start and piece is not None):
                    return
                raise CommandRefused
            yield piece
            start, was_short = start + len(piece), len(piece) != PIECE_BYTES

    def _body(self, uid: int, span: str = "") -> bytes | None:
        return _section(self._fetch([uid], f"BODY.PEEK[]{span}").get(uid, {}))

    def _fetch(self, uids: Sequence[int], *items: str) -> dict[int, dict[bytes, Any]]:
        try:
            with _refusable():
                return dict(self._client.fetch(uids, items))
        except (OSError, IMAPClientAbortError):  # the server was answering until it was asked for these
            raise MailboxError(Cause.MESSAGE_STUCK, "The connection broke while a message was being fetched.") from None

    def mark_done(self, uid: int) -> bool:
        """Moves or flags a stored message. Returns whether it has left the folder."""
        marking = self.marking
        with suppress(CommandRefused), _refusable():
            if marking is Marking.MOVE:
                self._client.move([uid], self.done_folder())
                return True
            if marking is Marking.COPY_AND_EXPUNGE:
                self._client.copy([uid], self.done_folder())
                self._client.add_flags([uid], [DELETED], silent=True)
                self._client.uid_expunge([uid])
                return True
        if marking is not Marking.NONE:
            with suppress(CommandRefused), _refusable():
                self._client.add_flags([uid], [self._flag], silent=True)
        return False

    def done_folder(self) -> str:
        """The done folder's name, creating it if need be. Some servers need a prefix, such as `INBOX.`."""
        if self._done_folder is None:
            name = self._channel.done_folder or ""
            with _refusable():
                personal = self._client.namespace().personal if self._client.has_capability("NAMESPACE") else None
                if personal and not name.startswith(personal[0][0]):
                    name = personal[0][0] + name
                if not self._client.folder_exists(name):
                    self._client.create_folder(name)
                    self._client.subscribe_folder(name)  # or many mail programs would not show it
            self._done_folder = name
        return self._done_folder


def _section(answer: dict[bytes, Any]) -> bytes | None:
    """The body section of a FETCH answer. Servers differ in how they spell its name."""
    return next((value for name, value in answer.items() if name.startswith(b"BODY[")), None)


@contextmanager
def _refusable() -> Iterator[None]:
    try:
        yield
    except IMAPClientAbortError:
        raise
    except IMAPClientError as error:
        raise CommandRefused from error
