"""A sender chooses a file's name, and that reaches no header and leaves no folder."""

from awbflow.decisions import store as decisions
from awbflow.domain.outcomes import Reason
from tests.support.basics import receive
from tests.support.deliveries import add_webhook, deliver, held, set_targets
from tests.support.s3_prefix import Prefix

COPIES = {
    "../../up.pdf": "up.pdf",
    "..": "unnamed.bin",
    ".awbflow-1.part": "awbflow-1.part.bin",
    "a\r\nX-Also: 1.pdf": "a__X-Also_ 1.pdf",
    "%2e%2e%2f?uploadId=1#+.pdf": "_2e_2e_2f_uploadId_1#+.pdf",
    "Rechnung März 発票.pdf": "Rechnung März 発票.pdf",
    "page.html": "page.html.bin",
    "NUL.pdf": "_NUL.pdf",
    "é" * 250 + ".pdf": "é" * 90 + ".pdf",
}


def test_odd_names_arrive_as_harmless_ones_and_stay_out_of_messages(embedded, receiver, servers, tmp_path):
    prefix = Prefix(servers.s3, tmp_path)
    set_targets(embedded, bucket=prefix.target)
    add_webhook(embedded, receiver)
    for name in COPIES:
        submission_id = receive(embedded, name.encode(), name)
        with embedded.database.transaction() as db:
            decisions.quarantine(db, "yyz", submission_id, Reason.NOT_A_DOCUMENT)
    deliver(embedded)

    expected = {copy: name.encode() for name, copy in COPIES.items()}
    assert held(tmp_path / "out" / "yyz" / "NEEDS_REVIEW") == expected
    assert prefix.held() == {f"NEEDS_REVIEW/{copy}": content for copy, content in expected.items()}
    assert len(receiver.ledger) == len(COPIES)
    assert ".pdf" not in str(receiver.ledger)
