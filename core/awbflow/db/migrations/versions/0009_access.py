"""Permits for emergency access, the sites that each password opens, and the forms that have been sent."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from awbflow.db.tables.columns import Instant, Json

revision = "0009"
down_revision = "0008"
harmless = {"accounts: read whole under a lock": "It has a row for each person."}


def upgrade() -> None:
    links = _latest_links() if op.get_bind().scalar(sa.text("SELECT count(*) FROM accounts")) else {}
    op.add_column("accounts", sa.Column("invited_by", sa.Text(), nullable=True))
    op.add_column("accounts", sa.Column("password_sites", Json, nullable=True))
    accounts = sa.table("accounts", sa.column("name"), sa.column("invited_by"), sa.column("password_sites", Json))
    for name, (maker, sites) in links.items():
        limit = sa.null() if sites is None else sorted(sites)
        op.execute(accounts.update().where(accounts.c.name == name).values(invited_by=maker, password_sites=limit))
    op.create_table(
        "emergency_permits",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("account", "site", "role")),
        sa.ForeignKeyConstraint(
            ["account"], ["accounts.name"], name="emergency_permits_account_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("account", "site", name="emergency_permits_pk"),
    )
    op.create_table(
        "sent_forms",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("sent_at", Instant, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("answer", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="sent_forms_pk"),
    )
    op.create_index("sent_forms_by_state", "sent_forms", ["state", "sent_at"])


def _latest_links() -> dict[str, tuple[str, set[str] | None]]:
    """By account: who made its password's link in the console, and the sites that it may open, or None for any.

    Only the audit trail knows, so this follows it from the start.
    """
    columns = (sa.column(name, sa.Text()) for name in ("site", "actor", "action", "subject"))
    audit = sa.table("audit", *columns, sa.column("number"), sa.column("facts", Json))
    sites = ["*", *op.get_bind().scalars(sa.text("SELECT name FROM sites"))]
    wanted = audit.c.site.in_(sites), audit.c.action.in_(("role.given", "role.taken", "account.invited"))
    roles: dict[str, dict[tuple[str, bool], str]] = defaultdict(dict)
    links: dict[str, tuple[str, set[str] | None]] = {}

    def administered_by(name: str) -> set[str]:
        theirs = {site for (site, _), role in roles[name].items() if role == "administrator"}
        limit = links[name][1] if name in links else None
        return theirs if limit is None else limit if "*" in theirs else theirs & limit

    for entry in op.get_bind().execute(sa.select(audit).where(*wanted).order_by(audit.c.number)).all():
        name, place = entry.subject, (entry.site, entry.actor == "provider")
        if entry.action == "role.given":
            roles[name][place] = entry.facts["role"]
        elif entry.action == "role.taken":
            roles[name].pop(place, None)
        elif entry.actor.startswith("user "):
            reach = administered_by(maker := entry.actor.removeprefix("user "))
            links[name] = maker, None if "*" in reach else reach | {entry.site}
        else:
            links.pop(name, None)
    for name, (maker, limit) in links.items():
        if limit and "*" not in (held := {site for site, _ in roles[name]}):
            links[name] = maker, limit & held
    return links
