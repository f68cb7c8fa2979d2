import os
from io import BytesIO

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from awbflow.domain.errors import Refused, Unavailable
from awbflow.infra.encryption import master_keys
from awbflow.infra.encryption.keyring import Keyring
from awbflow.infra.objects import keys
from awbflow.infra.objects.encrypted import EncryptedObjects
from awbflow.infra.objects.folder import FolderObjects
from awbflow.infra.objects.port import DamagedObject
from awbflow.infra.objects.s3 import S3Objects
from awbflow.infra.settings import Settings, load
from devstack import kms
from tests.support.commands import command

YYZ, LEJ = keys.original("yyz", "one"), keys.original("lej", "one")
SECRET = b"Consignee: Ana Example"


@pytest.fixture
def folder(tmp_path):
    return FolderObjects(tmp_path / "objects")


@pytest.fixture(params=["folder", "s3"])
def store(request):
    is_s3 = request.param == "s3"
    return S3Objects(request.getfixturevalue("cluster_settings")) if is_s3 else request.getfixturevalue("folder")


def process(store, *references):
    """As another process sees the store."""
    places = [one if isinstance(one, str) else f"file:{one}" for one in references]
    objects = EncryptedObjects(store, Keyring(store, [master_keys.master_at(one) for one in places]))
    objects.set_up()
    return objects


def raw(store, prefix):
    return {one.key: store.read(one.key) for one in store.under(prefix)}


@pytest.mark.parametrize("is_on", [True, False])
def test_what_is_stored_comes_back_and_any_change_is_noticed(store, master_key, is_on):
    objects = process(store, *[master_key][:is_on])
    for size in 0, 1, 16_384, 5_000_000:
        objects.put(YYZ, BytesIO(content := os.urandom(size)))
        with process(store, *[master_key][:is_on]).open(YYZ) as opened:
            assert opened.read() == content
    objects.put(YYZ, BytesIO(SECRET))
    whole = store.read(YYZ)
    assert (SECRET in whole) != is_on
    for changed in whole[:-1], whole + b"x", b"", SECRET, whole[:-1] + bytes([whole[-1] ^ 1]):
        store.put(YYZ, BytesIO(changed))
        with pytest.raises(DamagedObject):
            objects.read(YYZ)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(max_size=40), st.integers(0, 10_000), st.integers(1, 255), st.booleans())
def test_no_byte_can_change_unnoticed(folder, master_key, content, at, bits, is_on):
    objects, key = process(folder, *[master_key][:is_on]), YYZ if is_on else LEJ
    objects.put(key, BytesIO(content))
    changed = bytearray(folder.read(key))
    changed[at % len(changed)] ^= bits
    folder.put(key, BytesIO(changed))
    assert not objects.is_sound(key)


def test_objects_from_before_it_was_turned_on_still_open(store, master_key):
    store.set_up()
    process(store).put(YYZ, BytesIO(b"clear"))
    objects = process(store, master_key)
    objects.put(later := keys.original("yyz", "later"), BytesIO(SECRET))
    assert [objects.read(key) for key in (YYZ, later)] == [b"clear", SECRET]
    assert [objects.copy(key, BytesIO()) for key in (YYZ, later)] == [False, True]


@pytest.mark.parametrize("old_format", [None, b"1\n", b"1, and bare objects from before it\n"])
def test_an_object_with_no_first_line_is_damaged(folder, old_format):
    places = keys.original("yyz", "bare"), keys.batch_file("yyz", "one", "1", "pdf"), f"{keys.SIGNING}one"
    folder.set_up()
    for key in places:
        folder.put(key, BytesIO(b"%PDF-1.7 put here by someone else"))
    if old_format:
        folder.put("format", BytesIO(old_format))
    (objects := process(folder)).set_up()
    assert not any(map(objects.is_sound, places))


def test_without_the_right_master_key_nothing_opens_and_nothing_is_stored_in_the_clear(folder, master_key, tmp_path):
    process(folder, master_key).put(YYZ, BytesIO(SECRET))
    (other := tmp_path / "other.key").write_text(master_keys.new_key())
    (short := tmp_path / "short.key").write_text("a password")
    cases = {
        (): "is encrypted",
        (other,): "another master key",
        (short,): "32 random",
        (tmp_path / "no",): "Cannot read",
    }
    for references, said in cases.items():
        objects = process(folder, *references)
        for use in (objects.keyring.check, lambda o=objects: o.read(YYZ), lambda o=objects: o.put(YYZ, BytesIO())):
            with pytest.raises(Unavailable, match=said):  # so work waits, and no document is blamed
                use()
    assert process(folder, master_key).read(YYZ) == SECRET


def test_another_sites_key_fails(store, master_key):
    objects = process(store, master_key)
    for key in YYZ, LEJ:
        objects.put(key, BytesIO(SECRET))
    ((ours, wrapped),), ((theirs, their_wrapped),) = (raw(store, f"keys/{site}/").items() for site in ("yyz", "lej"))

    store.put(moved := keys.original("yyz", "two"), BytesIO(store.read(YYZ)))
    store.put(taken := keys.original("lej", "two"), BytesIO(store.read(YYZ)))
    store.put(ours.replace("yyz", "lej"), BytesIO(wrapped))  # even with its key beside it
    assert [process(store, master_key).is_sound(key) for key in (moved, taken, LEJ)] == [False, False, True]

    store.put(ours, BytesIO(their_wrapped))
    later = process(store, master_key)
    assert [later.is_sound(key) for key in (YYZ, LEJ)] == [False, True]
    later.put(moved, BytesIO(b"new"))  # the site still takes files, under a new key
    assert (later.read(moved), store.read(theirs)) == (b"new", their_wrapped)


def test_rotation_rewraps_the_keys_and_rewrites_no_object(embedded, master_key, tmp_path, monkeypatch):
    store = embedded.objects.store
    for key in YYZ, LEJ:
        embedded.objects.put(key, BytesIO(SECRET))
    before, old_keys = sorted(store.under(keys.SITES), key=str), raw(store, "keys/")
    (new := tmp_path / "new.key").write_text(master_keys.new_key())
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", f"file:{new}")
    assert "another master key" in command(embedded, "encryption status", 1)
    monkeypatch.setenv("AWBFLOW_PREVIOUS_MASTER_KEY", f"file:{master_key}")
    assert "rewrapped: 2. New site keys: 2" in command(embedded, "encryption rotate --new-site-keys")

    assert sorted(store.under(keys.SITES), key=str) == before
    assert not set(old_keys.values()) & set(raw(store, "keys/").values())
    after = process(store, new)
    assert [after.read(key) for key in (YYZ, LEJ)] == [SECRET] * 2
    assert f"keys/yyz/{after.keyring.current('yyz').id}.json" not in old_keys
    with pytest.raises(Unavailable):
        process(store, master_key).read(YYZ)


def test_a_kms_wraps_the_keys_and_is_asked_once_for_each(folder, master_key, monkeypatch):
    arn = "aws-kms:arn:aws:kms:eu-west-1:111122223333:key/1234abcd"
    process(folder, master_key).put(YYZ, BytesIO(SECRET))
    with kms.running() as service:
        for name, value in {"ENDPOINT_URL_KMS": service.url, "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        moving = process(folder, arn, master_key).keyring
        moving.rewrap(*moving.ids()[0])
        objects = process(folder, arn)
        for _ in range(3):
            objects.put(YYZ, BytesIO(objects.read(YYZ)))
        assert (objects.read(YYZ), service.calls) == (SECRET, ["Encrypt", "Decrypt"])
        service.is_disabled = True
        with pytest.raises(Unavailable, match="DisabledException"):
            process(folder, arn).read(YYZ)


def test_a_key_in_place_of_its_reference_is_refused_and_not_repeated(monkeypatch):
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", key := master_keys.new_key())
    with pytest.raises(Refused, match="not the key itself") as refusal:
        load(Settings)
    assert key not in str(refusal.value)


def test_purging_takes_every_version_from_a_bucket_that_keeps_them(cluster_settings):
    (store := S3Objects(cluster_settings)).set_up()
    bucket = {"Bucket": cluster_settings.s3_bucket}
    store._client.put_bucket_versioning(**bucket, VersioningConfiguration={"Status": "Enabled"})
    for key in YYZ, YYZ, LEJ:
        store.put(key, BytesIO(SECRET))
    store.delete(YYZ)
    store.purge(keys.of_site("yyz"))
    left = store._client.list_object_versions(**bucket)
    assert ([one["Key"] for one in left["Versions"]], left.get("DeleteMarkers", [])) == ([LEJ], [])
