"""The kinds of target that a site's output goes to: folder, S3, webhook and paperless."""

import re
from enum import StrEnum
from typing import ClassVar

from msgspec import Struct

from awbflow.domain.addresses import check_url, is_reference
from awbflow.domain.errors import Refused
from awbflow.domain.paperless import Names, Part


class Feed(StrEnum):
    """A kind of output that a target may take."""

    BATCHES = "batches"
    DOCUMENTS = "documents"
    REVIEW = "review"
    SEQUENCE = "sequence"
    DECISIONS = "decisions"
    CASES = "cases"


PENDING_PRINT, PROCESSED, CORRECTIONS, SEQUENCE = "PENDING_PRINT", "PROCESSED", "CORRECTIONS", "SEQUENCE"
NEEDS_REVIEW, REJECTED = "NEEDS_REVIEW", "REJECTED"
OUTPUT_FOLDERS = {
    PENDING_PRINT: {Feed.BATCHES},
    PROCESSED: {Feed.DOCUMENTS},
    CORRECTIONS: {Feed.BATCHES, Feed.DOCUMENTS},
    SEQUENCE: {Feed.SEQUENCE},
    NEEDS_REVIEW: {Feed.REVIEW},
    REJECTED: {Feed.REVIEW},
}
"""Each with the feeds that fill it."""

_FILES = (Feed.BATCHES, Feed.DOCUMENTS, Feed.REVIEW, Feed.SEQUENCE)
_MESSAGES = (Feed.DECISIONS, Feed.BATCHES)


class _Target(Struct, frozen=True, tag_field="kind"):
    """What the rest of awbflow asks of a kind of target, besides its `feeds`, `place` and `check`."""

    takes_posts: ClassVar[bool] = False
    """It is sent messages in place of files."""

    @property
    def secret_reference(self) -> str | None:
        """Of a secret that only action-outbox needs."""
        return None

    @property
    def can_settle(self) -> bool:
        """Whether it can find out what became of an action that was left to a person."""
        return False

    def url_of(self, folder: str) -> str | None:
        """Where a person finds an output folder, if it is on no disk."""
        return None


class FolderTarget(_Target, frozen=True, tag="folder"):
    path: str
    feeds: tuple[Feed, ...] = _FILES

    @property
    def place(self) -> str:
        return self.path

    def check(self) -> None:
        _check_feeds(self.feeds, _FILES, "A folder")


class S3Target(_Target, frozen=True, tag="s3"):
    bucket: str
    prefix: str = ""
    """Empty, or ending in a slash."""
    endpoint: str | None = None
    region: str = "us-east-1"
    access_key: str | None = None
    secret_key: str | None = None
    """Where it is kept."""
    feeds: tuple[Feed, ...] = _FILES

    @property
    def place(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}" + (f" at {self.endpoint}" if self.endpoint else "")

    @property
    def secret_reference(self) -> str | None:
        return self.secret_key

    def url_of(self, folder: str) -> str:
        return f"s3://{self.bucket}/{self.prefix}{folder}"

    def check(self) -> None:
        _check_feeds(self.feeds, _FILES, "An S3 prefix")
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", self.bucket):
            raise Refused(f"{self.bucket!r} cannot name a bucket: give s3://BUCKET/PREFIX.")
        if not re.fullmatch(r"(\w[\w .=-]*/)*", self.prefix) or len(self.prefix.encode()) > 500:
            raise Refused("The prefix may have up to 500 letters, digits and marks such as - and _, parted by /.")
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", self.region):
            raise Refused(f"{self.region!r} is not a region, such as eu-central-1.")
        if self.endpoint:
            check_url(self.endpoint, "endpoint", allow_http=True)
        if (self.access_key is None) != (self.secret_key is None):
            raise Refused("--access-key and --secret-key go together.")
        if self.secret_key is not None:
            _check_secret(self.secret_key)


class WebhookTarget(_Target, frozen=True, tag="webhook"):
    url: str
    secret: str
    """Where it is kept."""
    honours_key: bool = False
    """It acts once on a key, however often that is sent."""
    lookup_url: str | None = None
    """Says whether it has acted on {key}."""
    ca_file: str | None = None
    allow_http: bool = False
    feeds: tuple[Feed, ...] = _MESSAGES
    takes_posts: ClassVar[bool] = True

    @property
    def secret_reference(self) -> str:
        return self.secret

    @property
    def can_settle(self) -> bool:
        return bool(self.honours_key or self.lookup_url)

    @property
    def place(self) -> str:
        return self.url

    def check(self) -> None:
        _check_feeds(self.feeds, (*_MESSAGES, Feed.CASES), "A webhook")
        _check_secret(self.secret)
        check_url(self.url, "webhook", allow_http=self.allow_http)
        if self.lookup_url:
            check_url(self.lookup_url, "look-up", allow_http=self.allow_http)
            if "{key}" not in self.lookup_url:
                raise Refused("The look-up URL needs {key}, where the idempotency key is to go.")


class PaperlessTarget(_Target, frozen=True, tag="paperless"):
    """A paperless-ngx server. It is told only of its own documents, which are fetched from the same address."""

    url: str
    token: str
    """Where it is kept."""
    ca_file: str | None = None
    allow_http: bool = False
    names: Names = Names()
    sends_text: bool = False
    overwrites: tuple[Part, ...] = ()
    feeds: tuple[Feed, ...] = (Feed.DECISIONS,)

    @property
    def place(self) -> str:
        return self.url

    def check(self) -> None:
        _check_secret(self.token)
        check_url(self.url, "paperless", allow_http=self.allow_http)
        if re.search("[?#]", self.url):
            raise Refused("Give paperless's base URL, such as https://paperless.example.")
        self.names.check()


class NewerTarget(_Target, frozen=True, tag="newer"):
    """Stands for a kind that only a newer release knows. Its files are still planned, and wait for that release."""

    feeds: tuple[Feed, ...]

    @property
    def place(self) -> str:
        return "(needs a newer release)"

    def check(self) -> None:
        """Does nothing: the newer release has checked it."""


Target = FolderTarget | S3Target | WebhookTarget | PaperlessTarget | NewerTarget


def _check_feeds(feeds: tuple[Feed, ...], possible: tuple[Feed, ...], what: str) -> None:
    if not feeds or not set(feeds) <= set(possible):
        raise Refused(f"{what} can take: {', '.join(possible)}.")


def _check_secret(reference: str) -> None:
    if not is_reference(reference):
        raise Refused("A target's secret must be a reference, env:VARIABLE or file:PATH, not the secret itself.")
