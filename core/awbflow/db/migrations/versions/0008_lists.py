"""Removals by hand, the file that a list came from, and when the archive last had a shipment's document."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Instant, Json

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "list_removals",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("is_standing", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("site", "awb", "version", name="list_removals_pk"),
    )
    op.add_column("list_versions", sa.Column("followed", Json, nullable=True))
    op.add_column("list_watches", sa.Column("short", Json, nullable=True))
    op.add_column("archive_answers", sa.Column("last_archived_at", Instant, nullable=True))
