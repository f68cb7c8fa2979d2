"""The batch routes and commands."""

import pymupdf
import pytest
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow.domain.scopes import Scope
from awbflow_cli.commands.batch import app
from tests.support.api import assert_problem, client
from tests.support.print_room import ONE, TWO, name
from tests.support.stages import close_all

URL = "/v1/batches"


def test_a_batch_is_flushed_listed_downloaded_and_reprinted_over_http(room):
    api = client(room.ports)
    submission_id = room.add(ONE, pages=2)
    assert client(room.ports, "lej").post(f"{URL}/flush").json() == {"documents": 0}
    assert_problem(client(room.ports, scopes=[Scope.READ]).post(f"{URL}/flush"), 403)
    assert api.post(f"{URL}/flush").json() == {"documents": 1}
    close_all(room.ports)
    (batch,) = api.get(URL).json()["items"]
    address = f"{URL}/{batch['id']}"
    assert_problem(api.get(f"{address}/pdf"), 409)
    assert_problem(api.post(f"{address}/reprint"), 409)

    room.print_all()
    document = {"submission_id": submission_id, "pages": [1, 2], "files": [f"{ONE}.pdf"], "first_page": 2}
    cover = {"awb": ONE, "seq": 1, "tier": "TH", "urgent": False, "notes": []}
    assert api.get(address).json()["shipments"] == [cover | {"documents": [document]}]
    pdf, tiff = api.get(f"{address}/pdf"), api.get(f"{address}/tiff")
    assert (len(pymupdf.open(stream=pdf.content)), tiff.content[:3]) == (3, b"II*")
    assert f"{name('001')}.tiff" in tiff.headers["content-disposition"]

    assert api.post(f"{address}/reprint").json()["reprint_of"] == batch["id"]
    newest = api.get(URL, params={"limit": 1}).json()
    rest = api.get(URL, params={"limit": 1, "cursor": newest["next_cursor"]}).json()
    assert [one["name"] for one in newest["items"] + rest["items"]] == [name("001_REPRINT_1"), name("001")]
    assert rest["next_cursor"] is None


@pytest.fixture
def command(small_room, tmp_path):
    def run(*words):
        done = CliRunner().invoke(app, [*words, "--site", "yyz", "--out", str(tmp_path)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


def test_the_commands_change_pause_flush_and_list(small_room, command):
    assert "a4 paper, bilevel TIFFs and one series" in command("set", "--paper", "A4", "--tiff", "bilevel")
    assert "a4 paper, bilevel TIFFs and a series for each tier" in command("set", "--series-by-tier")
    command("pause")
    small_room.add(ONE)
    small_room.add(TWO, pages=2)
    waiting = command("list")
    assert (f"Waiting for {name('TH')}: 5 pages" in waiting, "paused" in waiting) == (True, True)
    assert command("flush").startswith("Documents sent to be batched: 2.\n")
    close_all(small_room.ports)
    command("resume")
    row = command("list").splitlines()[-1].split()
    assert (row[0], row[3:]) == (name("TH_001"), ["being", "built", "1-2", "5"])


def test_a_batch_is_reprinted_by_its_number_or_its_file(small_room, command):
    small_room.add(ONE)
    for count, called in enumerate(["1", "print_stack_batch_001.pdf", "001_REPRINT_1"], 1):
        small_room.print_all()
        assert name(f"001_REPRINT_{count}") in command("reprint", called)
    with pytest.raises(Refused, match="no batch '2'"):
        command("reprint", "2")
