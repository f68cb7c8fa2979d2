"""Tables of the digests that tell supervisors of cases."""

from sqlalchemy import Column, Index, Integer, Table, Text

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required

last_digests = Table("last_digests", metadata, key("site"), required("made_at", Instant))

# A digest for each recipient, until it is sent. A recipient's oldest row holds the lease and the wait for them all.
unsent_digests = Table(
    "unsent_digests",
    metadata,
    key("number", Serial),
    required("site"),
    required("recipient"),
    required("digest", Json),
    required("due_at", Instant),
    required("attempts", Integer),
    Column("trouble", Text),
    Index("unsent_digests_in_order", "site", "recipient", "number"),
    sqlite_autoincrement=True,  # a slow sender must not take a later digest for the one that it has sent
)
