"""Tables of screenings, repeats, batches, the print queue and the files in PROCESSED."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required, where

shipments = Table(
    "shipments",
    metadata,
    key("site"),
    key("awb"),
    required("screened_at", Instant),
    Column("last_erased_file", Integer),  # so that its name in PROCESSED is never another's
)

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

# A printed page that is much like an earlier one, and was proved to differ from it.
amendments = Table(
    "amendments",
    metadata,
    key("filing_id", ForeignKey("filings.id")),
    key("page", Integer),
    Column("original_filing", ForeignKey("filings.id")),
    Column("original_document", Text),
    required("original_page", Integer),
    Index("amendments_by_original", "original_filing"),
)

# A filing's repeats and amendments in sum, so that a site's can be listed by kind.
likenesses = Table(
    "likenesses",
    metadata,
    key("filing_id", ForeignKey("filings.id")),
    key("kind"),
    required("site"),
    required("pages", Json),
    required("found_at", Instant),
    Index("likenesses_in_order", "site", "kind", "found_at", "filing_id"),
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
    Column("reprint_of", ForeignKey("batches.id")),
    required("closed_at", Instant),
    Column("built_at", Instant),
    Column("pdf", Text),
    Column("tiff", Text),
    Column("finished_at", Instant),  # when its deliveries were ordered, or it was given up
    UniqueConstraint("site", "name"),
    Index("batches_by_time", "site", "closed_at"),
    Index("batches_uncleared", "site", "closed_at", **where("pdf IS NOT NULL")),
    Index("batches_unfinished", "site", **where("finished_at IS NULL")),
    Index("batches_reprinting", "reprint_of", **where("reprint_of IS NOT NULL")),
)

batch_covers = Table(
    "batch_covers",
    metadata,
    key("batch_id", ForeignKey("batches.id")),
    key("position", Integer),
    required("site"),
    required("awb"),
    required("seq", BigInteger),
    required("tier"),
    required("urgent", Boolean),
    required("notes", Json),
    Index("batch_covers_by_shipment", "site", "awb"),
)

batch_parts = Table(
    "batch_parts",
    metadata,
    key("id"),
    required("site"),
    required("series"),
    required("awb"),
    required("filing_id", ForeignKey("filings.id")),
    required("arrival", BigInteger),
    required("pages", Json),  # once its batch is built, a long page is listed once for each of its sheets
    required("page_count", Integer),
    required("queued_at", Instant),
    required("urgent", Boolean),
    required("flushed", Boolean),
    Column("continues", Text),  # the batch that holds the shipment's earlier pages
    Column("seq", BigInteger),  # of their cover
    Column("batch_id", ForeignKey("batches.id")),
    Column("position", Integer),
    Index("batch_parts_waiting", "site", "series", "arrival", **where("batch_id IS NULL")),
    Index("batch_parts_waiting_by_shipment", "site", "awb", **where("batch_id IS NULL")),
    # A waiting part has no position either. Queries that say so can use no other index, however old the statistics are.
    Index("batch_parts_waiting_since", "site", "series", "arrival", **where("position IS NULL")),
    Index("batch_parts_urgent", "site", "series", "arrival", **where("position IS NULL AND urgent")),
    Index("batch_parts_flushed", "site", "series", "arrival", **where("position IS NULL AND flushed")),
    Index("batch_parts_begun", "site", "series", "arrival", **where("position IS NULL AND continues IS NOT NULL")),
    Index("batch_parts_placed", "site", "arrival", "page_count", **where("batch_id IS NOT NULL")),
    Index("batch_parts_by_batch", "batch_id"),
    Index("batch_parts_by_filing", "filing_id"),
)

processed = Table(
    "processed",
    metadata,
    key("id"),
    required("site"),
    required("awb"),
    required("number", Integer),
    required("filing_id", ForeignKey("filings.id")),
    required("pages", Json),
    Column("withdrawn_at", Instant),
    UniqueConstraint("site", "awb", "number"),
    Index("processed_by_filing", "filing_id"),
)
