from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import exc, insert, text

from awbflow.batches import store as batches
from awbflow.db import migrations, tables
from awbflow.decisions import store as decisions
from awbflow.decisions.store import StaleDecision
from awbflow.domain.decisions import Decision, Filing, Pins, Recommendation
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.shipment_list import AwbList
from awbflow.infra.ports import Ports
from awbflow.lists import store as lists
from awbflow.operations.setup import set_up
from awbflow.submissions import store as submissions
from tests.support.basics import down, receive, result, rows

REVIEW = Recommendation(Status.NEEDS_REVIEW, Reason.NO_NUMBER)
MATCH = Recommendation(Status.MATCHED, filings=(Filing("986578788855", (1,)),))


def decide(ports, submission_id, version, outcome, by="system"):
    with ports.database.transaction() as db:
        submission = submissions.get(db, "yyz", submission_id)
        return decisions.append(db, submission, Decision(submission_id, version, outcome, Pins(), now(), by))


def test_the_migrations_give_the_tables_that_the_code_expects(ports):
    set_up(ports)
    with ports.database.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
        assert db.scalar(text("SELECT version_num FROM alembic_version")) == migrations.HEAD


def test_missing_tables_say_what_to_run(cluster_settings):
    with pytest.raises(Unavailable, match="awbflow setup"):
        migrations.check(Ports.cluster(cluster_settings).database)


def test_a_transaction_that_raises_leaves_nothing(ports):
    ports.database.check()  # its connection was last used outside a transaction

    def half_done():
        with ports.database.transaction() as db:
            lists.replace(db, "yyz", AwbList({"1"}))
            raise KeyError

    with pytest.raises(KeyError):
        half_done()
    assert rows(ports, tables.list_entries) == rows(ports, tables.list_versions) == []


def test_times_keep_their_instant(ports):
    time = datetime(2026, 3, 1, 23, 30, 0, 123456, timezone(timedelta(hours=-5)))
    with ports.database.transaction() as db:
        db.execute(insert(tables.derivatives).values(key="k", site="yyz", sha256="", recorded_at=time))
    (row,) = rows(ports, tables.derivatives)
    assert (row.recorded_at, row.recorded_at.tzinfo) == (time, UTC)


def test_a_wrong_query_is_not_an_outage(ports):
    with pytest.raises(exc.DBAPIError), ports.database.reading() as db:
        db.execute(text("SELECT * FROM no_such_table"))


def test_a_locked_counter_gives_each_number_once(ports):
    def take(_):
        with ports.database.transaction() as db:
            series = batches.lock_series(db, "yyz")
            seq = series.next_seq()
            series.save(db)
        return seq

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(take, range(40))) == list(range(1, 41))


def test_every_list_version_stays_readable_and_costs_only_its_changes(ports):
    versions = [{"a", "b"}, {"b", "c"}, {"a", "b", "c"}]
    with ports.database.transaction() as db:
        changes = [lists.replace(db, "yyz", AwbList(set(numbers))) for numbers in [*versions, versions[-1]]]
        assert [(c.version, c.added, c.removed) for c in changes] == [(1, 2, 0), (2, 1, 1), (3, 1, 0), (3, 0, 0)]
        assert [lists.listed(db, "yyz", version, "abcd") for version in range(4)] == [set(), *versions]
        assert lists.listed(db, "lej", 3, "abcd") == set()
        assert lists.current_versions(db) == {"yyz": 3, "lej": 0}
    assert len(rows(ports, tables.list_entries)) == 4


def test_of_decisions_that_supersede_the_same_version_one_wins(ports):
    submission_id = receive(ports)

    def attempt(_):
        try:
            return bool(decide(ports, submission_id, 1, MATCH))
        except StaleDecision:
            return False

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(attempt, range(4))) == 1
    assert len(rows(ports, tables.decisions)) == len(rows(ports, tables.filings)) == 1


def test_a_later_decision_withdraws_the_filing_and_keeps_the_history(ports):
    submission_id = receive(ports)
    (matched,) = decide(ports, submission_id, 1, MATCH)
    decide(ports, submission_id, 2, REVIEW)
    with ports.database.transaction() as db:
        assert decisions.lock_filing(db, matched.filing_id) is None
    assert [row.status for row in rows(ports, tables.decisions)] == ["matched", "needs_review"]
    assert result(ports, submission_id).filings == []


def test_the_system_never_supersedes_a_person(ports):
    submission_id = receive(ports)
    decide(ports, submission_id, 1, MATCH, by="a clerk")
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", submission_id, Reason.PROCESSING_FAILED)
    assert result(ports, submission_id).status == "matched"


@pytest.mark.long
def test_a_dead_postgresql_is_an_outage_and_commits_outlive_it(cluster, servers):
    submission_id = receive(cluster)
    with down(servers.postgres), pytest.raises(Unavailable):
        cluster.database.check()
    assert result(cluster, submission_id).status == "pending"


def test_a_connection_that_the_server_has_dropped_is_replaced_unnoticed(cluster, cluster_environment):
    with cluster.database.reading() as db:
        ours = db.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    with psycopg.connect(cluster_environment["AWBFLOW_DATABASE_URL"]) as other:
        assert other.execute("SELECT pg_terminate_backend(%s, 60000)", [ours]).fetchone() == (True,)
    with cluster.database.transaction() as db:
        assert db.exec_driver_sql("SELECT pg_backend_pid()").scalar() != ours


def test_a_full_sqlite_file_is_an_outage(embedded):
    def fill():
        with embedded.database.transaction() as db:
            db.exec_driver_sql("PRAGMA max_page_count = 1")
            lists.replace(db, "yyz", AwbList(set(map(str, range(10_000)))))

    with pytest.raises(Unavailable, match="full"):
        fill()
