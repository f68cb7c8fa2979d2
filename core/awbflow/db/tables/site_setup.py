"""Sites, their keys, lists and policies."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from awbflow.db.tables.columns import Instant, Json, key, metadata, required, where

sites = Table("sites", metadata, key("name"), required("config", Json), required("changed_at", Instant))

api_keys = Table(
    "api_keys",
    metadata,
    key("id"),
    required("site", ForeignKey("sites.name")),
    required("label"),
    required("scopes", Json),
    required("sha256"),
    required("created_at", Instant),
    Column("revoked_at", Instant),
    UniqueConstraint("sha256"),
)

list_versions = Table(
    "list_versions",
    metadata,
    key("site", ForeignKey("sites.name")),
    key("version", Integer),
    required("numbers", Integer),
    required("added", Integer),
    required("removed", Integer),
    required("changed", Integer),  # in priority, cut-off or references
    required("source", Json),
    required("warnings", Json),
    required("imported_at", Instant),
    Column("followed", Json),  # the outline of the file that a watch or a run took whole at this version
    Column("formats", Json),  # of its numbers; null if release 0.1.0 wrote it
    Column("touched", Json),  # what it changed, until the cases are checked; null if that could be anything
)

# The version up to which a list's changes have been checked against the site's open cases.
list_rechecks = Table("list_rechecks", metadata, key("site"), required("version", Integer))

list_entries = Table(
    "list_entries",
    metadata,
    key("site"),
    key("awb"),
    key("added_in", Integer),
    Column("removed_in", Integer),
    required("is_priority", Boolean),
    Column("cut_off", BigInteger),  # in Unix seconds, which load in bulk alike in both databases
    required("by_hand", Boolean),
    Index("list_entries_live", "site", "awb", unique=True, **where("removed_in IS NULL")),
    Index("list_entries_by_cut_off", "site", "cut_off", "awb", **where("removed_in IS NULL AND cut_off IS NOT NULL")),
)

list_houses = Table(
    "list_houses",
    metadata,
    key("site"),
    key("house"),
    key("master"),
    key("added_in", Integer),
    Column("removed_in", Integer),
    Index("list_houses_by_master", "site", "master", "house"),
)

list_references = Table(
    "list_references",
    metadata,
    key("site"),
    key("hash", BigInteger),
    key("awb"),  # empty for a reference that is no one shipment's
    key("added_in", Integer),
    Column("removed_in", Integer),
    required("header"),
    Column("other_cells", Text),  # null once its shipment is erased
    Index("list_references_by_removal", "site", "removed_in"),
)

awaited_references = Table(
    "awaited_references",
    metadata,
    Column("submission_id", ForeignKey("submissions.id", ondelete="CASCADE"), primary_key=True),
    required("short_hashes", Json),
)

list_removals = Table(
    "list_removals",
    metadata,
    key("site"),
    key("awb"),
    key("version", Integer),
    required("is_standing", Boolean),  # a reload leaves the number out
)

list_watches = Table(
    "list_watches",
    metadata,
    key("site", ForeignKey("sites.name")),
    required("path"),
    required("layout", Json),
    required("turn"),
    required("is_asked", Boolean),
    Column("judged", Text),
    Column("trouble", Text),
    Column("unreachable", Text),
    Column("short", Json),
)

list_refusals = Table(
    "list_refusals",
    metadata,
    key("site", ForeignKey("sites.name")),
    required("refused_at", Instant),
    required("source", Json),
    required("why"),
    Column("confirm_id", Text),  # this and the next are null unless it waits to be confirmed
    Column("held", LargeBinary),
)

policies = Table(
    "policies",
    metadata,
    key("site", ForeignKey("sites.name")),
    key("version", Integer),
    required("policy", Json),
    required("effective_at", Instant),
    required("recorded_at", Instant),
    required("recorded_by"),
    Column("note", Text),
)

calibrators = Table(
    "calibrators",
    metadata,
    key("site"),  # empty for one that a release has shipped
    key("id"),
    required("calibrator", Json),
    required("recorded_at", Instant),
)
