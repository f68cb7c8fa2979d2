"""Every table, as the newest migration leaves it."""

# Every name imported here is exported.
# ruff: noqa: F401
# mypy: implicit-reexport

from awbflow.db.tables.access import accounts, emergency_permits, grants, invitations, sent_forms, sign_ins
from awbflow.db.tables.archive import archive_answers, archive_copies, archive_questions
from awbflow.db.tables.audit_trail import audit, audit_reasons
from awbflow.db.tables.channels import allowances, idempotency_keys, mail_messages, mailboxes, upload_pieces, uploads
from awbflow.db.tables.columns import metadata
from awbflow.db.tables.delivery import (
    action_attempts,
    action_lines,
    actions,
    folder_marks,
    folder_troubles,
    target_outages,
)
from awbflow.db.tables.enrichment import extras, paperless_links, paperless_notices, taggings, transcripts
from awbflow.db.tables.families import family_progress
from awbflow.db.tables.filing import (
    decisions,
    derivatives,
    filings,
    kept_filings,
    observation_sets,
    observations,
    strays,
    submissions,
)
from awbflow.db.tables.flow_control import deferred_reads, overloads, pauses
from awbflow.db.tables.notifications import last_digests, unsent_digests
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
from awbflow.db.tables.queue import admissions, bus_positions, bus_records, dead_letters, handled, outbox
from awbflow.db.tables.replay import replay_items, replays
from awbflow.db.tables.retention import checkpoints, chores, erasures, holds, tombstones
from awbflow.db.tables.review import approvals, case_keys, case_notes, cases, further_reasons, retries
from awbflow.db.tables.site_setup import (
    api_keys,
    awaited_references,
    calibrators,
    list_entries,
    list_houses,
    list_rechecks,
    list_references,
    list_refusals,
    list_removals,
    list_versions,
    list_watches,
    policies,
    sites,
)
