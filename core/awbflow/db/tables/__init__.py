"""Every table, as the newest migration leaves it."""

from awbflow.db.tables.access import accounts, grants, invitations, sign_ins
from awbflow.db.tables.acting import action_attempts, action_lines, actions, target_outages
from awbflow.db.tables.archive import archive_answers, archive_copies, archive_questions
from awbflow.db.tables.auditing import audit, audit_reasons
from awbflow.db.tables.channels import allowances, idempotency_keys, mail_messages, mailboxes, upload_pieces, uploads
from awbflow.db.tables.columns import metadata
from awbflow.db.tables.deciding import (
    decisions,
    derivatives,
    filings,
    observation_sets,
    observations,
    strays,
    submissions,
)
from awbflow.db.tables.extras import extras, paperless_links, paperless_notices, taggings, transcripts
from awbflow.db.tables.keeping import chores, erasures, holds, tombstones
from awbflow.db.tables.notifying import last_digests, unsent_digests
from awbflow.db.tables.printing import (
    amendments,
    batch_covers,
    batch_parts,
    batch_series,
    batches,
    likenesses,
    processed,
    repeats,
    screenings,
    shipments,
)
from awbflow.db.tables.replaying import replay_items, replays
from awbflow.db.tables.reviewing import approvals, case_notes, cases, retries
from awbflow.db.tables.runtime import admissions, bus_positions, bus_records, dead_letters, handled, outbox
from awbflow.db.tables.steering import deferred_reads, overloads, pauses
from awbflow.db.tables.tenants import (
    api_keys,
    calibrators,
    list_entries,
    list_refusals,
    list_versions,
    list_watches,
    policies,
    sites,
)

__all__ = [
    "accounts",
    "action_attempts",
    "action_lines",
    "actions",
    "admissions",
    "allowances",
    "amendments",
    "api_keys",
    "approvals",
    "archive_answers",
    "archive_copies",
    "archive_questions",
    "audit",
    "audit_reasons",
    "batch_covers",
    "batch_parts",
    "batch_series",
    "batches",
    "bus_positions",
    "bus_records",
    "calibrators",
    "case_notes",
    "cases",
    "chores",
    "dead_letters",
    "decisions",
    "deferred_reads",
    "derivatives",
    "erasures",
    "extras",
    "filings",
    "grants",
    "handled",
    "holds",
    "idempotency_keys",
    "invitations",
    "last_digests",
    "likenesses",
    "list_entries",
    "list_refusals",
    "list_versions",
    "list_watches",
    "mail_messages",
    "mailboxes",
    "metadata",
    "observation_sets",
    "observations",
    "outbox",
    "overloads",
    "paperless_links",
    "paperless_notices",
    "pauses",
    "policies",
    "processed",
    "repeats",
    "replay_items",
    "replays",
    "retries",
    "screenings",
    "shipments",
    "sign_ins",
    "sites",
    "strays",
    "submissions",
    "taggings",
    "target_outages",
    "tombstones",
    "transcripts",
    "unsent_digests",
    "upload_pieces",
    "uploads",
]
