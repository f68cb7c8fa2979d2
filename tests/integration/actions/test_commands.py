import json
import shlex

import pytest
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow_cli.main import app
from devstack.receiver import Fault, Reply
from tests.support.deliveries import add_webhook, carry, held, keys, order, post, states
from tests.support.s3_prefix import Prefix


@pytest.fixture
def command(embedded):
    def type_in(line):
        arguments = [*shlex.split(line), "--site", "yyz", "--out", str(embedded.home)]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return type_in


def test_each_kind_of_target_is_added_used_changed_and_removed(embedded, command, receiver, servers, tmp_path):
    prefix, minio = Prefix(servers.s3, tmp_path), servers.s3
    (tmp_path / "secret").write_text(receiver.secret)
    command(f"targets folder clerks {tmp_path}/clerks --takes review")
    login = f"--access-key {minio.access_key} --secret-key file:{prefix.secret_file}"
    command(f"targets s3 vault s3://{prefix.bucket}/in --endpoint {minio.endpoint} {login}")
    command(f"targets webhook hook {receiver.url} --secret file:{tmp_path}/secret")
    command("targets webhook hook --honours-key --takes decisions")
    order(embedded), order(embedded, folder="PROCESSED", subject="filed")
    key = post(embedded, "1")
    assert [line.split()[:3] for line in command("targets list").splitlines()[1:]] == [
        [name, waiting, "0"] for name, waiting in (("folder", "2"), ("clerks", "1"), ("vault", "2"), ("hook", "1"))
    ]
    carry(embedded)
    assert [path.name for path in (tmp_path / "clerks").glob("[!.]*")] == ["REJECTED"]
    assert (prefix.paths(), keys(receiver.ledger)) == (["PROCESSED/B.pdf", "REJECTED/B.pdf"], [key])

    order(embedded, b"later")
    with pytest.raises(Refused, match="still waiting for clerks: 1"):
        command("targets remove clerks")
    command("targets remove clerks --drop-waiting")
    carry(embedded)
    assert (list(held(tmp_path / "clerks" / "REJECTED")), states(embedded, "clerks")) == (
        ["B.pdf"],
        ["done", "dropped"],
    )


def test_an_unknown_is_listed_shown_and_settled(embedded, command, receiver):
    add_webhook(embedded, receiver)
    receiver.replies = [Reply(fault=Fault.HANG_UP), Reply(503, headers={"Retry-After": "600"})]
    key, behind = post(embedded, "794627639561"), post(embedded, "794627639561")
    carry(embedded)
    assert "actions settle ID --site yyz" in command("actions list")
    assert command("actions list --state pending").endswith(f"waits for {key}\n")
    assert json.loads(command("actions list --state unknown --json"))["id"] == key
    for line, words in (f"retry {key}", "could repeat it"), (f"settle {behind} --delivered", "pending, not unknown"):
        with pytest.raises(Refused, match=words):
            command(f"actions {line}")
    assert "again: 0" in command(f"actions retry {behind}")
    command(f"actions settle {key} --not-delivered --why 'asked them'")
    carry(embedded)
    other = post(embedded, "794627600171")
    newest, _, oldest = command("actions list --target hook").splitlines()[1:]
    assert (newest.endswith("waits for its target"), oldest.endswith("503")) == (True, True)
    assert "again: 1" in command("actions retry")
    carry(embedded)
    assert keys(receiver.ledger) == [key, behind, other]
    shown = json.loads(command(f"actions show {key}"))["attempts"]
    assert [one["detail"] for one in shown[1:]] == ["asked them", "HTTP 503", "HTTP 200 booked"]
    assert "Nothing is waiting" in command("actions list")
    assert command("actions list --awb '7946 2763 9561'").count("done") == 2
    with pytest.raises(Refused, match="already done"):
        command(f"actions settle {key} --drop")


def test_giving_a_webhook_a_look_up_settles_what_waited_for_a_person(embedded, command, receiver):
    add_webhook(embedded, receiver)
    receiver.replies = [Reply(fault=Fault.HANG_UP, commits=True)]
    post(embedded, "1")
    carry(embedded)
    command(f"targets webhook hook --lookup-url {receiver.lookup_url}")
    carry(embedded)
    assert (states(embedded, "hook"), len(receiver.received)) == (["done"], 1)


def test_a_secret_file_that_is_missing_here_is_mentioned(command, receiver, tmp_path):
    line = f"targets webhook hook {receiver.url} --secret file:{tmp_path}/secret"
    assert f"no file {tmp_path}/secret here" in command(line)
    (tmp_path / "secret").write_text(receiver.secret)
    assert "no file" not in command(line)


def test_wrong_input_is_refused_in_words_and_changes_nothing(command, tmp_path):
    hook, before = "targets webhook h https://tms.example/in", command("targets list")
    (tmp_path / "file").touch()
    for line, words in {
        "targets folder new": "give its PATH",
        f"targets folder Big {tmp_path}/big": "cannot name a target",
        f"targets folder new {tmp_path}/file": "is a file",
        f"targets folder new {tmp_path}/out/../out/yyz": "arrive twice",
        f"targets folder new {tmp_path}/new --takes decisions": "can take: batches",
        "targets folder folder --takes review": "takes its batches",
        "targets s3 folder s3://bucket": "another kind",
        "targets s3 s https://bucket.example/in": "cannot name a bucket",
        "targets s3 s s3://bucket/../in": "The prefix",
        "targets s3 s s3://bucket --access-key A": "go together",
        "targets s3 s s3://bucket --endpoint minio:9000": "must start with",
        hook: "its URL and --secret",
        f"{hook} --secret whsec_hunter2": "not the secret itself",
        f"{hook} --secret env:S --lookup-url https://tms.example/seen": "needs {key}",
        "targets webhook h http://tms.example --secret env:S": "Without TLS",
        "targets webhook h https://ann:hunter2@tms.example --secret env:S": "no password",
        "targets remove folder": "takes its batches",
        "targets remove other": "no target 'other'",
        "actions list --target other": "no target 'other'",
        "actions retry --target other": "no target 'other'",
        "actions retry 7 --target folder": "not both",
        "actions retry 7": "no action '7'",
        "actions show ''": "no action ''",
        "actions settle 7": "Give one of",
        "actions settle 7 --delivered --drop": "Give one of",
    }.items():
        with pytest.raises(Refused) as refusal:
            command(line)
        assert (words in str(refusal.value), "hunter2" in str(refusal.value)) == (True, False), line
    assert command("targets list") == before
