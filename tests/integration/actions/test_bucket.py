from contextlib import contextmanager

import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError, ReadTimeoutError
from msgspec.structs import replace

from awbflow.actions import enqueue, queries
from awbflow.domain.actions import Result
from awbflow.domain.errors import Refused
from awbflow.operations import resolve_actions
from awbflow_outbox.targets.s3 import Bucket
from tests.support.deliveries import Crash, age, carry, deliver, every, order, results, set_targets, states
from tests.support.s3_prefix import Prefix

PATH = "REJECTED/B.pdf"


@pytest.fixture
def prefix(servers, tmp_path):
    return Prefix(servers.s3, tmp_path)


@pytest.fixture
def ready(embedded, prefix):
    set_targets(embedded, folder=prefix.target)
    return embedded


@contextmanager
def at(operation, *, before=None, after=None):
    """Steps into the next such call to MinIO, which is made for real unless `before` raises."""
    real, met = BaseClient._make_api_call, []

    def call(client, name, arguments):
        if name != operation or met:
            return real(client, name, arguments)
        met.append(name)
        if before:
            before()
        try:
            return real(client, name, arguments)
        finally:
            if after:
                after()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseClient, "_make_api_call", call)
        yield
    assert met


def die():
    raise Crash


def crash(ports, operation, **when):
    with at(operation, **when), pytest.raises(Crash):
        deliver(ports)


@pytest.mark.parametrize(
    ("operation", "when"),
    [("CreateMultipartUpload", "after"), ("UploadPart", "after"), ("CompleteMultipartUpload", "before")],
)
def test_a_crash_before_completion_shows_nothing_and_the_file_comes_later(ready, prefix, operation, when):
    order(ready)
    crash(ready, operation, **{when: die})
    assert prefix.held() == {}
    deliver(ready)
    assert prefix.held() == {PATH: b"batch"}


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_crash_after_completion_does_not_deliver_again(ports, prefix, is_taken):
    set_targets(ports, folder=prefix.target)
    order(ports)
    crash(ports, "CompleteMultipartUpload", after=die)
    if is_taken:
        assert prefix.take(PATH) == b"batch"
    deliver(ports)
    assert (prefix.paths(), states(ports, "folder")) == ([] if is_taken else [PATH], ["done"])


def test_a_lost_answer_is_unknown_until_the_bucket_has_been_asked(ready, prefix):
    def time_out():
        raise ReadTimeoutError(endpoint_url="")

    order(ready)
    with at("CompleteMultipartUpload", after=time_out):
        deliver(ready)
    assert states(ready, "folder") == ["unknown"]
    prefix.take(PATH)
    deliver(ready)
    assert (prefix.paths(), results(ready, every(ready)[0].id)) == ([], ["unknown", "done"])


def test_an_upload_that_may_have_expired_is_left_to_a_person(ready, prefix):
    order(ready)
    crash(ready, "CompleteMultipartUpload", before=die)
    (upload,) = prefix.uploads(PATH)
    prefix.s3.abort_multipart_upload(Bucket=prefix.bucket, Key=upload["Key"], UploadId=upload["UploadId"])
    age(ready, days=1)
    deliver(ready)
    (action,) = every(ready)
    assert (action.state, action.due_at) == ("unknown", None)
    with ready.database.transaction() as db:
        with pytest.raises(Refused, match="could repeat it"):
            resolve_actions.retry(db, "yyz", action.id)
        resolve_actions.settle(db, "yyz", action.id, Result.NOT_DELIVERED, "test")
    carry(ready)
    assert prefix.held() == {PATH: b"batch"}


def test_an_upload_that_may_have_lost_its_name_is_not_taken_for_delivered(ready, prefix):
    order(ready)
    crash(ready, "CompleteMultipartUpload", before=die)
    (upload,) = prefix.uploads(PATH)
    prefix.s3.abort_multipart_upload(Bucket=prefix.bucket, Key=upload["Key"], UploadId=upload["UploadId"])
    prefix.put(PATH, b"theirs")
    deliver(ready)
    assert states(ready, "folder") == ["unknown"]


@pytest.mark.parametrize("dies", [False, True])
def test_a_file_that_takes_the_name_at_the_last_moment_is_not_overwritten(ready, prefix, dies):
    order(ready)
    if dies:
        crash(ready, "CompleteMultipartUpload", before=lambda: prefix.put(PATH, b"theirs"), after=die)
        deliver(ready)
    else:
        with at("CompleteMultipartUpload", before=lambda: prefix.put(PATH, b"theirs")):
            deliver(ready)
    assert (prefix.held(), prefix.uploads(PATH)) == ({PATH: b"theirs", "REJECTED/B_v2.pdf": b"batch"}, [])


def test_a_conflict_that_leaves_the_name_free_does_not_cost_the_name(ready, prefix):
    def conflict():
        raise ClientError({"Error": {"Code": "ConditionalRequestConflict"}}, "CompleteMultipartUpload")

    order(ready)
    with at("CompleteMultipartUpload", before=conflict):
        deliver(ready)
    deliver(ready)
    assert prefix.held() == {PATH: b"batch"}


def test_an_equal_file_counts_as_delivered_and_a_different_one_gets_v2(ready, prefix):
    prefix.put("PROCESSED/1.pdf", b"equal")
    for subject, content in enumerate([b"equal", b"other", b"other", b""]):
        order(ready, content, "1.pdf", folder="PROCESSED", subject=f"s{subject}")
    deliver(ready)
    assert prefix.held() == {"PROCESSED/1.pdf": b"equal", "PROCESSED/1_v2.pdf": b"other", "PROCESSED/1_v3.pdf": b""}
    assert states(ready, "folder") == ["done"] * 4


def test_taking_back_removes_our_object_but_not_its_replacement(ready, prefix):
    subjects = [order(ready, name.encode(), f"{name}.pdf") for name in ("ours", "noté", "gone")]
    deliver(ready)
    prefix.put("REJECTED/noté.pdf", b"noted")
    prefix.take("REJECTED/gone.pdf")
    with ready.database.transaction() as db:
        for subject in subjects:
            enqueue.take_back(db, subject, "REJECTED")
    deliver(ready)
    assert prefix.held() == {"REJECTED/noté.pdf": b"noted"}
    assert states(ready, "folder")[3:] == ["done", "dropped", "done"]


def test_a_wrong_secret_or_bucket_is_named_and_waited_out(ready, prefix, servers):
    order(ready, name="Jane Doe.pdf")
    for secret, bucket, words in ("wrong", prefix.bucket, "403"), (servers.s3.secret_key, "absent", "NoSuchBucket"):
        prefix.secret_file.write_text(secret)
        set_targets(ready, folder=replace(prefix.target, bucket=bucket))
        deliver(ready)
        cause = every(ready)[0].cause
        assert (words in cause, secret in cause, "Jane" in cause) == (True, False, False)
    set_targets(ready, folder=prefix.target)
    deliver(ready)
    assert prefix.paths() == ["REJECTED/Jane Doe.pdf"]


def test_an_unforeseen_error_is_recorded_without_its_text(ready, monkeypatch):
    monkeypatch.setattr(Bucket, "send", lambda _, trip: int(trip.action.name))
    order(ready, name="Jane Doe.pdf")
    deliver(ready)
    with ready.database.reading() as db:
        ((cause, _),) = queries.failure_causes(db)
        assert ("ValueError" in cause, "Jane" in cause, queries.any_deliverable(db)) == (True, False, False)
