"""Fills PostgreSQL with one site's files, at 300,000 a day up to now. Indexes are built last, which is quicker."""

from datetime import timedelta
from random import Random

from sqlalchemy import Connection, text

from awbflow.db.database import Database
from awbflow.db.time_limits import long_work
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, Urgency
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.lists import store as lists
from awbflow.sites import store as sites
from benchmarks.awbs import LISTED, complete

SITE = "yyz"
A_DAY = 300_000
FILES_A_SHIPMENT = 3
BEING_READ = 2000
WITHOUT_PAPERWORK = 10_000
ACCOUNT_NUMBER = "4417092265"
"""It is seen in every file."""

# Of each 200 files, 9 are open cases, 10 were filed by a person and 1 rejected, 4 are containers and 8 their members,
# 10 are whole repeats, and 1 was refiled. Sixteen files make a batch, and the last 200 wait for one.
_STEPS = """
CREATE TEMP TABLE plan AS
SELECT n, kind, at, awb, pages, reason, status, n / 16 AS batch, n > :files - 200 AS waits,
  (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || left(md5(n::text), 20))::uuid::text AS id,
  CASE WHEN status = 'pending' THEN 0 WHEN kind BETWEEN 9 AND 19 OR kind = 42 THEN 2 ELSE 1 END AS version,
  (ARRAY['Invoice ' || awb, 'scan_' || n, 'Packing list ' || left(md5(n::text), 8), 'FAX-' || n % 5000])[1 + n % 4]
    || '.pdf' AS name,
  at + (2 + 40 * random() ^ 4) * interval '1 second' AS decided_at
FROM generate_series(1, :files + :reading) n JOIN numbers ON shipment = n / :each, LATERAL (
  SELECT n % 200 AS kind, 1 + n % 5 AS pages,
    now() - interval '1 minute' - (:files + :reading - n) * interval '1 day' / :a_day AS at,
    (ARRAY['password_protected', 'no_number', 'no_number', 'no_number', 'not_listed', 'not_listed', 'several_numbers',
      'unconfirmed_number', CASE WHEN n % 20000 = 8 THEN 'master_only' ELSE 'too_uncertain' END])[1 + n % 200] AS reason
) a, LATERAL (
  SELECT CASE WHEN n > :files THEN 'pending' WHEN kind = 0 THEN 'quarantined' WHEN kind < 9 THEN 'needs_review'
    WHEN kind = 19 THEN 'rejected' WHEN kind BETWEEN 20 AND 23 THEN 'expanded' ELSE 'matched' END AS status
) b ORDER BY n;

INSERT INTO submissions (arrival, id, site, parent_id, root_id, nesting, channel, source_key, name, folded_name, sender,
  urgent, size, sha256, original, received_at, pages, page_kinds, depth, status, reason, version, is_retried, list_seen)
SELECT n, id, :site, parent, parent, (parent IS NOT NULL)::int, (ARRAY['http', 'folder', 'mail'])[1 + n % 3],
  md5(id)::uuid::text, name, lower(name), 'exports' || n % 900 || '@example.org', n % 97 = 0, 90000 * pages,
  md5(id) || md5(name), 'originals/' || id, at, pages, '["invoice"]', 1, status,
  CASE WHEN version = 1 THEN reason END, version, false, 1
FROM (SELECT *, CASE WHEN kind BETWEEN 24 AND 31 THEN lag(id, 4 + (kind > 27)::int * 4) OVER (ORDER BY n) END AS parent
  FROM plan) p;

INSERT INTO observation_sets (id, submission_id, origin, survey, observed_at)
SELECT id, id, jsonb_build_object('clean', 'clean/' || id), '{}', decided_at - interval '1 second' FROM plan
WHERE status NOT IN ('pending', 'expanded', 'quarantined');

INSERT INTO observations (set_id, position, value, detail)
SELECT id, position, value, ('{"source": "ocr", "reader": "recogniser", "reader_version": "1", "page": 1, "place": '
  || position || ', "box": [72, 90, 220, 104], "confidence": 0.97, "value": "' || value || '"}')::jsonb
FROM plan, LATERAL (VALUES (0, awb), (1, :account)) seen (position, value)
WHERE status NOT IN ('pending', 'expanded', 'quarantined');

INSERT INTO decisions (submission_id, version, site, status, reason, method, proposals, pins, decided_by, decided_at)
SELECT id, v, :site, CASE WHEN v = version THEN status WHEN kind = 42 THEN 'matched' ELSE 'needs_review' END,
  CASE WHEN v < version AND kind <> 42 THEN 'no_number' ELSE reason END,
  CASE WHEN v = 2 THEN 'person' WHEN status = 'matched' AND kind > 19 THEN 'ocr' END, '[]',
  ('{"list_version": 1, "policy": 1, "observations": ["' || id || '"]}')::jsonb,
  CASE v WHEN 1 THEN 'system' ELSE 'user reviewer-' || n / 200 % 12 END, decided_at + (v - 1) * interval '9 seconds'
FROM plan, generate_series(1, version) v;

INSERT INTO cases (submission_id, site, reason, routine, opened_at, waits_until, assignee, escalated_by, claims)
SELECT id, :site, reason, n % 97 > 0, decided_at, CASE reason WHEN 'not_listed' THEN at + interval '4 hours' END,
  CASE WHEN n % 53 = 0 THEN 'user reviewer-' || n % 3 END, CASE WHEN n % 211 = 0 THEN 'user reviewer-1' END, 0
FROM plan WHERE status IN ('needs_review', 'quarantined');

CREATE TEMP TABLE filed AS
SELECT *, md5(id || v)::uuid::text AS filing, kind BETWEEN 32 AND 41 AS is_repeat,
  (ARRAY['[1]', '[1,2]', '[1,2,3]', '[1,2,3,4]', '[1,2,3,4,5]'])[pages]::jsonb AS every
FROM plan, generate_series(CASE kind WHEN 42 THEN 1 ELSE version END, version) v WHERE status = 'matched';

INSERT INTO filings (id, submission_id, version, position, site, awb, pages, clean, tier, withdrawn_at)
SELECT filing, id, v, 0, :site, awb, every, 'clean/' || id, 'TM', CASE WHEN v < version THEN decided_at END FROM filed;

INSERT INTO screenings (filing_id, kept_pages, outcome, is_resend, screened_at)
SELECT filing, CASE WHEN is_repeat THEN '[]' ELSE every END, CASE WHEN is_repeat THEN 'rejected' ELSE 'clean' END,
  false, decided_at FROM filed;

INSERT INTO repeats (filing_id, page, original_document, original_page, evidence, standing, found_at)
SELECT filing, page, 'archived', page, 'same_file', 'held', decided_at FROM filed, generate_series(1, pages) page
WHERE is_repeat;

INSERT INTO batches (id, site, name, closed_at, built_at, finished_at, pdf, tiff)
SELECT md5('batch' || batch)::uuid::text, :site, 'PRINT_STACK_BATCH_' || batch, max(at), max(at), max(at), 'pdf', 'tiff'
FROM filed WHERE NOT waits GROUP BY batch ORDER BY batch;

INSERT INTO batch_covers (batch_id, position, site, awb, seq, tier, urgent, notes)
SELECT md5('batch' || batch)::uuid::text, min(n % 16), :site, awb, min(n), 'TM', false, '[]'
FROM filed WHERE NOT waits AND NOT is_repeat GROUP BY batch, awb ORDER BY batch;

INSERT INTO batch_parts (id, site, series, awb, filing_id, arrival, pages, page_count, queued_at, urgent, flushed,
  batch_id, position)
SELECT filing, :site, 'PRINT_STACK_BATCH', awb, filing, n, every, pages, decided_at, false, false,
  CASE WHEN NOT waits THEN md5('batch' || batch)::uuid::text END, CASE WHEN NOT waits THEN n % 16 END
FROM filed WHERE NOT is_repeat;

INSERT INTO actions (id, site, subject_id, target, kind, folder, name, state, attempts, created_at, done_at)
SELECT md5(id || suffix)::uuid::text, :site, id, 'folder', 'put', 'PENDING_PRINT', name || suffix, 'done', 1, built_at,
  built_at FROM batches, unnest(ARRAY['.pdf', '.tiff']) suffix;

INSERT INTO outbox (site, lane, topic, key, payload, queue, event_id, routine)
SELECT :site, 'live', 'rendered', id, '', 'rendered', id, true FROM plan WHERE status = 'pending'
"""
_INDEXES = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
JOIN pg_class ON oid = indrelid WHERE relnamespace = 'public'::regnamespace AND NOT indisunique"""


def awb_of(shipment: int) -> str:
    return complete(70_000_000_000 + 7919 * shipment)


@long_work()
def seed(database: Database, files: int) -> None:
    shipments = (files + BEING_READ) // FILES_A_SHIPMENT + WITHOUT_PAPERWORK
    with database.transaction() as db:
        sites.create(db, Site(SITE, {"folder": FolderTarget("out")}, zone="America/Toronto"))
        _list(db, range(max(0, shipments - LISTED), shipments))
        # Foreign keys are checked by triggers, which a replica's role leaves out.
        db.exec_driver_sql("SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '512MB'")
        db.exec_driver_sql("SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL temp_buffers = '1GB'")
        numbers = "CREATE TEMP TABLE numbers AS SELECT awb, n::int - 1 AS shipment FROM string_to_table(:all, ',')"
        db.execute(text(f"{numbers} WITH ORDINALITY t (awb, n)"), {"all": ",".join(map(awb_of, range(shipments)))})
        names, definitions = zip(*db.execute(text(_INDEXES)), strict=True)
        db.exec_driver_sql(f"DROP INDEX {', '.join(names)}")
        sizes = {"files": files, "reading": BEING_READ, "each": FILES_A_SHIPMENT, "a_day": A_DAY}
        for step in _STEPS.split(";"):
            db.execute(text(step), {"site": SITE, "account": ACCOUNT_NUMBER, **sizes})
        for definition in definitions:
            db.exec_driver_sql(definition)
        db.exec_driver_sql("DROP TABLE numbers, plan, filed")
    with database.reading() as db:
        db.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have by now


def _list(db: Connection, shipments: range) -> None:
    """Nine in ten have a cut-off, from half a day ago to two days ahead."""
    rng, awbs = Random("console"), list(map(awb_of, shipments))
    timed = (awb for awb in awbs if rng.random() < 0.9)
    urgencies = {awb: Urgency(rng.random() < 0.05, now() + timedelta(hours=rng.uniform(-12, 48))) for awb in timed}
    lists.replace(db, SITE, AwbList(set(awbs), urgencies))
