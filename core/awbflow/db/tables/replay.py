"""Replays, and what they find."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from awbflow.db.tables.columns import Instant, Json, Serial, key, metadata, required

replays = Table(
    "replays",
    metadata,
    key("id", Serial),
    required("site", ForeignKey("sites.name")),
    required("plan", Json),
    required("state"),
    required("expected", Integer),  # submissions, as counted at its start
    required("cursor", Json),
    Column("paced_to", Instant),  # null until a feeder has taken it up
    required("started_by"),
    required("started_at", Instant),
    required("confirmed_by", Json),
    Column("confirmed_at", Instant),  # by as many people as it needs
    Column("ended_at", Instant),
    Index("replays_by_state", "state"),
)

replay_items = Table(
    "replay_items",
    metadata,
    key("replay_id", ForeignKey("replays.id")),
    key("submission_id", ForeignKey("submissions.id")),
    required("arrival", BigInteger),
    required("from_topic", Boolean),
    Column("original", Text),
    required("result"),
    Column("summary", Text),
    Column("release", Text),
    Column("rebuilt", Integer),  # how many decisions
    Column("findings", Json),
    Column("correction", Json),  # all that is needed to append it
    Index("replay_items_by_submission", "submission_id"),
    Index("replay_items_in_order", "replay_id", "result", "arrival"),
)
