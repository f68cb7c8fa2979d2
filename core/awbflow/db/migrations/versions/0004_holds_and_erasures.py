"""Legal holds, erasures and their tombstones, and what retention looks things up by."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.migrations.indexes import BigIndex
from awbflow.db.tables.columns import Instant, Json, where

revision = "0004"
down_revision = "0003"
big_indexes = [
    BigIndex("submissions_by_original", "submissions", "original", where="original IS NOT NULL"),
    BigIndex("submissions_with_original", "submissions", "site, received_at, arrival", where="original IS NOT NULL"),
    BigIndex("derivatives_by_time", "derivatives", "site, recorded_at, key"),
    BigIndex("amendments_by_original", "amendments", "original_filing"),
    BigIndex("replay_items_by_submission", "replay_items", "submission_id"),
    BigIndex("idempotency_keys_by_content", "idempotency_keys", "site, sha256"),
]


def upgrade() -> None:
    op.add_column("actions", sa.Column("sha256", sa.Text(), nullable=True))
    op.add_column("shipments", sa.Column("last_erased_file", sa.Integer(), nullable=True))
    op.create_table(
        "holds",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("id", "site", "extent", "name", "why", "placed_by")),
        sa.Column("placed_at", Instant, nullable=False),
        sa.Column("lifted_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("id", name="holds_pk"),
    )
    op.create_index("holds_standing", "holds", ["site"], **where("lifted_at IS NULL"))
    op.create_table(
        "erasures",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("id", "site", "ordered_by")),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("extent", "name", "attestation")),
        sa.Column("ordered_at", Instant, nullable=False),
        sa.Column("tally", Json, nullable=False),
        sa.Column("finished_at", Instant, nullable=True),
        sa.Column("due_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("id", name="erasures_pk"),
    )
    op.create_index("erasures_ordered", "erasures", ["site", "ordered_at"], **where("extent IS NOT NULL"))
    op.create_index("erasures_due", "erasures", ["due_at"], **where("due_at IS NOT NULL"))
    op.create_table(
        "tombstones",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("submission_id", "erasure_id", "site")),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("sha256", "original")),
        sa.ForeignKeyConstraint(["erasure_id"], ["erasures.id"], name="tombstones_erasure_id_fk"),
        sa.PrimaryKeyConstraint("submission_id", name="tombstones_pk"),
    )
    op.create_index("tombstones_by_content", "tombstones", ["site", "sha256"])
    op.create_index("tombstones_by_erasure", "tombstones", ["erasure_id"])
    op.create_table(
        "chores",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("name", name="chores_pk"),
    )
