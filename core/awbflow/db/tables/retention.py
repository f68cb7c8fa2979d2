"""Tables of legal holds, erasures, tombstones, retention's schedule and the restore checkpoint."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Table, Text

from awbflow.db.tables.columns import Instant, Json, key, metadata, required, where

holds = Table(
    "holds",
    metadata,
    key("id"),
    required("site"),
    required("extent"),
    required("name"),
    required("why"),  # emptied when it is lifted
    required("placed_by"),
    required("placed_at", Instant),
    Column("lifted_at", Instant),
    Index("holds_standing", "site", **where("lifted_at IS NULL")),
)

erasures = Table(
    "erasures",
    metadata,
    key("id"),
    required("site"),
    Column("extent", Text),  # this and the next are null for retention's
    Column("name", Text),
    required("ordered_by"),
    required("ordered_at", Instant),
    required("tally", Json),
    Column("finished_at", Instant),
    Column("attestation", Text),
    Column("due_at", Instant),  # null once it has been gone over a second time
    Index("erasures_ordered", "site", "ordered_at", **where("extent IS NOT NULL")),
    Index("erasures_due", "due_at", **where("due_at IS NOT NULL")),
)

tombstones = Table(
    "tombstones",
    metadata,
    key("submission_id"),  # no foreign key: a restored database may never have known it
    required("erasure_id", ForeignKey("erasures.id")),
    required("site"),
    Column("sha256", Text),
    Column("original", Text),
    Index("tombstones_by_content", "site", "sha256"),
    Index("tombstones_by_erasure", "erasure_id"),
)

# One row at most. Its number only grows, and the store has a copy.
checkpoints = Table("checkpoints", metadata, key("name"), required("number", BigInteger), required("digest"))

chores = Table("chores", metadata, key("name"), required("due_at", Instant))
