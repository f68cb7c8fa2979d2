"""The table of how far the members of each mail or ZIP file have been read."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table, Text

from awbflow.db.tables.columns import key, metadata, required, where

family_progress = Table(
    "family_progress",
    metadata,
    key("submission_id", ForeignKey("submissions.id", ondelete="CASCADE")),
    required("family"),  # the id of its outermost mail, or else of the file that arrived
    required("folder"),  # an id for its container and its folder there
    required("round", Integer),
    Column("own_set", Text),
    Column("latest_set", Text),
    required("needs_relatives", Boolean),
    Column("waits_at", Integer),  # the round that it waits for its relatives to reach
    Index("family_progress_by_folder", "family", "folder"),
    Index("family_progress_by_round", "family", "round"),
    Index("family_progress_waiting", "family", "waits_at", **where("waits_at IS NOT NULL")),
)
