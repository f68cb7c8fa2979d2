import json
import shlex

import pytest

from devstack.ports import free_port
from devstack.samples import awb, invoice
from tests.support.basics import eventually
from tests.support.product import awbflow, lines, start

A, B, C, D = map(awb, range(1, 5))


def test_a_list_is_imported_added_to_refused_and_confirmed(tmp_path):
    out, file = ("--out", tmp_path / "my station"), tmp_path / "live.csv"
    file.write_text(f"AWB;Hot\n{A};x\n{B};\n")
    assert "2 numbers (+2, -0)" in awbflow("awbs", "import", file, "--priority-column", "Hot", *out).stdout
    awbflow("awbs", "add", f"{C[:4]} {C[4:]}", "--cut-off", "31 Jan 2031 4pm", *out)
    file.write_text(f"{A}\n")
    (refusal,) = awbflow("awbs", "import", file, *out, code=2).stderr.splitlines()
    assert "would remove 2 of the 3" in refusal
    first, third, fourth = awbflow("awbs", "show", A, C, D, *out).stdout.splitlines()
    assert ("priority" in first, "by hand, cut-off 2031-01-31 16:00" in third, "never" in fourth) == (True,) * 3
    awbflow(*shlex.split(refusal.partition("If that is right: awbflow")[2]))
    assert [row.split()[0] for row in awbflow("awbs", "versions", *out).stdout.splitlines()[1:]] == ["3", "2", "1"]


@pytest.mark.long
def test_serve_follows_its_list_and_run_takes_a_wholly_different_one(tmp_path):
    out, file, paper = ("--out", tmp_path / "out"), tmp_path / "live.csv", tmp_path / "paper.pdf"
    file.write_text(f"{A}\n")
    paper.write_bytes(invoice(B))
    quick = {"AWBFLOW_LIST_POLL_SECONDS": "0.2"}
    server = start("serve", "--awbs", file, "--port", free_port(), *out, log=tmp_path / "log", env=quick)
    try:
        eventually(lambda: "Watching" in (tmp_path / "log").read_text())
        awbflow("submit", paper, *out)
        eventually(lambda: "not_listed" in (tmp_path / "log").read_text())
        file.write_text(f"{A}\n{B}\n")
        eventually(lambda: '"matched"' in (tmp_path / "log").read_text())
    finally:
        server.terminate()
        server.wait()
    file.write_text(f"{C}\n")
    assert "removed most" in awbflow("run", paper, "--awbs", file, *out).stderr
    assert [line["awb"] for line in lines((tmp_path / "out" / "results.jsonl").read_text())] == [B]
    state = json.loads(awbflow("awbs", "status", "--json", *out).stdout)
    assert (state["version"], state["numbers"], state["source"]["way"]) == (3, 1, "run")
