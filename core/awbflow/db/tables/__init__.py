"""Every table, as the newest migration leaves it."""

from awbflow.db.tables.archive import archive_answers, archive_copies, archive_questions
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
from awbflow.db.tables.printing import actions, batch_parts, batch_series, batches, repeats, screenings, shipments
from awbflow.db.tables.runtime import admissions, bus_positions, bus_records, handled, outbox
from awbflow.db.tables.tenants import api_keys, list_entries, list_refusals, list_versions, list_watches, sites

__all__ = [
    "actions",
    "admissions",
    "allowances",
    "api_keys",
    "archive_answers",
    "archive_copies",
    "archive_questions",
    "batch_parts",
    "batch_series",
    "batches",
    "bus_positions",
    "bus_records",
    "decisions",
    "derivatives",
    "filings",
    "handled",
    "idempotency_keys",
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
    "repeats",
    "screenings",
    "shipments",
    "sites",
    "strays",
    "submissions",
    "upload_pieces",
    "uploads",
]
