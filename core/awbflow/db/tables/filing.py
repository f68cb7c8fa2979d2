"""Tables of submissions, derivatives, observations, decisions and filings."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required, where
from awbflow.domain.filenames import folded_name

_Bytewise = Text().with_variant(Text(collation="C"), "postgresql")  # so that a prefix is a range of the index

submissions = Table(
    "submissions",
    metadata,
    key("arrival", Serial),
    required("id"),
    required("site", ForeignKey("sites.name")),
    Column("parent_id", Text),  # this and the next are a member's container, and the file that arrived
    Column("root_id", Text),
    required("nesting", Integer),
    required("channel"),
    required("source_key"),
    required("name"),
    Column("folded_name", _Bytewise, default=lambda row: folded_name(row.get_current_parameters()["name"])),
    Column("sender", Text),
    Column("subject", Text),  # null unless it came in a mail
    Column("hints", Text),  # the numbers in paperless's text for it, parted by spaces
    Column("came_with", Json),  # a Context: its folders, a given AWB, and the keys of its mail's text
    required("urgent", Boolean),
    Column("is_urgent_by_list", Boolean),  # it was not sent so, and only some of its shipments may be
    Column("cut_off", Instant),  # by the list
    required("size", BigInteger),
    Column("sha256", Text),  # this and the next are null for a file too large to store, or stuck in its container
    Column("original", Text),
    required("received_at", Instant),
    Column("clean", Text),
    Column("pages", Integer),
    Column("page_kinds", Json),
    Column("skipped", Json),  # a container's parts that are no paperwork
    Column("depth", Integer),  # of the latest reading that has come or been asked for
    required("status"),
    Column("reason", Text),
    required("version", Integer),  # of its current decision, or 0
    required("is_retried", Boolean),  # it has been sent to be decided again
    required("list_seen", Integer),  # the newest list version that a waiting case was compared with
    UniqueConstraint("id"),
    UniqueConstraint("site", "source_key"),
    Index("submissions_by_site", "site", "arrival"),
    Index("submissions_by_root", "root_id", **where("root_id IS NOT NULL")),
    Index("submissions_by_name", "site", "folded_name", "arrival"),
    Index("submissions_by_content", "site", "sha256"),
    Index("submissions_by_status", "site", "status", "list_seen"),
    Index("submissions_by_reason", "site", "reason", **where("status = 'needs_review'")),
    Index("submissions_by_time", "site", "received_at", "arrival"),
    Index("submissions_by_status_and_time", "site", "status", "received_at", "arrival"),
    Index("submissions_by_original", "original", **where("original IS NOT NULL")),
    Index("submissions_with_original", "site", "received_at", "arrival", **where("original IS NOT NULL")),
    Index("submissions_by_parent", "site", "parent_id", "received_at", "arrival", **where("parent_id IS NOT NULL")),
)

strays = Table("strays", metadata, key("key"), required("announced_at", Instant), required("condemned", Boolean))

derivatives = Table(
    "derivatives",
    metadata,
    key("key"),
    required("site"),
    required("sha256"),
    required("recorded_at", Instant),
    Index("derivatives_by_input", "site", "sha256"),
    Index("derivatives_by_time", "site", "recorded_at", "key"),
)

observation_sets = Table(
    "observation_sets",
    metadata,
    key("id"),
    required("submission_id", ForeignKey("submissions.id")),
    required("origin", Json),
    required("survey", Json),
    required("observed_at", Instant),
    Index("observation_sets_by_submission", "submission_id"),
)

observations = Table(
    "observations",
    metadata,
    key("set_id", ForeignKey("observation_sets.id")),
    key("position", Integer),
    required("value"),
    required("detail", Json),
    Index("observations_by_value", "value"),
)

decisions = Table(
    "decisions",
    metadata,
    key("submission_id", ForeignKey("submissions.id")),
    key("version", Integer),
    required("site"),
    required("status"),
    Column("reason", Text),
    Column("method", Text),
    required("proposals", Json),
    Column("weighing", Json),
    Column("documents", Json),  # null if it was made without any
    required("pins", Json),
    required("decided_by"),
    Column("approved_by", Text),
    Column("why", Text),
    required("decided_at", Instant),
    Index("decisions_by_time", "site", "decided_at"),
)

filings = Table(
    "filings",
    metadata,
    key("id"),
    required("submission_id", ForeignKey("submissions.id")),
    required("version", Integer),  # of the latest decision that has it
    required("position", Integer),
    required("site"),
    required("awb"),
    required("pages", Json),
    required("clean"),
    required("tier"),
    Column("withdrawn_at", Instant),
    UniqueConstraint("submission_id", "version", "position"),
    Index("filings_by_shipment", "site", "awb"),
    Index("filings_withdrawn", "site", "withdrawn_at", **where("withdrawn_at IS NOT NULL")),
)

# What a filing was in each superseded decision after which it was kept.
kept_filings = Table(
    "kept_filings",
    metadata,
    key("filing_id", ForeignKey("filings.id", ondelete="CASCADE")),
    key("version", Integer),
    required("position", Integer),
    required("pages", Json),
)
