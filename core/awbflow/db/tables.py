"""Every table, as the newest migration leaves it."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB


class Instant(TypeDecorator[datetime]):
    """A time in UTC. SQLite forgets the zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


Json = JSON().with_variant(JSONB(), "postgresql")
Serial = BigInteger().with_variant(Integer(), "sqlite")  # only INTEGER keys count by themselves in SQLite
metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _where(condition: str) -> dict[str, Any]:
    return {"postgresql_where": text(condition), "sqlite_where": text(condition)}


# Sites

sites = Table("sites", metadata, _key("name"), _required("config", Json), _required("changed_at", Instant))

api_keys = Table(
    "api_keys",
    metadata,
    _key("id"),
    _required("site", ForeignKey("sites.name")),
    _required("label"),
    _required("scopes", Json),
    _required("sha256"),
    _required("created_at", Instant),
    Column("revoked_at", Instant),
    UniqueConstraint("sha256"),
)

list_versions = Table(
    "list_versions",
    metadata,
    _key("site", ForeignKey("sites.name")),
    _key("version", Integer),
    _required("numbers", Integer),
    _required("added", Integer),
    _required("removed", Integer),
    _required("changed", Integer),  # in priority or cut-off
    _required("source", Json),
    _required("warnings", Json),
    _required("imported_at", Instant),
)

list_entries = Table(
    "list_entries",
    metadata,
    _key("site"),
    _key("awb"),
    _key("added_in", Integer),
    Column("removed_in", Integer),
    _required("is_priority", Boolean),
    Column("cut_off", BigInteger),  # in Unix seconds, which load in bulk alike in both databases
    _required("by_hand", Boolean),
    Index("list_entries_live", "site", "awb", unique=True, **_where("removed_in IS NULL")),
)

list_watches = Table(
    "list_watches",
    metadata,
    _key("site", ForeignKey("sites.name")),
    _required("path"),
    _required("layout", Json),
    _required("turn"),
    _required("is_asked", Boolean),
    Column("judged", Text),
    Column("trouble", Text),
    Column("unreachable", Text),
)

list_refusals = Table(
    "list_refusals",
    metadata,
    _key("site", ForeignKey("sites.name")),
    _required("refused_at", Instant),
    _required("source", Json),
    _required("why"),
    Column("confirm_id", Text),  # this and the next are null unless it waits to be confirmed
    Column("held", LargeBinary),
)

# Mail

mailboxes = Table(
    "mailboxes",
    metadata,
    _key("site", ForeignKey("sites.name")),
    _key("name"),
    _required("due_at", Instant),  # during a visit, the end of its lease
    Column("visited_at", Instant),
    Column("trouble", Text),
    _required("failures", Integer),
)

mail_messages = Table(
    "mail_messages",
    metadata,
    _key("site", ForeignKey("sites.name")),
    _key("mailbox"),
    _key("epoch"),  # a hash of the server, user, folder and UIDVALIDITY
    _key("uid", BigInteger),
    _required("failures", Integer),
    Column("fingerprint", Text),  # this and the next are hashes of its headers and body, as first fetched
    Column("body_hash", Text),
    Column("verdict", Text),
)

# A submission's way to its decision

submissions = Table(
    "submissions",
    metadata,
    _key("arrival", Serial),
    _required("id"),
    _required("site", ForeignKey("sites.name")),
    Column("parent_id", Text),  # this and the next are a member's container, and the file that arrived
    Column("root_id", Text),
    _required("nesting", Integer),
    _required("channel"),
    _required("source_key"),
    _required("name"),
    Column("sender", Text),
    Column("subject", Text),  # null unless it came in a mail
    _required("urgent", Boolean),
    Column("cut_off", Instant),  # by the list
    _required("size", BigInteger),
    Column("sha256", Text),  # this and the next are null for a file too large to store, or stuck in its container
    Column("original", Text),
    _required("received_at", Instant),
    Column("pages", Integer),
    Column("page_kinds", Json),
    Column("skipped", Json),  # a container's parts that are no paperwork
    Column("depth", Integer),  # of the latest reading that has come or been asked for
    _required("status"),
    _required("version", Integer),  # of its current decision, or 0
    _required("list_seen", Integer),  # the newest list version that a waiting case was compared with
    UniqueConstraint("id"),
    UniqueConstraint("site", "source_key"),
    Index("submissions_by_site", "site", "arrival"),
    Index("submissions_by_root", "root_id", **_where("root_id IS NOT NULL")),
    Index("submissions_by_content", "site", "sha256"),
    Index("submissions_by_status", "site", "status", "list_seen"),
    Index("submissions_by_time", "site", "received_at", "arrival"),
    Index("submissions_by_status_and_time", "site", "status", "received_at", "arrival"),
    Index("submissions_by_parent", "site", "parent_id", "received_at", "arrival", **_where("parent_id IS NOT NULL")),
)

strays = Table("strays", metadata, _key("key"), _required("announced_at", Instant), _required("condemned", Boolean))

derivatives = Table(
    "derivatives",
    metadata,
    _key("key"),
    _required("site"),
    _required("sha256"),
    _required("recorded_at", Instant),
    Index("derivatives_by_input", "site", "sha256"),
)

observation_sets = Table(
    "observation_sets",
    metadata,
    _key("id"),
    _required("submission_id", ForeignKey("submissions.id")),
    _required("origin", Json),
    _required("survey", Json),
    _required("observed_at", Instant),
    Index("observation_sets_by_submission", "submission_id"),
)

observations = Table(
    "observations",
    metadata,
    _key("set_id", ForeignKey("observation_sets.id")),
    _key("position", Integer),
    _required("value"),
    _required("detail", Json),
)

decisions = Table(
    "decisions",
    metadata,
    _key("submission_id", ForeignKey("submissions.id")),
    _key("version", Integer),
    _required("status"),
    Column("reason", Text),
    Column("method", Text),
    _required("proposals", Json),
    _required("pins", Json),
    _required("decided_by"),
    _required("decided_at", Instant),
)

filings = Table(
    "filings",
    metadata,
    _key("id"),
    _required("submission_id", ForeignKey("submissions.id")),
    _required("version", Integer),
    _required("position", Integer),
    _required("site"),
    _required("awb"),
    _required("pages", Json),
    _required("clean"),
    Column("withdrawn_at", Instant),
    UniqueConstraint("submission_id", "version", "position"),
    Index("filings_by_shipment", "site", "awb"),
)

# A filing's way to the printer

shipments = Table("shipments", metadata, _key("site"), _key("awb"), _required("screened_at", Instant))

screenings = Table(
    "screenings",
    metadata,
    _key("filing_id", ForeignKey("filings.id")),
    _required("kept_pages", Json),
    _required("outcome"),
    Column("unchecked", Text),  # the cause
    _required("is_resend", Boolean),
    _required("screened_at", Instant),
)

repeats = Table(
    "repeats",
    metadata,
    _key("number", Serial),
    _required("filing_id", ForeignKey("filings.id")),
    _required("page", Integer),
    Column("original_filing", ForeignKey("filings.id")),
    Column("original_document", Text),  # in the archive
    _required("original_page", Integer),
    _required("evidence"),
    _required("standing"),
    Column("distance", Integer),
    Column("similarity", Integer),
    Column("released_by", Text),
    _required("found_at", Instant),
    Column("superseded_at", Instant),
    Index("repeats_by_filing", "filing_id"),
    Index("repeats_by_original", "original_filing"),
)

batch_series = Table(
    "batch_series",
    metadata,
    _key("site"),
    _key("series"),
    _required("last_number", Integer),
    _required("last_seq", BigInteger),
)

batches = Table(
    "batches",
    metadata,
    _key("id"),
    _required("site"),
    _required("name"),
    _required("closed_at", Instant),
    Column("built_at", Instant),
    UniqueConstraint("site", "name"),
)

batch_parts = Table(
    "batch_parts",
    metadata,
    _key("id"),
    _required("site"),
    _required("awb"),
    _required("filing_id", ForeignKey("filings.id")),
    _required("arrival", BigInteger),
    _required("pages", Json),
    _required("page_count", Integer),
    _required("queued_at", Instant),
    _required("urgent", Boolean),
    _required("flushed", Boolean),
    Column("continues", Text),  # the name of the batch that holds the shipment's earlier pages
    Column("seq", BigInteger),
    Column("batch_id", ForeignKey("batches.id")),
    Column("position", Integer),
    Index("batch_parts_waiting", "site", "arrival", **_where("batch_id IS NULL")),
    Index("batch_parts_by_batch", "batch_id"),
    Index("batch_parts_by_filing", "filing_id"),
)

actions = Table(
    "actions",
    metadata,
    _key("number", Serial),
    _required("id"),
    _required("site"),
    _required("subject_id"),
    _required("target"),
    _required("folder"),
    _required("name"),
    _required("object"),
    Column("undoes", Text),  # the action whose file this one takes away
    _required("state"),
    _required("attempts", Integer),
    Column("cause", Text),  # why the last attempt failed
    Column("staged_in", Text),  # the target's path at that time
    Column("staged_as", Text),
    Column("delivered_as", Text),
    _required("created_at", Instant),
    _required("due_at", Instant),
    Column("done_at", Instant),
    UniqueConstraint("id"),
    Index("actions_open", "due_at", **_where("done_at IS NULL")),
    Index("actions_by_subject", "subject_id"),
)

# The document archive

archive_answers = Table(
    "archive_answers",
    metadata,
    _key("site"),
    _key("awb"),
    _required("archive"),  # its identity
    _required("answer"),
    _required("asked_at", Instant),
    _required("expires_at", Instant),
)

archive_questions = Table(
    "archive_questions",
    metadata,
    _key("submission_id", ForeignKey("submissions.id")),
    _required("set_id"),
    _required("site"),
    _required("awb"),
    _required("asked_at", Instant),
    Index("archive_questions_by_shipment", "site", "awb"),
    Index("archive_questions_in_order", "site", "asked_at"),
)

archive_copies = Table(
    "archive_copies",
    metadata,
    _key("site"),
    _key("awb"),
    _key("document"),
    _required("stamp"),
    _required("fetched_at", Instant),
    Column("sha256", Text),  # null for one that could not be opened
    _required("pages", Integer),
)

# The HTTP channel

allowances = Table(
    "allowances",
    metadata,
    _key("site"),
    _key("kind"),
    _required("full_at", BigInteger),  # microseconds since 1970, which both databases can add to
)

idempotency_keys = Table(
    "idempotency_keys", metadata, _key("site"), _key("key"), _required("sha256"), _required("created_at", Instant)
)

uploads = Table(
    "uploads",
    metadata,
    _key("id"),
    _required("site", ForeignKey("sites.name")),
    _required("length", BigInteger),
    _required("metadata"),
    Column("idempotency_key", Text),
    Column("trace_id", Text),
    _required("expires_at", Instant),
    _required("received", BigInteger),
    _required("pieces", Integer),
    Column("submission_id", Text),
    Index("uploads_by_expiry", "expires_at"),
    Index("uploads_open", "site", **_where("submission_id IS NULL")),
)

upload_pieces = Table(
    "upload_pieces",
    metadata,
    _key("key"),
    _required("upload_id"),  # a piece outlives its upload, until it is gone from the store
    Column("position", Integer),  # null unless it became part of the upload
    _required("announced_at", Instant),
    Index("upload_pieces_by_upload", "upload_id"),
)

# The runtime

outbox = Table(
    "outbox",
    metadata,
    _key("id", Serial),
    _required("site"),
    _required("lane"),
    _required("topic"),
    _required("key"),
    _required("payload", LargeBinary),
    Column("queue", Text),
    Column("event_id", Text),  # this and its neighbours are for a row that is held at first
    Column("routine", Boolean),  # not urgent
    Column("due_at", Instant),  # null while it is held
    Column("sent_at", Instant),
    Index("outbox_held", "lane", "queue", "site", "routine", "id", **_where("due_at IS NULL")),
    Index("outbox_unsent", "id", **_where("sent_at IS NULL AND due_at IS NOT NULL")),
)

admissions = Table(
    "admissions",
    metadata,
    _key("lane"),
    _key("event_id"),
    _required("queue"),
    _required("admitted_at", Instant),
    Column("taken_at", Instant),
)

handled = Table(
    "handled",
    metadata,
    _key("lane"),
    _key("stage"),
    _key("event_id"),
    _required("state"),
    _required("failures", Integer),
    _required("deaths", Integer),
    Column("reason", Text),  # this and the next are set by a failure
    Column("document", Text),
    _required("first_at", Instant),
    Index("handled_in_order", "lane", "stage", "first_at"),
)

# The embedded bus. A cluster leaves these empty.

bus_records = Table(
    "bus_records",
    metadata,
    _key("offset", Serial),
    _required("lane"),
    _required("topic"),
    _required("key"),
    _required("payload", LargeBinary),
    _required("at", Instant),
    Index("bus_records_by_topic", "lane", "topic", "offset"),
    sqlite_autoincrement=True,  # an offset is never used twice, even after pruning
)

bus_positions = Table("bus_positions", metadata, _key("lane"), _key("group"), _required("done_to", BigInteger))
