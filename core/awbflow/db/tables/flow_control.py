"""Tables of flow control: paused stages, load shedding and deferred reads."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from awbflow.db.tables.columns import Instant, Serial, key, metadata, required

pauses = Table("pauses", metadata, key("stage"), required("by"), Column("why", Text), required("at", Instant))

# A row only while a site is behind.
overloads = Table("overloads", metadata, key("site"), required("shedding", Integer), required("judged_at", Instant))

deferred_reads = Table(
    "deferred_reads",
    metadata,
    key("number", Serial),
    required("site"),
    required("submission_id", ForeignKey("submissions.id")),
    required("payload", LargeBinary),
    Index("deferred_reads_in_order", "site", "number"),
)
