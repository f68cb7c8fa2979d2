"""Filings that outlast a decision."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Json

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "kept_filings",
        sa.Column("filing_id", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("version", "position")),
        sa.Column("pages", Json, nullable=False),
        sa.PrimaryKeyConstraint("filing_id", "version", name="kept_filings_pk"),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="kept_filings_filing_id_fk", ondelete="CASCADE"),
    )
