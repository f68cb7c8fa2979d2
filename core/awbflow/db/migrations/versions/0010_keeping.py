"""The checkpoint, and no period for originals and decisions where nobody chose one."""

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Json

revision = "0010"
down_revision = "0009"
harmless = {"sites: read whole under a lock": "It has a row for each site, and no more."}


def upgrade() -> None:
    op.create_table(
        "checkpoints",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="checkpoints_pk"),
    )
    _drop_unchosen_periods()


def _drop_unchosen_periods() -> None:
    """Every site was stored with seven years. Only the audit trail tells whether someone chose them."""
    db = op.get_bind()
    sites = sa.table("sites", sa.column("name"), sa.column("config", Json))
    audit = sa.table("audit", sa.column("site"), sa.column("action"), sa.column("facts", Json))
    for name, config in db.execute(sa.select(sites).with_for_update(key_share=True)).all():
        entries = db.scalars(sa.select(audit.c.facts).where(audit.c.site == name, audit.c.action == "retention.set"))
        chosen = {setting.removeprefix("retention.") for facts in entries for setting in facts.get("changed", ())}
        periods = dict(config.get("retention", {}))
        for kind in {"original_years", "decision_years"} - chosen:
            if periods.get(kind) == 7:
                del periods[kind]
        if "decision_years" in periods:  # an original goes with its decision
            periods.setdefault("original_years", periods["decision_years"])
        db.execute(sa.update(sites).where(sites.c.name == name).values(config=config | {"retention": periods}))
