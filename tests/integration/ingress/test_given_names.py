"""An AWB that is given with a file, and the folders that it lies in, reach the rules from every way in."""

import json
import shlex
from base64 import b64encode
from contextlib import closing

import pytest
from typer.testing import CliRunner

from awbflow.db import tables
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.limits import Limits
from awbflow.operations.intake import Intake
from awbflow_cli.main import app
from awbflow_ingress.hot_folder.completeness import CompletenessChecker
from awbflow_ingress.hot_folder.inbox import Inbox, QuietPeriods
from devstack.samples import invoice
from tests.support.api import UPLOADS, URL, assert_problem, begin, client, patch
from tests.support.basics import result, rows
from tests.support.commands import command
from tests.support.containers import zipped
from tests.support.families import A, B
from tests.support.stages import set_list

BARE = invoice(None)
MISTYPED = A[:-1] + str((int(A[-1]) + 1) % 10)


def outcomes(post):
    post.work()
    found = (result(post.ports, row.id) for row in rows(post.ports, tables.submissions))
    return [(one.awb, one.method or one.reason) for one in found if one.status != "expanded"]


def test_the_api_takes_it_in_the_query_the_form_or_the_metadata(small_post):
    api, spaced = client(small_post.ports), f"{A[:4]} {A[4:8]}-{A[8:]}"
    api.post(URL, params={"awb": spaced}, content=BARE)
    api.post(URL, data={"awb": B}, files={"file": ("a.zip", zipped(("a.pdf", invoice(None, seed=1))))})
    patch(api, begin(api, len(other := invoice(B, seed=2)), awb=A), 0, other)
    assert sorted(outcomes(small_post), key=str) == [(A, "upload"), (B, "upload"), (None, "name_contradicted")]


@pytest.mark.parametrize("awb", ["12345", MISTYPED])
def test_one_that_is_mistyped_is_refused_before_anything_is_stored(embedded, awb):
    api = client(embedded)
    assert_problem(api.post(URL, params={"awb": awb}, content=BARE), 422)
    metadata = {"Upload-Length": "9", "Upload-Metadata": f"awb {b64encode(awb.encode()).decode()}"}
    assert_problem(api.post(UPLOADS, headers=metadata), 422)
    assert rows(embedded, tables.submissions) == rows(embedded, tables.uploads) == []


def test_a_listed_one_need_not_pass_its_check_digit(embedded):
    set_list(embedded, MISTYPED)
    assert Intake(embedded, Limits()).given_awb("yyz", MISTYPED) == MISTYPED


def test_an_idempotency_key_stands_for_the_awb_too(ports):
    api = client(ports)
    first, again, *others = (
        api.post(URL, params=given, content=BARE, headers={"Idempotency-Key": "7"})
        for given in ({"awb": A}, {"awb": f" {A} "}, {"awb": B}, {})
    )
    assert first.json()["id"] == again.json()["id"]
    for refused in others:
        assert_problem(refused, 422)


def test_submitting_a_file_again_with_its_awb_settles_its_case(small_post, tmp_path):
    (tmp_path / "a.pdf").write_bytes(BARE)
    line = f"submit {shlex.quote(str(tmp_path / 'a.pdf'))} --site yyz"
    command(small_post.ports, line)
    assert outcomes(small_post) == [(None, "no_number")]
    with pytest.raises(Refused, match="check digit"):
        command(small_post.ports, f"{line} --awb {MISTYPED}")
    said = [command(small_post.ports, f"{line} --awb {A}").split("\t")[1] for _ in range(2)]
    assert (said, outcomes(small_post)) == (["received", "already received"], [(A, "upload")] * 2)


def test_only_the_folders_from_the_given_one_down_count(small_post, tmp_path):
    given = tmp_path / B / "today"
    (given / f"AWB {A}" / "papers").mkdir(parents=True)
    (given / f"AWB {A}" / "papers" / "a.pdf").write_bytes(BARE)
    (given / "b.pdf").write_bytes(invoice(None, seed=1))
    (listed := tmp_path / "awbs.csv").write_text(f"awb\n{A}\n{B}\n")
    command(small_post.ports, f"submit {shlex.quote(str(given))} --site yyz")
    assert outcomes(small_post) == [(None, "no_number"), (A, "folder")]
    identified = CliRunner().invoke(app, ["identify", str(given), "--awbs", str(listed), "--json"]).stdout
    assert [json.loads(line)["awb"] for line in identified.splitlines()] == [None, A]


def test_a_hot_folder_remembers_the_subfolder_of_a_file_that_it_has_claimed(small_post, tmp_path, monkeypatch):
    (shipment := tmp_path / B / f"Müller + Söhne={A}").mkdir(parents=True)
    (shipment / "a.pdf").write_bytes(BARE)

    def watch():
        inbox = Inbox("yyz", tmp_path / B, Intake(small_post.ports, Limits()), checker, QuietPeriods(0, 0, 0))
        for _ in "seeing", "taking":
            inbox.poll(subfolders=True)

    def out_of_order(*_):
        raise Unavailable("test")

    with closing(CompletenessChecker(Limits())) as checker:
        with monkeypatch.context() as outage:
            outage.setattr(Intake, "receive", out_of_order)
            with pytest.raises(Unavailable):
                watch()
        assert not (shipment / "a.pdf").exists()
        watch()
    assert outcomes(small_post) == [(A, "folder")]
