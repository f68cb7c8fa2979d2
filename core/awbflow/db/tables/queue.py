"""Tables of the outbox, admissions, attempts and dead letters, and two that only the embedded bus uses."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from awbflow.db.tables.columns import Instant, Serial, key, metadata, required, where

outbox = Table(
    "outbox",
    metadata,
    key("id", Serial),
    required("site"),
    required("lane"),
    required("topic"),
    required("key"),
    required("payload", LargeBinary),
    Column("event_id", Text),
    Column("queued_at", Instant),
    Column("due_at", Instant),
    Column("sent_at", Instant),
    Index("outbox_by_event", "event_id"),
    Index("outbox_due", "lane", "due_at", **where("sent_at IS NULL")),
    # Only release 0.1.0 uses these and `admissions`, while it is being replaced. The next release can drop them.
    Column("queue", Text),
    Column("routine", Boolean),
    Index("outbox_held", "lane", "queue", "site", "routine", "id", **where("due_at IS NULL")),
)

admissions = Table(
    "admissions",
    metadata,
    key("lane"),
    key("event_id"),
    required("queue"),
    required("admitted_at", Instant),
    Column("taken_at", Instant),
)

handled = Table(
    "handled",
    metadata,
    key("lane"),
    key("stage"),
    key("event_id"),
    required("state"),
    required("failures", Integer),
    required("deaths", Integer),
    Column("reason", Text),  # this and the next are set by a failure
    Column("document", Text),
    required("first_at", Instant),
    Index("handled_in_order", "lane", "stage", "first_at"),
)

bus_records = Table(
    "bus_records",
    metadata,
    key("offset", Serial),
    required("lane"),
    required("topic"),
    required("key"),
    required("payload", LargeBinary),
    required("at", Instant),
    Index("bus_records_by_topic", "lane", "topic", "offset"),
    sqlite_autoincrement=True,  # an offset is never used twice, even after pruning
)

bus_positions = Table("bus_positions", metadata, key("lane"), key("group"), required("done_to", BigInteger))

dead_letters = Table(
    "dead_letters",
    metadata,
    key("id"),
    required("site"),
    required("stage"),
    required("event_id"),
    required("subject_id"),
    required("topic"),
    required("key"),
    required("payload", LargeBinary),
    required("reason"),
    required("error"),
    required("at", Instant),
    Column("redriven_at", Instant),
    Index("dead_letters_open", "site", "at", **where("redriven_at IS NULL")),
)
