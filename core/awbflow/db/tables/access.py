"""Who may use the console."""

from sqlalchemy import Column, ForeignKey, Index, Table, Text, UniqueConstraint

from awbflow.db.tables.columns import Instant, key, metadata, required

# None is removed, so that a name in the audit trail always means one person.
accounts = Table(
    "accounts",
    metadata,
    key("name"),
    Column("password_hash", Text),
    Column("issuer", Text),  # this and the next are null for a local account
    Column("subject", Text),
    required("created_at", Instant),
    Column("disabled_at", Instant),
    UniqueConstraint("issuer", "subject"),
)

grants = Table(
    "grants",
    metadata,
    key("account", ForeignKey("accounts.name")),
    key("site"),  # or * for every site
    key("kind"),
    required("role"),
    Column("until", Instant),  # this and the next are an emergency's
    Column("why", Text),
    Index("grants_by_site", "site"),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    key("sha256"),
    required("account", ForeignKey("accounts.name")),
    required("csrf"),
    required("secret"),  # it signs addresses, and never leaves the server
    required("until", Instant),
    Index("sign_ins_by_account", "account"),
)

invitations = Table(
    "invitations",
    metadata,
    key("sha256"),
    Column("account", ForeignKey("accounts.name")),  # null for the first administrator, who chooses a name
    required("until", Instant),
)
