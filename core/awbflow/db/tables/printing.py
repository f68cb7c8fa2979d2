"""A filing's way to the printer."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required, where

shipments = Table("shipments", metadata, key("site"), key("awb"), required("screened_at", Instant))

screenings = Table(
    "screenings",
    metadata,
    key("filing_id", ForeignKey("filings.id")),
    required("kept_pages", Json),
    required("outcome"),
    Column("unchecked", Text),  # the cause
    required("is_resend", Boolean),
    required("screened_at", Instant),
)

repeats = Table(
    "repeats",
    metadata,
    key("number", Serial),
    required("filing_id", ForeignKey("filings.id")),
    required("page", Integer),
    Column("original_filing", ForeignKey("filings.id")),
    Column("original_document", Text),  # in the archive
    required("original_page", Integer),
    required("evidence"),
    required("standing"),
    Column("distance", Integer),
    Column("similarity", Integer),
    Column("released_by", Text),
    required("found_at", Instant),
    Column("superseded_at", Instant),
    Index("repeats_by_filing", "filing_id"),
    Index("repeats_by_original", "original_filing"),
)

batch_series = Table(
    "batch_series",
    metadata,
    key("site"),
    key("series"),
    required("last_number", Integer),
    required("last_seq", BigInteger),
)

batches = Table(
    "batches",
    metadata,
    key("id"),
    required("site"),
    required("name"),
    required("closed_at", Instant),
    Column("built_at", Instant),
    UniqueConstraint("site", "name"),
)

batch_parts = Table(
    "batch_parts",
    metadata,
    key("id"),
    required("site"),
    required("awb"),
    required("filing_id", ForeignKey("filings.id")),
    required("arrival", BigInteger),
    required("pages", Json),
    required("page_count", Integer),
    required("queued_at", Instant),
    required("urgent", Boolean),
    required("flushed", Boolean),
    Column("continues", Text),  # the name of the batch that holds the shipment's earlier pages
    Column("seq", BigInteger),
    Column("batch_id", ForeignKey("batches.id")),
    Column("position", Integer),
    Index("batch_parts_waiting", "site", "arrival", **where("batch_id IS NULL")),
    Index("batch_parts_by_batch", "batch_id"),
    Index("batch_parts_by_filing", "filing_id"),
)

actions = Table(
    "actions",
    metadata,
    key("number", Serial),
    required("id"),
    required("site"),
    required("subject_id"),
    required("target"),
    required("folder"),
    required("name"),
    required("object"),
    Column("undoes", Text),  # the action whose file this one takes away
    required("state"),
    required("attempts", Integer),
    Column("cause", Text),  # why the last attempt failed
    Column("staged_in", Text),  # the target's path at that time
    Column("staged_as", Text),
    Column("delivered_as", Text),
    required("created_at", Instant),
    required("due_at", Instant),
    Column("done_at", Instant),
    UniqueConstraint("id"),
    Index("actions_open", "due_at", **where("done_at IS NULL")),
    Index("actions_by_subject", "subject_id"),
)
