"""The first tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

Instant = sa.DateTime(timezone=True)
Json = sa.JSON().with_variant(JSONB(), "postgresql")
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("issuer", sa.Text(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("disabled_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("name", name="accounts_pk"),
        sa.UniqueConstraint("issuer", "subject", name="accounts_issuer_subject_uq"),
    )
    op.create_table(
        "action_lines",
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("action", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("line", "action", name="action_lines_pk"),
    )
    op.create_index("action_lines_by_action", "action_lines", ["action"])
    op.create_table(
        "actions",
        sa.Column("number", Serial, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("subject_id", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=True),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("object", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=True),
        sa.Column("undoes", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("staged_in", Json, nullable=True),
        sa.Column("staged_as", sa.Text(), nullable=True),
        sa.Column("staged_at", Instant, nullable=True),
        sa.Column("delivered_as", sa.Text(), nullable=True),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("due_at", Instant, nullable=True),
        sa.Column("done_at", Instant, nullable=True),
        sa.Column("uncollected_since", Instant, nullable=True),
        sa.PrimaryKeyConstraint("number", name="actions_pk"),
        sa.UniqueConstraint("id", name="actions_id_uq"),
    )
    op.create_index(
        "actions_by_shipment",
        "actions",
        ["site", "awb"],
        postgresql_where=sa.text("awb IS NOT NULL"),
        sqlite_where=sa.text("awb IS NOT NULL"),
    )
    op.create_index("actions_by_site", "actions", ["site", "number"])
    op.create_index("actions_by_subject", "actions", ["subject_id"])
    op.create_index(
        "actions_failing",
        "actions",
        ["site", "number"],
        postgresql_where=sa.text("done_at IS NULL AND cause IS NOT NULL"),
        sqlite_where=sa.text("done_at IS NULL AND cause IS NOT NULL"),
    )
    op.create_index(
        "actions_open",
        "actions",
        ["site", "target", "due_at", "number"],
        postgresql_where=sa.text("done_at IS NULL"),
        sqlite_where=sa.text("done_at IS NULL"),
    )
    op.create_index(
        "actions_open_in_order",
        "actions",
        ["site", "number"],
        postgresql_where=sa.text("done_at IS NULL"),
        sqlite_where=sa.text("done_at IS NULL"),
    )
    op.create_index(
        "actions_uncollected",
        "actions",
        ["site", "target", "uncollected_since"],
        postgresql_where=sa.text("uncollected_since IS NOT NULL"),
        sqlite_where=sa.text("uncollected_since IS NOT NULL"),
    )
    op.create_index(
        "actions_unknown",
        "actions",
        ["site", "number"],
        postgresql_where=sa.text("done_at IS NULL AND state = 'unknown'"),
        sqlite_where=sa.text("done_at IS NULL AND state = 'unknown'"),
    )
    op.create_table(
        "admissions",
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("admitted_at", Instant, nullable=False),
        sa.Column("taken_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("lane", "event_id", name="admissions_pk"),
    )
    op.create_table(
        "allowances",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("full_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("site", "kind", name="allowances_pk"),
    )
    op.create_table(
        "archive_answers",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("archive", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("asked_at", Instant, nullable=False),
        sa.Column("expires_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", "awb", name="archive_answers_pk"),
    )
    op.create_table(
        "archive_copies",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("fetched_at", Instant, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=True),
        sa.Column("pages", sa.Integer(), nullable=False),
        sa.Column("clean", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("site", "awb", "document", name="archive_copies_pk"),
    )
    op.create_table(
        "audit",
        sa.Column("number", Serial, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("at", Instant, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("facts", Json, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=True),
        sa.Column("sealed_at", Instant, nullable=True),
        sa.Column("hash", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("number", name="audit_pk"),
    )
    op.create_index("audit_by_action", "audit", ["site", "action", "at", "number"])
    op.create_index(
        "audit_by_actor",
        "audit",
        ["site", "actor", "at", "number"],
        postgresql_where=sa.text("actor <> 'system'"),
        sqlite_where=sa.text("actor <> 'system'"),
    )
    op.create_index(
        "audit_by_people",
        "audit",
        ["site", "at", "number"],
        postgresql_where=sa.text("actor <> 'system' AND action <> 'submission.received'"),
        sqlite_where=sa.text("actor <> 'system' AND action <> 'submission.received'"),
    )
    op.create_index("audit_by_subject", "audit", ["site", "subject", "at", "number"])
    op.create_index("audit_by_time", "audit", ["site", "at", "number"])
    op.create_index(
        "audit_chain",
        "audit",
        ["site", "position"],
        unique=True,
        postgresql_where=sa.text("position IS NOT NULL"),
        sqlite_where=sa.text("position IS NOT NULL"),
    )
    op.create_index(
        "audit_unsealed",
        "audit",
        ["number"],
        postgresql_where=sa.text("position IS NULL"),
        sqlite_where=sa.text("position IS NULL"),
    )
    op.create_table(
        "audit_reasons",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name="audit_reasons_pk"),
    )
    op.create_index("audit_reasons_by_subject", "audit_reasons", ["site", "subject"])
    op.create_table(
        "batch_series",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("series", sa.Text(), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("last_seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("site", "series", name="batch_series_pk"),
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("reprint_of", sa.Text(), nullable=True),
        sa.Column("closed_at", Instant, nullable=False),
        sa.Column("built_at", Instant, nullable=True),
        sa.Column("pdf", sa.Text(), nullable=True),
        sa.Column("tiff", sa.Text(), nullable=True),
        sa.Column("finished_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["reprint_of"], ["batches.id"], name="batches_reprint_of_fk"),
        sa.PrimaryKeyConstraint("id", name="batches_pk"),
        sa.UniqueConstraint("site", "name", name="batches_site_name_uq"),
    )
    op.create_index("batches_by_time", "batches", ["site", "closed_at"])
    op.create_index(
        "batches_reprinting",
        "batches",
        ["reprint_of"],
        postgresql_where=sa.text("reprint_of IS NOT NULL"),
        sqlite_where=sa.text("reprint_of IS NOT NULL"),
    )
    op.create_index(
        "batches_uncleared",
        "batches",
        ["site", "closed_at"],
        postgresql_where=sa.text("pdf IS NOT NULL"),
        sqlite_where=sa.text("pdf IS NOT NULL"),
    )
    op.create_index(
        "batches_unfinished",
        "batches",
        ["site"],
        postgresql_where=sa.text("finished_at IS NULL"),
        sqlite_where=sa.text("finished_at IS NULL"),
    )
    op.create_table(
        "bus_positions",
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("group", sa.Text(), nullable=False),
        sa.Column("done_to", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("lane", "group", name="bus_positions_pk"),
    )
    op.create_table(
        "bus_records",
        sa.Column("offset", Serial, nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.Column("at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("offset", name="bus_records_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("bus_records_by_topic", "bus_records", ["lane", "topic", "offset"])
    op.create_table(
        "calibrators",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("calibrator", Json, nullable=False),
        sa.Column("recorded_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", "id", name="calibrators_pk"),
    )
    op.create_table(
        "dead_letters",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("subject_id", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.Column("at", Instant, nullable=False),
        sa.Column("redriven_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("id", name="dead_letters_pk"),
    )
    op.create_index(
        "dead_letters_open",
        "dead_letters",
        ["site", "at"],
        postgresql_where=sa.text("redriven_at IS NULL"),
        sqlite_where=sa.text("redriven_at IS NULL"),
    )
    op.create_table(
        "derivatives",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("recorded_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("key", name="derivatives_pk"),
    )
    op.create_index("derivatives_by_input", "derivatives", ["site", "sha256"])
    op.create_table(
        "handled",
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("deaths", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("document", sa.Text(), nullable=True),
        sa.Column("first_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("lane", "stage", "event_id", name="handled_pk"),
    )
    op.create_index("handled_in_order", "handled", ["lane", "stage", "first_at"])
    op.create_table(
        "idempotency_keys",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("created_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", "key", name="idempotency_keys_pk"),
    )
    op.create_table(
        "last_digests",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("made_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", name="last_digests_pk"),
    )
    op.create_table(
        "list_entries",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("added_in", sa.Integer(), nullable=False),
        sa.Column("removed_in", sa.Integer(), nullable=True),
        sa.Column("is_priority", sa.Boolean(), nullable=False),
        sa.Column("cut_off", sa.BigInteger(), nullable=True),
        sa.Column("by_hand", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("site", "awb", "added_in", name="list_entries_pk"),
    )
    op.create_index(
        "list_entries_by_cut_off",
        "list_entries",
        ["site", "cut_off", "awb"],
        postgresql_where=sa.text("removed_in IS NULL AND cut_off IS NOT NULL"),
        sqlite_where=sa.text("removed_in IS NULL AND cut_off IS NOT NULL"),
    )
    op.create_index(
        "list_entries_live",
        "list_entries",
        ["site", "awb"],
        unique=True,
        postgresql_where=sa.text("removed_in IS NULL"),
        sqlite_where=sa.text("removed_in IS NULL"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", Serial, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=True),
        sa.Column("event_id", sa.Text(), nullable=True),
        sa.Column("routine", sa.Boolean(), nullable=True),
        sa.Column("due_at", Instant, nullable=True),
        sa.Column("sent_at", Instant, nullable=True),
        sa.PrimaryKeyConstraint("id", name="outbox_pk"),
    )
    op.create_index(
        "outbox_held",
        "outbox",
        ["lane", "queue", "site", "routine", "id"],
        postgresql_where=sa.text("due_at IS NULL"),
        sqlite_where=sa.text("due_at IS NULL"),
    )
    op.create_index(
        "outbox_unsent",
        "outbox",
        ["id"],
        postgresql_where=sa.text("sent_at IS NULL AND due_at IS NOT NULL"),
        sqlite_where=sa.text("sent_at IS NULL AND due_at IS NOT NULL"),
    )
    op.create_table(
        "shipments",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("screened_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", "awb", name="shipments_pk"),
    )
    op.create_table(
        "sites",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("config", Json, nullable=False),
        sa.Column("changed_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("name", name="sites_pk"),
    )
    op.create_table(
        "strays",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("announced_at", Instant, nullable=False),
        sa.Column("condemned", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="strays_pk"),
    )
    op.create_table(
        "target_outages",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("rests_until", Instant, nullable=False),
        sa.PrimaryKeyConstraint("site", "target", name="target_outages_pk"),
    )
    op.create_table(
        "unsent_digests",
        sa.Column("number", Serial, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("digest", Json, nullable=False),
        sa.Column("due_at", Instant, nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("trouble", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("number", name="unsent_digests_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("unsent_digests_in_order", "unsent_digests", ["site", "recipient", "number"])
    op.create_table(
        "upload_pieces",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("upload_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.Column("announced_at", Instant, nullable=False),
        sa.PrimaryKeyConstraint("key", name="upload_pieces_pk"),
    )
    op.create_index("upload_pieces_by_upload", "upload_pieces", ["upload_id"])
    op.create_table(
        "action_attempts",
        sa.Column("action_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("started_at", Instant, nullable=False),
        sa.Column("ended_at", Instant, nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["action_id"], ["actions.id"], name="action_attempts_action_id_fk"),
        sa.PrimaryKeyConstraint("action_id", "number", name="action_attempts_pk"),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("scopes", Json, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("revoked_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="api_keys_site_fk"),
        sa.PrimaryKeyConstraint("id", name="api_keys_pk"),
        sa.UniqueConstraint("sha256", name="api_keys_sha256_uq"),
    )
    op.create_table(
        "batch_covers",
        sa.Column("batch_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("tier", sa.Text(), nullable=False),
        sa.Column("urgent", sa.Boolean(), nullable=False),
        sa.Column("notes", Json, nullable=False),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], name="batch_covers_batch_id_fk"),
        sa.PrimaryKeyConstraint("batch_id", "position", name="batch_covers_pk"),
    )
    op.create_index("batch_covers_by_shipment", "batch_covers", ["site", "awb"])
    op.create_table(
        "grants",
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("until", Instant, nullable=True),
        sa.Column("why", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["account"], ["accounts.name"], name="grants_account_fk"),
        sa.PrimaryKeyConstraint("account", "site", "kind", name="grants_pk"),
    )
    op.create_index("grants_by_site", "grants", ["site"])
    op.create_table(
        "invitations",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=True),
        sa.Column("until", Instant, nullable=False),
        sa.ForeignKeyConstraint(["account"], ["accounts.name"], name="invitations_account_fk"),
        sa.PrimaryKeyConstraint("sha256", name="invitations_pk"),
    )
    op.create_table(
        "list_refusals",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("refused_at", Instant, nullable=False),
        sa.Column("source", Json, nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("confirm_id", sa.Text(), nullable=True),
        sa.Column("held", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="list_refusals_site_fk"),
        sa.PrimaryKeyConstraint("site", name="list_refusals_pk"),
    )
    op.create_table(
        "list_versions",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("numbers", sa.Integer(), nullable=False),
        sa.Column("added", sa.Integer(), nullable=False),
        sa.Column("removed", sa.Integer(), nullable=False),
        sa.Column("changed", sa.Integer(), nullable=False),
        sa.Column("source", Json, nullable=False),
        sa.Column("warnings", Json, nullable=False),
        sa.Column("imported_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="list_versions_site_fk"),
        sa.PrimaryKeyConstraint("site", "version", name="list_versions_pk"),
    )
    op.create_table(
        "list_watches",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("layout", Json, nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("is_asked", sa.Boolean(), nullable=False),
        sa.Column("judged", sa.Text(), nullable=True),
        sa.Column("trouble", sa.Text(), nullable=True),
        sa.Column("unreachable", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="list_watches_site_fk"),
        sa.PrimaryKeyConstraint("site", name="list_watches_pk"),
    )
    op.create_table(
        "mail_messages",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("mailbox", sa.Text(), nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("uid", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("body_hash", sa.Text(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="mail_messages_site_fk"),
        sa.PrimaryKeyConstraint("site", "mailbox", "epoch", "uid", name="mail_messages_pk"),
    )
    op.create_table(
        "mailboxes",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", Instant, nullable=False),
        sa.Column("visited_at", Instant, nullable=True),
        sa.Column("trouble", sa.Text(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="mailboxes_site_fk"),
        sa.PrimaryKeyConstraint("site", "name", name="mailboxes_pk"),
    )
    op.create_table(
        "policies",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("policy", Json, nullable=False),
        sa.Column("effective_at", Instant, nullable=False),
        sa.Column("recorded_at", Instant, nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="policies_site_fk"),
        sa.PrimaryKeyConstraint("site", "version", name="policies_pk"),
    )
    op.create_table(
        "replays",
        sa.Column("id", Serial, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("plan", Json, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("expected", sa.Integer(), nullable=False),
        sa.Column("cursor", Json, nullable=False),
        sa.Column("paced_to", Instant, nullable=True),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("started_at", Instant, nullable=False),
        sa.Column("confirmed_by", Json, nullable=False),
        sa.Column("confirmed_at", Instant, nullable=True),
        sa.Column("ended_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="replays_site_fk"),
        sa.PrimaryKeyConstraint("id", name="replays_pk"),
    )
    op.create_index("replays_by_state", "replays", ["state"])
    op.create_table(
        "sign_ins",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("csrf", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("until", Instant, nullable=False),
        sa.ForeignKeyConstraint(["account"], ["accounts.name"], name="sign_ins_account_fk"),
        sa.PrimaryKeyConstraint("sha256", name="sign_ins_pk"),
    )
    op.create_index("sign_ins_by_account", "sign_ins", ["account"])
    op.create_table(
        "submissions",
        sa.Column("arrival", Serial, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("parent_id", sa.Text(), nullable=True),
        sa.Column("root_id", sa.Text(), nullable=True),
        sa.Column("nesting", sa.Integer(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("source_key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=True),
        sa.Column("sender", sa.Text(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("urgent", sa.Boolean(), nullable=False),
        sa.Column("cut_off", Instant, nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=True),
        sa.Column("original", sa.Text(), nullable=True),
        sa.Column("received_at", Instant, nullable=False),
        sa.Column("clean", sa.Text(), nullable=True),
        sa.Column("pages", sa.Integer(), nullable=True),
        sa.Column("page_kinds", Json, nullable=True),
        sa.Column("skipped", Json, nullable=True),
        sa.Column("depth", sa.Integer(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("is_retried", sa.Boolean(), nullable=False),
        sa.Column("list_seen", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="submissions_site_fk"),
        sa.PrimaryKeyConstraint("arrival", name="submissions_pk"),
        sa.UniqueConstraint("id", name="submissions_id_uq"),
        sa.UniqueConstraint("site", "source_key", name="submissions_site_source_key_uq"),
    )
    op.create_index("submissions_by_content", "submissions", ["site", "sha256"])
    op.create_index("submissions_by_name", "submissions", ["site", "folded_name", "arrival"])
    op.create_index(
        "submissions_by_parent",
        "submissions",
        ["site", "parent_id", "received_at", "arrival"],
        postgresql_where=sa.text("parent_id IS NOT NULL"),
        sqlite_where=sa.text("parent_id IS NOT NULL"),
    )
    op.create_index(
        "submissions_by_reason",
        "submissions",
        ["site", "reason"],
        postgresql_where=sa.text("status = 'needs_review'"),
        sqlite_where=sa.text("status = 'needs_review'"),
    )
    op.create_index(
        "submissions_by_root",
        "submissions",
        ["root_id"],
        postgresql_where=sa.text("root_id IS NOT NULL"),
        sqlite_where=sa.text("root_id IS NOT NULL"),
    )
    op.create_index("submissions_by_site", "submissions", ["site", "arrival"])
    op.create_index("submissions_by_status", "submissions", ["site", "status", "list_seen"])
    op.create_index("submissions_by_status_and_time", "submissions", ["site", "status", "received_at", "arrival"])
    op.create_index("submissions_by_time", "submissions", ["site", "received_at", "arrival"])
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("length", sa.BigInteger(), nullable=False),
        sa.Column("metadata", sa.Text(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=True),
        sa.Column("traceparent", sa.Text(), nullable=True),
        sa.Column("expires_at", Instant, nullable=False),
        sa.Column("received", sa.BigInteger(), nullable=False),
        sa.Column("pieces", sa.Integer(), nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["site"], ["sites.name"], name="uploads_site_fk"),
        sa.PrimaryKeyConstraint("id", name="uploads_pk"),
    )
    op.create_index("uploads_by_expiry", "uploads", ["expires_at"])
    op.create_index(
        "uploads_open",
        "uploads",
        ["site"],
        postgresql_where=sa.text("submission_id IS NULL"),
        sqlite_where=sa.text("submission_id IS NULL"),
    )
    op.create_table(
        "approvals",
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("ruling", Json, nullable=False),
        sa.Column("weighty", Json, nullable=False),
        sa.Column("asked_by", sa.Text(), nullable=False),
        sa.Column("asked_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="approvals_submission_id_fk"),
        sa.PrimaryKeyConstraint("submission_id", name="approvals_pk"),
    )
    op.create_index("approvals_by_site", "approvals", ["site", "asked_at"])
    op.create_table(
        "archive_questions",
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("set_id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("asked_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="archive_questions_submission_id_fk"),
        sa.PrimaryKeyConstraint("submission_id", name="archive_questions_pk"),
    )
    op.create_index("archive_questions_by_shipment", "archive_questions", ["site", "awb"])
    op.create_index("archive_questions_in_order", "archive_questions", ["site", "asked_at"])
    op.create_table(
        "case_notes",
        sa.Column("number", Serial, nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="case_notes_submission_id_fk"),
        sa.PrimaryKeyConstraint("number", name="case_notes_pk"),
    )
    op.create_index("case_notes_by_submission", "case_notes", ["submission_id"])
    op.create_table(
        "cases",
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("routine", sa.Boolean(), nullable=False),
        sa.Column("opened_at", Instant, nullable=False),
        sa.Column("waits_until", Instant, nullable=True),
        sa.Column("parked_by", sa.Text(), nullable=True),
        sa.Column("assignee", sa.Text(), nullable=True),
        sa.Column("escalated_by", sa.Text(), nullable=True),
        sa.Column("claimed_by", sa.Text(), nullable=True),
        sa.Column("claimed_until", Instant, nullable=True),
        sa.Column("claims", sa.Integer(), nullable=False),
        sa.Column("notified_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="cases_submission_id_fk"),
        sa.PrimaryKeyConstraint("submission_id", name="cases_pk"),
    )
    op.create_index(
        "cases_by_assignee",
        "cases",
        ["site", "assignee"],
        postgresql_where=sa.text("assignee IS NOT NULL"),
        sqlite_where=sa.text("assignee IS NOT NULL"),
    )
    op.create_index("cases_by_reason", "cases", ["site", "reason", "routine", "opened_at", "submission_id"])
    op.create_index(
        "cases_escalated",
        "cases",
        ["site", "escalated_by"],
        postgresql_where=sa.text("escalated_by IS NOT NULL"),
        sqlite_where=sa.text("escalated_by IS NOT NULL"),
    )
    op.create_index("cases_in_order", "cases", ["site", "routine", "opened_at", "submission_id"])
    op.create_index("cases_in_order_everywhere", "cases", ["routine", "opened_at", "submission_id"])
    op.create_index(
        "cases_waiting",
        "cases",
        ["site", "waits_until"],
        postgresql_where=sa.text("waits_until IS NOT NULL"),
        sqlite_where=sa.text("waits_until IS NOT NULL"),
    )
    op.create_table(
        "decisions",
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("method", sa.Text(), nullable=True),
        sa.Column("proposals", Json, nullable=False),
        sa.Column("weighing", Json, nullable=True),
        sa.Column("pins", Json, nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=False),
        sa.Column("approved_by", sa.Text(), nullable=True),
        sa.Column("why", sa.Text(), nullable=True),
        sa.Column("decided_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="decisions_submission_id_fk"),
        sa.PrimaryKeyConstraint("submission_id", "version", name="decisions_pk"),
    )
    op.create_index("decisions_by_time", "decisions", ["site", "decided_at"])
    op.create_table(
        "filings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("pages", Json, nullable=False),
        sa.Column("clean", sa.Text(), nullable=False),
        sa.Column("tier", sa.Text(), nullable=False),
        sa.Column("withdrawn_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="filings_submission_id_fk"),
        sa.PrimaryKeyConstraint("id", name="filings_pk"),
        sa.UniqueConstraint("submission_id", "version", "position", name="filings_submission_id_version_position_uq"),
    )
    op.create_index("filings_by_shipment", "filings", ["site", "awb"])
    op.create_index(
        "filings_withdrawn",
        "filings",
        ["site", "withdrawn_at"],
        postgresql_where=sa.text("withdrawn_at IS NOT NULL"),
        sqlite_where=sa.text("withdrawn_at IS NOT NULL"),
    )
    op.create_table(
        "observation_sets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("origin", Json, nullable=False),
        sa.Column("survey", Json, nullable=False),
        sa.Column("observed_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="observation_sets_submission_id_fk"),
        sa.PrimaryKeyConstraint("id", name="observation_sets_pk"),
    )
    op.create_index("observation_sets_by_submission", "observation_sets", ["submission_id"])
    op.create_table(
        "replay_items",
        sa.Column("replay_id", Serial, nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("from_topic", sa.Boolean(), nullable=False),
        sa.Column("original", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=True),
        sa.Column("release", sa.Text(), nullable=True),
        sa.Column("rebuilt", sa.Integer(), nullable=True),
        sa.Column("findings", Json, nullable=True),
        sa.Column("correction", Json, nullable=True),
        sa.ForeignKeyConstraint(["replay_id"], ["replays.id"], name="replay_items_replay_id_fk"),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="replay_items_submission_id_fk"),
        sa.PrimaryKeyConstraint("replay_id", "submission_id", name="replay_items_pk"),
    )
    op.create_index("replay_items_in_order", "replay_items", ["replay_id", "result", "arrival"])
    op.create_table(
        "retries",
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["submission_id"], ["submissions.id"], name="retries_submission_id_fk"),
        sa.PrimaryKeyConstraint("submission_id", name="retries_pk"),
    )
    op.create_table(
        "amendments",
        sa.Column("filing_id", sa.Text(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("original_filing", sa.Text(), nullable=True),
        sa.Column("original_document", sa.Text(), nullable=True),
        sa.Column("original_page", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="amendments_filing_id_fk"),
        sa.ForeignKeyConstraint(["original_filing"], ["filings.id"], name="amendments_original_filing_fk"),
        sa.PrimaryKeyConstraint("filing_id", "page", name="amendments_pk"),
    )
    op.create_table(
        "batch_parts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("series", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("filing_id", sa.Text(), nullable=False),
        sa.Column("arrival", sa.BigInteger(), nullable=False),
        sa.Column("pages", Json, nullable=False),
        sa.Column("page_count", sa.Integer(), nullable=False),
        sa.Column("queued_at", Instant, nullable=False),
        sa.Column("urgent", sa.Boolean(), nullable=False),
        sa.Column("flushed", sa.Boolean(), nullable=False),
        sa.Column("continues", sa.Text(), nullable=True),
        sa.Column("seq", sa.BigInteger(), nullable=True),
        sa.Column("batch_id", sa.Text(), nullable=True),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], name="batch_parts_batch_id_fk"),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="batch_parts_filing_id_fk"),
        sa.PrimaryKeyConstraint("id", name="batch_parts_pk"),
    )
    op.create_index("batch_parts_by_batch", "batch_parts", ["batch_id"])
    op.create_index("batch_parts_by_filing", "batch_parts", ["filing_id"])
    op.create_index(
        "batch_parts_placed",
        "batch_parts",
        ["site", "arrival", "page_count"],
        postgresql_where=sa.text("batch_id IS NOT NULL"),
        sqlite_where=sa.text("batch_id IS NOT NULL"),
    )
    op.create_index(
        "batch_parts_waiting",
        "batch_parts",
        ["site", "series", "arrival"],
        postgresql_where=sa.text("batch_id IS NULL"),
        sqlite_where=sa.text("batch_id IS NULL"),
    )
    op.create_index(
        "batch_parts_waiting_by_shipment",
        "batch_parts",
        ["site", "awb"],
        postgresql_where=sa.text("batch_id IS NULL"),
        sqlite_where=sa.text("batch_id IS NULL"),
    )
    op.create_table(
        "likenesses",
        sa.Column("filing_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("pages", Json, nullable=False),
        sa.Column("found_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="likenesses_filing_id_fk"),
        sa.PrimaryKeyConstraint("filing_id", "kind", name="likenesses_pk"),
    )
    op.create_index("likenesses_in_order", "likenesses", ["site", "kind", "found_at", "filing_id"])
    op.create_table(
        "observations",
        sa.Column("set_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("detail", Json, nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["observation_sets.id"], name="observations_set_id_fk"),
        sa.PrimaryKeyConstraint("set_id", "position", name="observations_pk"),
    )
    op.create_index("observations_by_value", "observations", ["value"])
    op.create_table(
        "processed",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("awb", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("filing_id", sa.Text(), nullable=False),
        sa.Column("pages", Json, nullable=False),
        sa.Column("withdrawn_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="processed_filing_id_fk"),
        sa.PrimaryKeyConstraint("id", name="processed_pk"),
        sa.UniqueConstraint("site", "awb", "number", name="processed_site_awb_number_uq"),
    )
    op.create_index("processed_by_filing", "processed", ["filing_id"])
    op.create_table(
        "repeats",
        sa.Column("number", Serial, nullable=False),
        sa.Column("filing_id", sa.Text(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.Column("original_filing", sa.Text(), nullable=True),
        sa.Column("original_document", sa.Text(), nullable=True),
        sa.Column("original_page", sa.Integer(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("distance", sa.Integer(), nullable=True),
        sa.Column("similarity", sa.Integer(), nullable=True),
        sa.Column("released_by", sa.Text(), nullable=True),
        sa.Column("found_at", Instant, nullable=False),
        sa.Column("superseded_at", Instant, nullable=True),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="repeats_filing_id_fk"),
        sa.ForeignKeyConstraint(["original_filing"], ["filings.id"], name="repeats_original_filing_fk"),
        sa.PrimaryKeyConstraint("number", name="repeats_pk"),
    )
    op.create_index("repeats_by_filing", "repeats", ["filing_id"])
    op.create_index("repeats_by_original", "repeats", ["original_filing"])
    op.create_table(
        "screenings",
        sa.Column("filing_id", sa.Text(), nullable=False),
        sa.Column("kept_pages", Json, nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("unchecked", sa.Text(), nullable=True),
        sa.Column("is_resend", sa.Boolean(), nullable=False),
        sa.Column("screened_at", Instant, nullable=False),
        sa.ForeignKeyConstraint(["filing_id"], ["filings.id"], name="screenings_filing_id_fk"),
        sa.PrimaryKeyConstraint("filing_id", name="screenings_pk"),
    )
