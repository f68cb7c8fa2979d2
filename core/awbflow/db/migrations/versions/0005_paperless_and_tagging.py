"""paperless-ngx, transcripts and model tagging."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Instant, Json, where

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("hints", sa.Text(), nullable=True))
    op.create_table(
        "paperless_notices",
        sa.Column("site", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("document_id", "failures")),
        sa.Column("is_backfill", sa.Boolean(), nullable=False),
        *(sa.Column(name, Instant, nullable=False) for name in ("noticed_at", "due_at")),
        sa.Column("failing_since", Instant, nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("site", "document_id", name="paperless_notices_pk"),
    )
    op.create_index("paperless_notices_in_order", "paperless_notices", ["site", "is_backfill", "due_at", "document_id"])
    failing = where("failing_since IS NOT NULL")
    op.create_index("paperless_notices_failing", "paperless_notices", ["site", "failing_since"], **failing)
    _for_a_submission(
        "paperless_links",
        sa.Column("document_id", sa.Integer(), nullable=False),
        *(sa.Column(name, Instant, nullable=False) for name in ("added_at", "linked_at")),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("written", Json, nullable=False),
    )
    op.create_index("paperless_links_by_document", "paperless_links", ["site", "document_id"])
    _for_a_submission(
        "extras",
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("due_at", Instant, nullable=False),
        sa.Column("is_sent", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("outage", sa.Text(), nullable=True),
        also_by=("stage",),
    )
    op.create_index("extras_in_order", "extras", ["stage", "site", "due_at"])
    op.create_index("extras_resting", "extras", ["stage", "site", "due_at"], **where("outage IS NOT NULL"))
    _for_a_submission(
        "transcripts",
        sa.Column("object", sa.Text(), nullable=True),
        sa.Column("is_whole", sa.Boolean(), nullable=False),
    )
    _for_a_submission(
        "taggings",
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("answer", Json, nullable=False),
        sa.Column("server", sa.Text(), nullable=True),
        sa.Column("at", Instant, nullable=False),
    )
    op.create_index("taggings_failed", "taggings", ["site", "at"], **where("status = 'failed'"))


def _for_a_submission(table: str, *columns: sa.schema.SchemaItem, also_by: tuple[str, ...] = ()) -> None:
    op.create_table(
        table,
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("submission_id", "site")),
        *columns,
        sa.PrimaryKeyConstraint("submission_id", *also_by, name=f"{table}_pk"),
    )
