from io import BytesIO

from awbflow.db import tables
from awbflow.infra.objects import keys
from awbflow.submissions.derivatives import UNLOCKED, Derivatives
from devstack.samples import awb, invoice
from tests.support.basics import eventually, receive, rows
from tests.support.commands import command, execute
from tests.support.erasure import age, erase, spoil, stored
from tests.support.recovery import files, verified


def test_what_can_be_made_again_is_mended_and_what_has_expired_is_no_finding(small_station):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("a.pdf", invoice(awb(1)))
    found, summary = verified(ports)
    assert (found, summary["originals"], summary["batch_files"], summary["in_the_clear"]) == ({}, 1, 2, 0)
    (file,), (batch,) = rows(ports, tables.filings), rows(ports, tables.batches)
    text = file.clean.removesuffix("pdf") + "json"
    spoil(ports, file.clean), spoil(ports, batch.pdf), ports.objects.delete(text), ports.objects.delete(batch.tiff)
    assert text not in verified(ports)[0]  # it may be on its way

    age(ports, tables.derivatives, "recorded_at", 1)
    missing = {text: "derivative_missing", batch.tiff: "batch_file_missing"}
    assert verified(ports, "--quick")[0] == missing
    assert verified(ports)[0] == missing | {file.clean: "derivative_damaged", batch.pdf: "batch_file_damaged"}
    age(ports, tables.derivatives, "recorded_at", 30)
    assert text not in verified(ports)[0]
    age(ports, tables.derivatives, "recorded_at", -30)

    assert "Mended: 4." in command(ports, "verify --mend")
    with station.live(delivering=True):
        eventually(lambda: not verified(ports)[0])
    assert ports.objects.is_sound(file.clean)


def test_originals_are_held_to_their_records(ports):
    ids = [receive(ports, content) for content in (b"flipped", b"gone", b"swapped", b"twin", b"twin")]
    receive(ports, b"sound", site="lej")
    flipped, gone, swapped, twin, _ = (files(ports)[one].original for one in ids)
    spoil(ports, flipped), ports.objects.delete(gone), ports.objects.delete(twin)
    ports.objects.put(swapped, BytesIO(b"other bytes"))
    ports.objects.put(loose := keys.original("yyz", "loose"), BytesIO(b"loose"))
    (made := Derivatives(ports, "yyz", files(ports)[ids[0]].sha256)).store({made.key(UNLOCKED): BytesIO(b"open")})
    spoil(ports, made.key(UNLOCKED))

    seen = {gone: "original_missing", twin: "original_missing", loose: "original_unrecorded"}
    read = {flipped: "original_damaged", swapped: "original_damaged", made.key(UNLOCKED): "unlocked_copy_lost"}
    assert verified(ports, "--quick", 1)[0] == seen
    assert verified(ports, code=1)[0] == seen | read
    assert "Nothing needs a person." in command(ports, "verify --site lej")
    assert "Needing a person: 5." in command(ports, "verify --mend", 1)
    assert ports.objects.read(twin) == b"twin"
    assert ports.objects.exists(loose)
    assert [row.facts for row in rows(ports, tables.audit) if row.action == "store.mended"] == [{"objects": 1}]


def test_what_an_erasure_left_is_found_and_taken(embedded):
    ports = embedded
    gone, _ = receive(ports, b"secret"), receive(ports, b"secret", site="lej")
    made = Derivatives(ports, "yyz", files(ports)[gone].sha256)
    made.store({made.key("ocr-1.json"): BytesIO(b"text")})
    old = {key: ports.objects.store.read(key) for key in stored(ports) | stored(ports, "keys/lej/")}
    erase(ports, gone), erase(ports, "lej", "site", "lej")
    assert verified(ports)[0] == {}
    for key, content in old.items():
        ports.objects.store.put(key, BytesIO(content))
    execute(ports, "UPDATE erasures SET due_at = NULL")  # as an hour later
    assert verified(ports, "--quick", 1)[0] == dict.fromkeys(old, "erased_object_left")
    verified(ports, "--mend")
    assert not old.keys() & stored(ports, "")

    execute(ports, f"UPDATE submissions SET status = 'matched' WHERE id = '{gone}'")
    assert verified(ports, code=1)[0] == {"submissions": "erased_rows_left"}


def test_objects_in_the_clear_are_counted_and_a_damaged_key_is_named(embedded, monkeypatch):
    receive(embedded, b"sealed")
    with monkeypatch.context() as patch:
        patch.setattr(embedded.objects.keyring, "current", lambda _: None)
        receive(embedded, b"clear")
    assert verified(embedded)[1]["in_the_clear"] == 1
    (key,) = stored(embedded, "keys/yyz/")
    embedded.objects.put(key, BytesIO(b"rubbish"))
    assert verified(embedded, code=1)[0][key] == "key_damaged"
    monkeypatch.delenv("AWBFLOW_MASTER_KEY")
    assert verified(embedded, "--quick")[1]["in_the_clear"] is None
