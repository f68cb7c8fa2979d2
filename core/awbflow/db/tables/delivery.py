"""Tables of actions, their attempts, and the state of their targets."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required, where

actions = Table(
    "actions",
    metadata,
    key("number", Serial),
    required("id"),
    required("site"),
    required("subject_id"),
    Column("awb", Text),
    required("target"),
    required("kind"),
    required("folder"),
    required("name"),
    Column("object", Text),
    Column("body", Text),
    Column("undoes", Text),  # the action whose file this one takes away
    required("state"),
    required("attempts", Integer),
    Column("cause", Text),
    Column("staged_in", Json),
    Column("staged_as", Text),
    Column("staged_at", Instant),
    Column("delivered_as", Text),
    Column("sha256", Text),  # of what was staged
    required("created_at", Instant),
    Column("due_at", Instant),
    Column("done_at", Instant),
    Column("uncollected_since", Instant),  # for a batch that was still at its target when last looked for
    Column("missing_at", Instant),  # for one that left it otherwise than to a printer, or may have
    UniqueConstraint("id"),
    Index("actions_open", "site", "target", "due_at", "number", **where("done_at IS NULL")),
    Index("actions_open_in_order", "site", "number", **where("done_at IS NULL")),
    Index("actions_failing", "site", "number", **where("done_at IS NULL AND cause IS NOT NULL")),
    Index("actions_unknown", "site", "number", **where("done_at IS NULL AND state = 'unknown'")),
    Index("actions_reports", "site", "target", "due_at", "number", **where("done_at IS NULL AND kind = 'refresh'")),
    Index("actions_by_subject", "subject_id"),
    Index("actions_by_site", "site", "number"),
    Index("actions_by_shipment", "site", "awb", **where("awb IS NOT NULL")),
    Index("actions_uncollected", "site", "target", "uncollected_since", **where("uncollected_since IS NOT NULL")),
)

# An open action stands in a line for each thing that it concerns, and goes when it is first in all of them.
action_lines = Table(
    "action_lines",
    metadata,
    key("line"),
    key("action", BigInteger),
    Index("action_lines_by_action", "action"),
)

action_attempts = Table(
    "action_attempts",
    metadata,
    key("action_id", ForeignKey("actions.id")),
    key("number", Integer),
    required("started_at", Instant),
    Column("ended_at", Instant),
    Column("result", Text),
    Column("detail", Text),
    Column("by", Text),
)

target_outages = Table(
    "target_outages",
    metadata,
    key("site"),
    key("target"),
    required("failures", Integer),
    required("rests_until", Instant),
)

folder_marks = Table(
    "folder_marks",
    metadata,
    key("path"),
    Column("mark", Text),
    Column("next_mark", Text),
    Column("accepted_at", Instant),
    Column("replaced_at", Instant),
)

folder_troubles = Table(
    "folder_troubles",
    metadata,
    key("site"),
    key("target"),  # empty for the site's hot folder
    required("cause"),
    required("can_accept", Boolean),
    required("seen_at", Instant),
)
