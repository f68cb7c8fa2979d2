"""Tables of review: cases, notes, approvals and retries."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table, Text

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required, where

# A row for each submission that needs review or is quarantined, and only for as long as it does.
cases = Table(
    "cases",
    metadata,
    key("submission_id", ForeignKey("submissions.id")),
    required("site"),
    required("reason"),
    required("routine", Boolean),  # not urgent
    required("opened_at", Instant),
    Column("waits_until", Instant),  # for the list, as parked, or while it is read again
    Column("parked_by", Text),
    Column("assignee", Text),
    Column("escalated_by", Text),
    Column("claimed_by", Text),
    Column("claimed_until", Instant),
    required("claims", Integer),  # the version of the lease
    Column("notified_at", Instant),
    Column("recheck_at", Instant),  # when it is next compared with the list; null for at once
    Index("cases_to_recheck", "recheck_at", "site"),
    Index("cases_in_order", "site", "routine", "opened_at", "submission_id"),
    Index("cases_in_order_everywhere", "routine", "opened_at", "submission_id"),
    Index("cases_by_reason", "site", "reason", "routine", "opened_at", "submission_id"),
    Index("cases_waiting", "site", "waits_until", **where("waits_until IS NOT NULL")),
    Index("cases_by_assignee", "site", "assignee", **where("assignee IS NOT NULL")),
    Index("cases_escalated", "site", "escalated_by", **where("escalated_by IS NOT NULL")),
)

# The reasons that a case's open documents have besides the case's own.
further_reasons = Table(
    "further_reasons",
    metadata,
    key("submission_id", ForeignKey("cases.submission_id", ondelete="CASCADE")),
    key("reason"),
    required("site"),
    Index("further_reasons_by_reason", "site", "reason"),
)

# What a change to the list must touch to concern a case.
case_keys = Table(
    "case_keys",
    metadata,
    key("submission_id", ForeignKey("cases.submission_id", ondelete="CASCADE")),
    key("key"),
    required("site"),
    Index("case_keys_by_key", "site", "key"),
)

case_notes = Table(
    "case_notes",
    metadata,
    key("number", Serial),
    required("submission_id", ForeignKey("submissions.id")),
    required("text"),
    required("by"),
    required("at", Instant),
    Index("case_notes_by_submission", "submission_id"),
)

# A person's word that waits for a second person's.
approvals = Table(
    "approvals",
    metadata,
    key("submission_id", ForeignKey("submissions.id")),
    required("site"),
    required("ruling", Json),
    required("weighty", Json),
    required("asked_by"),
    required("asked_at", Instant),
    Index("approvals_by_site", "site", "asked_at"),
)

# Cases that a supervisor has asked to be retried, until they are sent on.
retries = Table("retries", metadata, key("submission_id", ForeignKey("submissions.id")), required("site"))
