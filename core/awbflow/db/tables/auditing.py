"""The audit trail."""

from sqlalchemy import Column, Index, Table, Text

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required

audit = Table(
    "audit",
    metadata,
    key("number", Serial),
    required("site"),  # * for what concerns no one site, such as a sign-in
    required("at", Instant),
    required("actor"),
    required("action"),
    Column("subject", Text),
    required("facts", Json),
    Index("audit_by_time", "site", "at"),
)
