"""The marks of target folders, folders that cannot be used, and batches that went missing uncollected."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Instant

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("actions", sa.Column("missing_at", Instant, nullable=True))
    op.create_table(
        "folder_marks",
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("mark", sa.Text(), nullable=True),
        sa.Column("next_mark", sa.Text(), nullable=True),
        sa.Column("accepted_at", Instant, nullable=True),
        sa.Column("replaced_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("path", name="folder_marks_pk"),
    )
    op.create_table(
        "folder_troubles",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("can_accept", sa.Boolean(), nullable=False),
        sa.Column("seen_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", "target", name="folder_troubles_pk"),
    )
