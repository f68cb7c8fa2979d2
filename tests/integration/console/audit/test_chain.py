"""The trail is append-only, and tampering shows."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import IntegrityError

from awbflow.audit import entries, store as audit
from awbflow.audit.verify import verify
from awbflow.db import tables
from awbflow.domain.audit import Head
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow_match import housekeeping
from tests.support.commands import command, execute, unguard, write
from tests.support.console import trail, why_of

COLUMNS = "site, at, actor, action, subject, facts, position, sealed_at, hash"
COPY = f"INSERT INTO audit ({COLUMNS}) SELECT {COLUMNS} FROM audit WHERE"
SECOND = "position = 2 AND site = 'SITE'"
TAMPERING = {
    "actor": ([f"UPDATE audit SET actor = 'user bo' WHERE {SECOND}"], "Position 2 (entry"),
    "action": ([f"UPDATE audit SET action = 'case.noted' WHERE {SECOND}"], "Position 2 (entry"),
    "subject": ([f"UPDATE audit SET subject = NULL WHERE {SECOND}"], "Position 2 (entry"),
    "facts": ([f"UPDATE audit SET facts = '{{}}' WHERE {SECOND}"], "Position 2 (entry"),
    "time": ([f"UPDATE audit SET at = sealed_at WHERE {SECOND}"], "Position 2 (entry"),
    "sealing": ([f"UPDATE audit SET sealed_at = at WHERE {SECOND}"], "Position 2 (entry"),
    "moved": ([f"UPDATE audit SET site = 'other' WHERE {SECOND}"], "Position 2 was removed"),
    "removed": (["DELETE FROM audit WHERE position < 3 AND site = 'SITE'"], "Positions 1 to 2 were removed"),
    "doubled": ([f"{COPY} position = 3 AND site = 'SITE'"], "is a second at position 3"),
    "inserted": (
        [
            f"{COPY} {SECOND}",
            "UPDATE audit SET position = position + 1 WHERE site = 'SITE' AND (position > 2"
            " OR number = (SELECT max(number) FROM audit))",
        ],
        "Position 3 (entry",
    ),
    "swapped": (["UPDATE audit SET position = 5 - position WHERE position IN (2, 3) AND site = 'SITE'"], "Position 2"),
    "reason": (["UPDATE audit_reasons SET text = 'another' WHERE site = 'SITE'"], "The reason with the hash"),
}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(entries, "AT_A_TIME", 3)
    monkeypatch.setattr(audit, "_ENTRIES_A_SEAL", 7)


def test_the_database_refuses_changes_and_verify_finds_those_made_past_it(ports):
    for site in "sound", *TAMPERING:
        write(ports, 5, site, why="é\0\ud800", share=1e-7, more={"b": [1.0, None], "a": "ü"})
    housekeeping.seal(ports)
    write(ports)
    before = trail(ports)
    wholesale = f"REPLACE INTO audit (number, {COLUMNS}) SELECT number, {COLUMNS} FROM audit WHERE position IS NULL"
    for statement in (
        "DELETE FROM audit WHERE position IS NULL",
        "UPDATE audit SET actor = 'x' WHERE position IS NULL",
        "UPDATE audit SET hash = 'x' WHERE position = 1",
        "UPDATE audit SET position = NULL WHERE position = 5",
        wholesale if ports.database.engine.name == "sqlite" else "TRUNCATE audit",
    ):
        with pytest.raises(IntegrityError, match="append-only"):
            execute(ports, statement)
    assert trail(ports) == before

    unguard(ports)
    for site, (statements, words) in TAMPERING.items():
        assert verify(ports.database, site).faults == 0
        execute(ports, *(one.replace("SITE", site) for one in statements))
        assert words in verify(ports.database, site).named[0], site
    assert "actor: BROKEN. Faults: 1." in (said := command(ports, "audit verify --read-only", code=1))
    assert "sound: intact up to position 5." in said
    assert not trail(ports, "audit")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_only_a_noted_head_shows_a_cut_or_rewritten_chain(embedded, tmp_path, encoding):
    for site in "yyz", "lej", "gone", "*":
        write(embedded, 4, site)
    heads = command(embedded, "audit head")
    (noted := tmp_path / "heads.txt").write_text(f"Heads of Monday\n{heads}", encoding, newline="\r\n")
    write(embedded)
    assert "yyz: intact up to position 5. It agrees with the head noted at 4." in command(
        embedded, f"audit verify --heads {noted}"
    )
    audit.seal(embedded.database)
    unguard(embedded)
    execute(
        embedded,
        "DELETE FROM audit WHERE site = 'gone' OR (site = 'yyz' AND position > 3)",
        "UPDATE audit SET actor = 'user bo', position = NULL WHERE site = 'lej'",
    )
    assert "BROKEN" not in command(embedded, "audit verify --site lej")

    said = command(embedded, f"audit verify --heads {noted}", code=1)
    assert "gone: BROKEN. Faults: 1.\n  It ends at position 0, but 4 was noted" in said
    assert "lej: BROKEN. Faults: 1.\n  Position 4 is not the head that was noted" in said
    assert "yyz: BROKEN. Faults: 1.\n  It ends at position 3, but 4 was noted" in said
    assert "*: intact" in said
    assert trail(embedded, "audit.verified")[-1].facts == {"faults": 1, "up_to": 3, "noted_head": 4}
    assert "BROKEN" in command(embedded, f"audit verify --site yyz --head {Head.all_in(heads)[-1]}", code=1)


def test_verify_refuses_what_would_check_nothing(embedded, tmp_path):
    (tmp_path / "empty").touch()
    for options, words in {
        "--head yyz:4:abc": "holds no head",
        f"--heads {tmp_path}/empty": "holds no head",
        f"--heads {tmp_path}/absent": "Cannot read",
        "--site nowhere": "There is no site",
    }.items():
        with pytest.raises(Refused, match=words):
            command(embedded, f"audit verify {options}")


def test_an_unreadable_entry_is_a_fault(embedded):
    write(embedded, 2)
    audit.seal(embedded.database)
    unguard(embedded)
    execute(embedded, "UPDATE audit SET facts = 'no JSON' WHERE position = 2")
    assert "is unreadable" in verify(embedded.database, "yyz").named[0]


def test_a_reason_can_be_erased_and_the_chain_holds(embedded):
    write(embedded, 2, why="Ms Roy rang")
    heads = audit.seal(embedded.database)
    first, second = trail(embedded)
    assert (why_of(embedded, first), "Roy" in str(first)) == ("Ms Roy rang", False)
    assert first.facts != second.facts, "or a guess at the words could be tried against the hash"
    execute(embedded, "DELETE FROM audit_reasons WHERE site = 'yyz' AND subject = 's'")
    assert verify(embedded.database, "yyz", heads).faults == 0


def test_writers_wait_for_nobody_and_a_late_commit_is_sealed_later(cluster):
    with cluster.database.transaction() as slow:
        entry = {"site": "yyz", "at": now(), "actor": "system", "action": "came.first", "facts": {}}
        slow.execute(tables.audit.insert(), entry)  # as `record` does just before the commit
        write(cluster, action="came.second")
        (head,) = audit.seal(cluster.database)
    audit.seal(cluster.database)
    assert [(one.action, one.position) for one in trail(cluster)] == [("came.first", 2), ("came.second", 1)]

    def work(_):
        for _ in range(15):
            write(cluster, 3)
            audit.seal(cluster.database)

    with ThreadPoolExecutor(3) as replicas:
        list(replicas.map(work, range(3)))
    audit.seal(cluster.database)
    verdict = verify(cluster.database, "yyz", [head])
    assert (verdict.faults, verdict.head.position) == (0, 2 + 3 * 15 * 3)
