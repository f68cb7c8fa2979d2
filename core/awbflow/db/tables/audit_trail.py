"""The audit trail. Triggers let an entry be sealed once, and refuse any other change."""

from sqlalchemy import BigInteger, Column, Index, Table, Text

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required, where

NOT_BY_SYSTEM = "actor <> 'system'"
BY_PEOPLE = f"{NOT_BY_SYSTEM} AND action <> 'submission.received'"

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
    Column("position", BigInteger),  # in its site's chain. This and the next two are its seal.
    Column("sealed_at", Instant),
    Column("hash", Text),
    Index("audit_by_time", "site", "at", "number"),
    Index("audit_by_action", "site", "action", "at", "number"),
    Index("audit_by_subject", "site", "subject", "at", "number"),
    Index("audit_by_actor", "site", "actor", "at", "number", **where(NOT_BY_SYSTEM)),
    Index("audit_by_people", "site", "at", "number", **where(BY_PEOPLE)),
    Index("audit_chain", "site", "position", unique=True, **where("position IS NOT NULL")),
    Index("audit_unsealed", "number", **where("position IS NULL")),
)

# People's own words. An entry holds only their salted hash, so a row here can be erased and the chain still holds.
audit_reasons = Table(
    "audit_reasons",
    metadata,
    key("hash"),
    required("site"),
    Column("subject", Text),
    required("salt"),
    required("text"),
    Index("audit_reasons_by_subject", "site", "subject"),
)
