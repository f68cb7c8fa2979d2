"""How far each mailbox's folder has been read."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Json

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("mailboxes", sa.Column("position", Json, nullable=True))
