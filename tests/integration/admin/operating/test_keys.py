"""What doctor, setup and status say of keys and erasures."""

import json
from datetime import timedelta
from io import BytesIO

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.infra.encryption.master_keys import new_key
from awbflow.infra.objects.s3 import client_for
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.retention import erase_objects
from awbflow_admin.doctor import dependencies, machine
from ops.chaos.bucket import in_the_clear
from tests.support.basics import receive
from tests.support.commands import command
from tests.support.erasure import order, stored
from tests.support.product import lines


@pytest.fixture(autouse=True)
def no_sandbox(monkeypatch):
    monkeypatch.setattr(machine, "examine", lambda *_: ())
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


def key_file(path, mode=0o600):
    path.write_text(new_key())
    path.chmod(mode)
    return f"file:{path}"


def about(area, said):
    return [f"{one['level']}: {one['text']}" for one in lines(said) if one["area"] == area]


def test_doctor_tells_whether_the_keys_fit_and_are_well_kept(embedded, tmp_path_factory, monkeypatch):
    def doctor(code=0, **settings):
        with monkeypatch.context() as patch:
            for name, value in settings.items():
                patch.setenv(f"AWBFLOW_{name}", value)
            return about("keys", command(embedded, "doctor --json", code))

    def add_key(master):
        with monkeypatch.context() as patch:
            patch.setenv("AWBFLOW_MASTER_KEY", master)
            return Ports.embedded(embedded.home).objects.keyring.add("yyz")

    safe, well = tmp_path_factory.mktemp("safe"), ["ok: Encryption is on, and every site's key opens."]
    old, new = key_file(safe / "old"), key_file(safe / "new")
    assert doctor() == ["ok: Encryption is off, and nothing in the store needs a key."]
    assert doctor(MASTER_KEY=old) == well
    assert stored(embedded, "keys/") == set()

    first = add_key(old)
    assert doctor(1) == ["failed: The store is encrypted: set AWBFLOW_MASTER_KEY."]
    assert "Cannot read the secret" in doctor(1, MASTER_KEY=f"file:{safe}/none")[0]
    add_key(new)
    assert f"{first.id}.json is wrapped by another master key" in doctor(1, MASTER_KEY=new)[0]
    both = {"MASTER_KEY": new, "PREVIOUS_MASTER_KEY": old}
    assert doctor(**both) == well

    careless = key_file(embedded.home / "key", 0o644)
    *_, readable, inside = doctor(**both, ATTESTATION_KEY=careless)
    assert readable.startswith("warning: Every user may read")
    assert inside.startswith(f"warning: {embedded.home / 'key'} lies in")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    assert readable not in doctor(**both, ATTESTATION_KEY=careless)
    (safe / "short").write_text("hunter2")
    assert "must hold 32 random bytes" in doctor(1, **both, ATTESTATION_KEY=f"file:{safe}/short")[1]

    embedded.objects.put(f"keys/yyz/{first.id}.json", BytesIO(b"{"))
    assert doctor(1, **both) == [f"failed: Damaged site keys: yyz/{first.id}."]


def test_a_cluster_is_warned_without_a_key_and_not_set_up_with_a_wrong_one(
    cluster, cluster_environment, on_cluster, tmp_path, monkeypatch
):
    cluster.bus.check("live", ["submitted"])  # which makes the topics
    assert about("keys", on_cluster("doctor --service ingress --json"))[0].startswith("warning: Encryption is off")
    assert in_the_clear(cluster_environment) == ["the store has no site's objects"]
    cluster.objects.put("sites/yyz/before", BytesIO(b"names"))
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", key_file(tmp_path / "right"))
    Ports.cluster(ClusterSettings()).objects.put("sites/yyz/after", BytesIO(b"names"))
    assert in_the_clear(cluster_environment) == ["sites/yyz/before is stored in the clear"]

    with pytest.raises(Unavailable, match="wrapped by another master key"):
        on_cluster("setup", MASTER_KEY=key_file(tmp_path / "wrong"))
    monkeypatch.setattr(dependencies, "_kafka", lambda _: ())
    assert about("keys", on_cluster("doctor --service monitor --json", MASTER_KEY="")) == []


def test_doctor_fails_a_bucket_that_will_not_give_up_earlier_versions(cluster_settings, on_cluster):
    ours = ClusterSettings()
    s3 = client_for(ours.s3_endpoint, ours.s3_region, ours.s3_access_key, ours.s3_secret_key.get_secret_value(), 30, 2)
    s3.create_bucket(Bucket=ours.s3_bucket, ObjectLockEnabledForBucket=True)

    def doctor():
        return about("erasure", on_cluster("doctor --service ingress --json", 1))  # it has no tables

    assert doctor() == ["ok: An object was deleted with all its versions."]
    assert not s3.list_object_versions(Bucket=ours.s3_bucket).keys() & {"Versions", "DeleteMarkers"}
    lock = {"ObjectLockEnabled": "Enabled", "Rule": {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 1}}}
    s3.put_object_lock_configuration(Bucket=ours.s3_bucket, ObjectLockConfiguration=lock)
    assert doctor()[0].startswith("failed: object store: DeleteObject answered")


def test_status_shows_an_erasure_until_it_is_finished(embedded):
    def yyz(code):
        return json.loads(command(embedded, "status --json", code))["sites"][-1]["erasures"]

    erasure = order(embedded, receive(embedded))
    assert yyz(3) == 1  # no process is working on the folder
    assert "Erasures under way: 1." in command(embedded, "status", 3)
    with embedded.database.transaction() as db:
        db.execute(update(tables.erasures).values(ordered_at=now() - timedelta(hours=3)))
    assert "! An erasure of site yyz has been unfinished for 3h" in command(embedded, "status", 3)
    erase_objects.carry_out(embedded, erasure.id, None)
    assert yyz(3) == 0
