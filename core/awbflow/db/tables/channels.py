"""Tables of the mail and HTTP channels: mailboxes, rate limits, idempotency keys and uploads."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, Table, Text

from awbflow.db.tables.columns import Instant, Json, key, metadata, required, where

mailboxes = Table(
    "mailboxes",
    metadata,
    key("site", ForeignKey("sites.name")),
    key("name"),
    required("due_at", Instant),  # during a poll, the end of its lease
    Column("visited_at", Instant),
    Column("trouble", Text),
    required("failures", Integer),
    Column("position", Json),  # how far its folder has been read
)

mail_messages = Table(
    "mail_messages",
    metadata,
    key("site", ForeignKey("sites.name")),
    key("mailbox"),
    key("epoch"),  # a hash of the server, user, folder and UIDVALIDITY
    key("uid", BigInteger),
    required("failures", Integer),
    Column("fingerprint", Text),  # this and the next are hashes of its headers and body, as first fetched
    Column("body_hash", Text),
    Column("verdict", Text),
)

allowances = Table(
    "allowances",
    metadata,
    key("site"),
    key("kind"),
    required("full_at", BigInteger),  # microseconds since 1970, which both databases can add to
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    key("site"),
    key("key"),
    required("sha256"),
    Column("awb", Text),  # that was given with the file
    required("created_at", Instant),
    Index("idempotency_keys_by_content", "site", "sha256"),
)

uploads = Table(
    "uploads",
    metadata,
    key("id"),
    required("site", ForeignKey("sites.name")),
    required("length", BigInteger),
    required("metadata"),
    Column("idempotency_key", Text),
    Column("traceparent", Text),
    required("expires_at", Instant),
    required("received", BigInteger),
    required("pieces", Integer),
    Column("submission_id", Text),
    Index("uploads_by_expiry", "expires_at"),
    Index("uploads_open", "site", **where("submission_id IS NULL")),
)

upload_pieces = Table(
    "upload_pieces",
    metadata,
    key("key"),
    required("upload_id"),  # a piece outlives its upload, until it is gone from the store
    Column("position", Integer),  # null unless it became part of the upload
    required("announced_at", Instant),
    Index("upload_pieces_by_upload", "upload_id"),
)
