"""Adds what corrections, target folders, lists, access, retention and mailboxes keep.

That is: a decision's documents, and filings that outlast a decision; folders' marks and troubles, and batches that went
missing uncollected; removals by hand, a list's file and references, those that cases wait for, and when the archive
last had a shipment's document; emergency permits, the sites that each password opens, and sent forms; the checkpoint;
how far each mailbox's folder has been read; what a file came with, and how far its relatives have been read; and why a
file is urgent, and a case's further reasons; and a list's formats, houses and masters; and what
finds the cases that a list's change concerns.
"""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from awbflow.db.migrations.indexes import BigIndex
from awbflow.db.tables.columns import Instant, Json, where

revision = "0006"
down_revision = "0005"
big_indexes = [
    BigIndex("outbox_by_event", "outbox", "event_id"),
    BigIndex("outbox_due", "outbox", "lane, due_at", where="sent_at IS NULL"),
    BigIndex("batch_parts_waiting_since", "batch_parts", "site, series, arrival", "position IS NULL"),
    BigIndex("batch_parts_urgent", "batch_parts", "site, series, arrival", "position IS NULL AND urgent"),
    BigIndex("batch_parts_flushed", "batch_parts", "site, series, arrival", "position IS NULL AND flushed"),
    BigIndex("batch_parts_begun", "batch_parts", "site, series, arrival", "position IS NULL AND continues IS NOT NULL"),
    BigIndex("actions_reports", "actions", "site, target, due_at, number", "done_at IS NULL AND kind = 'refresh'"),
]
harmless = {
    "accounts: read whole under a lock": "It has a row for each person.",
    "cases: read whole under a lock": "It has only the open cases, and one index of them is quickly built.",
    "sites: read whole under a lock": "It has a row for each site, and no more.",
    "outbox: index outbox_unsent dropped or renamed": "The previous release finds the same rows by outbox_due.",
}


def upgrade() -> None:
    # The audit trail is read first, while no table is locked.
    links = _latest_links() if op.get_bind().scalar(sa.text("SELECT count(*) FROM accounts")) else {}
    _drop_unchosen_periods()
    _drop_unchosen_formats()
    op.create_table(
        "kept_filings",
        sa.Column("filing_id", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("version", "position")),
        sa.Column("pages", Json, nullable=False),
        sa.PrimaryKeyConstraint("filing_id", "version", name="kept_filings_pk"),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="kept_filings_filing_id_fk", ondelete="CASCADE"),
    )
    op.add_column("decisions", sa.Column("documents", Json, nullable=True))
    op.add_column("outbox", sa.Column("queued_at", Instant, nullable=True))
    # PostgreSQL would prefer it to outbox_due, and read all that an open snapshot keeps in it.
    op.drop_index("outbox_unsent", "outbox")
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
    op.create_table(
        "list_removals",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("is_standing", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("site", "awb", "version", name="list_removals_pk"),
    )
    op.create_table(
        "list_references",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("hash", sa.BigInteger(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("added_in", sa.Integer(), nullable=False),
        sa.Column("removed_in", sa.Integer(), nullable=True),
        sa.Column("header", sa.Text(), nullable=False),
        sa.Column("other_cells", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("site", "hash", "awb", "added_in", name="list_references_pk"),
    )
    op.create_index("list_references_by_removal", "list_references", ["site", "removed_in"])
    op.create_table(
        "awaited_references",
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("short_hashes", Json, nullable=False),
        sa.PrimaryKeyConstraint("submission_id", name="awaited_references_pk"),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name="awaited_references_submission_id_fk", ondelete="CASCADE"
        ),
    )
    op.add_column("list_versions", sa.Column("followed", Json, nullable=True))
    op.add_column("list_watches", sa.Column("short", Json, nullable=True))
    op.add_column("archive_answers", sa.Column("last_archived_at", Instant, nullable=True))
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
    op.create_table(
        "checkpoints",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="checkpoints_pk"),
    )
    op.add_column("mailboxes", sa.Column("position", Json, nullable=True))
    op.add_column("submissions", sa.Column("came_with", Json, nullable=True))
    op.add_column("idempotency_keys", sa.Column("awb", sa.Text(), nullable=True))
    op.add_column("submissions", sa.Column("is_urgent_by_list", sa.Boolean(), nullable=True))
    _create_family_progress()
    _create_further_reasons()
    _create_list_houses()
    _add_rechecks()


def _add_rechecks() -> None:
    op.add_column("list_versions", sa.Column("touched", Json, nullable=True))
    op.create_table(
        "list_rechecks",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("site", name="list_rechecks_pk"),
    )
    op.add_column("cases", sa.Column("recheck_at", Instant, nullable=True))
    op.create_index("cases_to_recheck", "cases", ["recheck_at", "site"])
    op.create_table(
        "case_keys",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("submission_id", "key", "site")),
        sa.PrimaryKeyConstraint("submission_id", "key", name="case_keys_pk"),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["cases.submission_id"], name="case_keys_submission_id_fk", ondelete="CASCADE"
        ),
    )
    op.create_index("case_keys_by_key", "case_keys", ["site", "key"])


def _create_list_houses() -> None:
    op.add_column("list_versions", sa.Column("formats", Json, nullable=True))
    op.create_table(
        "list_houses",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("site", "house", "master")),
        sa.Column("added_in", sa.Integer(), nullable=False),
        sa.Column("removed_in", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("site", "house", "master", "added_in", name="list_houses_pk"),
    )
    op.create_index("list_houses_by_master", "list_houses", ["site", "master", "house"])


def _create_further_reasons() -> None:
    op.create_table(
        "further_reasons",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("submission_id", "reason", "site")),
        sa.PrimaryKeyConstraint("submission_id", "reason", name="further_reasons_pk"),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["cases.submission_id"], name="further_reasons_submission_id_fk", ondelete="CASCADE"
        ),
    )
    op.create_index("further_reasons_by_reason", "further_reasons", ["site", "reason"])


def _create_family_progress() -> None:
    op.create_table(
        "family_progress",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("submission_id", "family", "folder")),
        sa.Column("round", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("own_set", "latest_set")),
        sa.Column("needs_relatives", sa.Boolean(), nullable=False),
        sa.Column("waits_at", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("submission_id", name="family_progress_pk"),
        sa.ForeignKeyConstraint(
            ["submission_id"], ["submissions.id"], name="family_progress_submission_id_fk", ondelete="CASCADE"
        ),
    )
    op.create_index("family_progress_by_folder", "family_progress", ["family", "folder"])
    op.create_index("family_progress_by_round", "family_progress", ["family", "round"])
    op.create_index(
        "family_progress_waiting", "family_progress", ["family", "waits_at"], **where("waits_at IS NOT NULL")
    )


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


def _drop_unchosen_periods() -> None:
    """Drops the seven years that every site was stored with, unless the audit trail tells that someone chose them."""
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


def _drop_unchosen_formats() -> None:
    """Lets a site take its formats from the list, if no policy of its ever had any but the default.

    Release 0.1.0 wrote that default into each version, and reads one without formats as it did before.
    """
    db, default = op.get_bind(), ["fedex"]
    sites = sa.table("sites", sa.column("name"), sa.column("config", Json))
    policies = sa.table("policies", sa.column("site"), sa.column("version"), sa.column("policy", Json))
    for name, config in db.execute(sa.select(sites).with_for_update(key_share=True)).all():
        versions = db.execute(sa.select(policies.c.version, policies.c.policy).where(policies.c.site == name)).all()
        if not versions or any(policy.get("numbers", {}).get("formats") != default for _, policy in versions):
            continue
        for version, policy in versions:
            del policy["numbers"]["formats"]
            its_row = policies.c.site == name, policies.c.version == version
            db.execute(sa.update(policies).where(*its_row).values(policy=policy))
        config.pop("list_formats", None)
        config |= {"finds_formats": True, "found_formats": default}
        db.execute(sa.update(sites).where(sites.c.name == name).values(config=config))
