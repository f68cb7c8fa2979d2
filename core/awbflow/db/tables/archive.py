"""Tables of the document archive's cached answers and copies, and of open questions to it."""

from sqlalchemy import Column, ForeignKey, Index, Integer, Table, Text

from awbflow.db.tables.columns import Instant, key, metadata, required

archive_answers = Table(
    "archive_answers",
    metadata,
    key("site"),
    key("awb"),
    required("archive"),  # its identity
    required("answer"),
    required("asked_at", Instant),
    required("expires_at", Instant),
    Column("last_archived_at", Instant),
)

archive_questions = Table(
    "archive_questions",
    metadata,
    key("submission_id", ForeignKey("submissions.id")),
    required("set_id"),
    required("site"),
    required("awb"),
    required("asked_at", Instant),
    Index("archive_questions_by_shipment", "site", "awb"),
    Index("archive_questions_in_order", "site", "asked_at"),
)

archive_copies = Table(
    "archive_copies",
    metadata,
    key("site"),
    key("awb"),
    key("document"),
    required("stamp"),
    required("fetched_at", Instant),
    Column("sha256", Text),  # null for one that could not be opened
    required("pages", Integer),
    Column("clean", Text),
)
