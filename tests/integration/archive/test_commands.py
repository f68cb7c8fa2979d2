"""`awbflow archive`, and an archive through `awbflow run`."""

import pytest
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.sites import store as sites
from awbflow_cli.main import app
from devstack.archive import Document, Reply
from devstack.samples import invoice, locked
from tests.support.archive import ONE, TWO
from tests.support.product import awbflow, lines


@pytest.fixture
def archive(embedded):
    def command(*arguments, code=0):
        arguments = ["archive", *map(str, arguments), "--out", str(embedded.home)]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout

    return command


@pytest.fixture
def options(stand_in, token_file):
    url = stand_in.url
    return "--metadata-url", f"{url}/metadata", "--download-url", f"{url}/download", "--token", f"file:{token_file}"


def test_an_archive_is_set_checked_switched_and_removed(embedded, archive, options, stand_in):
    stand_in.hold(ONE, Document("a", invoice(ONE, pages=2)), Document("b", locked(invoice(ONE))))
    archive("set", *options)
    assert "Download: not tried" in archive("check")
    archive("disable")
    assert archive("check", f"{ONE[:4]} {ONE[4:]}").splitlines()[2:] == [
        f"Metadata: ok. {ONE} has 2 documents.",
        "Dates: none, so an unlisted number is only proposed, never filed: see --name archived-field.",
        "Document a: 2 pages.",
        "Document b: unreadable (password_protected).",
        "Download: ok.",
    ]
    archive("set", "--name", "documents-field=items")
    assert "archive_bad_reply. The metadata has no list called 'items'" in archive("check", code=1)
    shown = dict(line.split(maxsplit=1) for line in archive("show").splitlines())
    assert (shown["state"], shown["documents-field"], shown["metadata-url"]) == ("off", "items", options[1])
    assert stand_in.token not in shown.values()
    archive("enable")
    assert archive("show").split()[:2] == ["state", "on"]
    archive("remove")
    with embedded.database.reading() as db:
        assert (sites.get(db, "default").archive, sites.get(db, "default").secrets) == (None, {})
    for command in "enable", "disable", "show", "check", "remove", "set":
        with pytest.raises(Refused, match="has no archive"):
            archive(command)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (("--token", "hunter2"), "not the token itself"),
        (("--metadata-url", "http://edm.example/m"), "--allow-http"),
        (("--download-url", "https://me:hunter2@edm.example/d"), "no password"),
        (("--download-url", "edm.example/d"), "https://"),
        (("--download-url", "https://edm.example:x/d"), "https://"),
        (("--download-url", "https://{awb}.example/d"), "host name"),
        (("--download-url", "https://edm.example/{id}"), "braces"),
        (("--name", "docs=items"), "documents-field"),
        (("--name", "id-field="), "id-field"),
        (("--company", ""), "operating company"),
    ],
)
def test_a_wrong_option_is_refused_without_repeating_a_secret(archive, options, more, words):
    with pytest.raises(Refused, match=words) as refusal:
        archive("set", *options, *more)
    assert "hunter2" not in str(refusal.value)


def test_plain_http_over_a_network_must_be_asked_for(archive, options):
    archive("set", *options, "--metadata-url", "http://edm.example/m", "--allow-http")
    with pytest.raises(Refused, match="Without TLS"):
        archive("set", "--no-allow-http")


@pytest.mark.long
def test_a_later_run_files_what_an_outage_held(stand_in, options, tmp_path):
    out, paper, listing = tmp_path / "out", tmp_path / "a.pdf", tmp_path / "list.csv"
    paper.write_bytes(invoice(ONE))
    listing.write_text(f"AWB\n{TWO}\n")
    stand_in.hold(ONE, Document("a", invoice(ONE, seed=9), now()))
    assert CliRunner().invoke(app, ["archive", "set", *options, "--out", str(out)]).exit_code == 0
    for faults, expected in ({"metadata": Reply(503)}, (None, "not_listed")), ({}, ("archive", None)):
        stand_in.faults = faults
        awbflow("run", paper, "--awbs", listing, "--out", out, env={"AWBFLOW_WORKERS": "1"})
        (found,) = lines((out / "results.jsonl").read_text())
        assert (found["method"], found["reason"]) == expected
    assert found["filings"][0]["batches"] == ["PRINT_STACK_BATCH_001"]
