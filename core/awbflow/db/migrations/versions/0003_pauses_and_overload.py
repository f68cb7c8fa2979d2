"""Paused stages, overloaded sites and the deep reads that they have put off."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Instant, Serial

revision = "0003"
down_revision = "0002"
harmless = {"submissions: deleting is now restrained by deferred_reads_submission_id_fk": "No code deletes one."}


def upgrade() -> None:
    op.create_table(
        "pauses",
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=True),
        sa.Column("at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("stage", name="pauses_pk"),
    )
    op.create_table(
        "overloads",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("shedding", sa.Integer(), nullable=False),
        sa.Column("judged_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", name="overloads_pk"),
    )
    op.create_table(
        "deferred_reads",
        sa.Column("number", Serial, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="deferred_reads_submission_id_fk"),
        sa.PrimaryKeyConstraint("number", name="deferred_reads_pk"),
    )
    op.create_index("deferred_reads_in_order", "deferred_reads", ["site", "number"])
