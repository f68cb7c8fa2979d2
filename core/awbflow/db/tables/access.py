"""Tables of the console's accounts, roles, sign-ins, invitations and sent forms."""

from sqlalchemy import Column, ForeignKey, Index, LargeBinary, Table, Text, UniqueConstraint

from awbflow.db.tables.columns import Instant, Json, key, metadata, required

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
    Column("invited_by", Text),  # the account that made its latest link; null if a command did
    Column("password_sites", Json),  # the only sites that its password opens; null for any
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

emergency_permits = Table(
    "emergency_permits",
    metadata,
    key("account", ForeignKey("accounts.name", ondelete="CASCADE")),
    key("site"),  # or * for every site
    required("role"),  # the highest that may be taken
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

sent_forms = Table(
    "sent_forms",
    metadata,
    key("id"),
    required("sent_at", Instant),
    required("state"),
    Column("answer", LargeBinary),  # encrypted under a key that only the sender's browser can give
    Index("sent_forms_by_state", "state", "sent_at"),
)
