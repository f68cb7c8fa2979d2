"""Fills PostgreSQL with screened filings by bulk inserts, for the benchmarks of batching and of the day's workbook."""

from sqlalchemy import Connection, text

from awbflow.domain.printing import SERIES

_FILINGS = """
CREATE TEMP TABLE plan ON COMMIT DROP AS
SELECT n, md5(n::text)::uuid::text AS id, (700000000000 + n)::text AS awb, n / :a_batch AS batch,
  (SELECT jsonb_agg(page) FROM generate_series(1, :pages) page) AS pages
FROM generate_series(CAST(:first AS bigint), :last) n;

INSERT INTO submissions (arrival, id, site, nesting, channel, source_key, name, folded_name, urgent, size, sha256,
  original, received_at, pages, status, version, is_retried, list_seen)
SELECT n, id, :site, 0, 'http', id, 'scan.pdf', 'scan.pdf', false, 1, id, id, now(), :pages, 'matched', 1, false, 1
FROM plan;

INSERT INTO filings (id, submission_id, version, position, site, awb, pages, clean, tier)
SELECT id, id, 1, 0, :site, awb, pages, 'clean', 'TH' FROM plan;

INSERT INTO screenings (filing_id, kept_pages, outcome, is_resend, screened_at)
SELECT id, pages, 'clean', false, now() FROM plan;

INSERT INTO shipments (site, awb, screened_at) SELECT :site, awb, now() FROM plan
"""
_QUEUED = """;
INSERT INTO processed (id, site, awb, number, filing_id, pages) SELECT id, :site, awb, 1, id, pages FROM plan;

INSERT INTO batches (id, site, name, closed_at, built_at, finished_at)
SELECT DISTINCT 'batch ' || batch, :site, 'EARLIER_' || batch,
  date_trunc('day', now(), 'UTC') + batch * interval '1 ms', now(), now() FROM plan WHERE :is_built;

INSERT INTO batch_covers (batch_id, position, site, awb, seq, tier, urgent, notes)
SELECT 'batch ' || batch, n % :a_batch, :site, awb, n, 'TH', false, '[]' FROM plan WHERE :is_built;

INSERT INTO batch_parts (id, site, series, awb, filing_id, arrival, pages, page_count, queued_at, urgent, flushed,
  batch_id, position)
SELECT id, :site, :series, awb, id, n, pages, :pages, now(), false, false,
  CASE WHEN :is_built THEN 'batch ' || batch END, CASE WHEN :is_built THEN n % :a_batch END FROM plan
"""


def seed(db: Connection, site: str, files: int, state: str, pages: int = 1) -> list[tuple[str, str]]:
    """Adds files that are `screened`, `waiting` or `built` today, one a shipment. Returns their ids and AWBs.

    A file and its filing have the same id.
    """
    first = db.execute(text("SELECT coalesce(max(arrival), 0) / 48 * 48 + 48 FROM submissions")).scalar_one()
    values = {"site": site, "first": first, "last": first + files - 1, "pages": pages, "a_batch": 48 // (pages + 1)}
    db.exec_driver_sql("SET LOCAL session_replication_role = replica")  # which checks no foreign keys
    for step in (_FILINGS + ("" if state == "screened" else _QUEUED)).split(";"):
        db.execute(text(step), values | {"series": SERIES, "is_built": state == "built"})
    return [(row.id, row.awb) for row in db.execute(text("SELECT id, awb FROM plan ORDER BY n"))]
