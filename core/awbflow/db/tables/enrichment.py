"""paperless-ngx, transcripts and model tagging. Filing and screening read none of these."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from awbflow.db.tables.columns import Instant, Json, key, metadata, required, where

paperless_notices = Table(
    "paperless_notices",
    metadata,
    key("site"),
    key("document_id", Integer),
    required("is_backfill", Boolean),
    required("noticed_at", Instant),  # the latest time
    required("due_at", Instant),  # during an attempt, the end of its lease
    required("failures", Integer),
    Column("failing_since", Instant),
    Column("cause", Text),
    Index("paperless_notices_in_order", "site", "is_backfill", "due_at", "document_id"),
    Index("paperless_notices_failing", "site", "failing_since", **where("failing_since IS NOT NULL")),
)

paperless_links = Table(
    "paperless_links",
    metadata,
    key("submission_id"),
    required("site"),
    required("document_id", Integer),
    required("added_at", Instant),  # there. Another server has other documents under the same ids.
    required("checksum"),
    required("linked_at", Instant),
    required("written", Json),
    Index("paperless_links_by_document", "site", "document_id"),
)

extras = Table(
    "extras",
    metadata,
    key("submission_id"),
    key("stage"),
    required("site"),
    required("due_at", Instant),  # once it is sent, when it counts as lost
    required("is_sent", Boolean),
    required("failures", Integer),
    Column("outage", Text),
    Index("extras_in_order", "stage", "site", "due_at"),
    Index("extras_resting", "stage", "site", "due_at", **where("outage IS NOT NULL")),
)

transcripts = Table(
    "transcripts",
    metadata,
    key("submission_id"),
    required("site"),
    Column("object", Text),  # null if none could be made
    required("is_whole", Boolean),
)

taggings = Table(
    "taggings",
    metadata,
    key("submission_id"),
    required("site"),
    required("status"),
    required("answer", Json),
    Column("server", Text),  # null if no text was sent
    required("at", Instant),
    Index("taggings_failed", "site", "at", **where("status = 'failed'")),
)
