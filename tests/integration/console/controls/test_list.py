"""Uploading, reloading and confirming the list."""

from re import findall

from awbflow.domain.shipment_list import Layout
from awbflow.infra.settings import Settings
from awbflow.lists import list_watches, store as lists
from awbflow_console.controls import shipment_list
from awbflow_ingress import list_watcher
from devstack.samples import awb
from tests.support.basics import working
from tests.support.console import AS_SCRIPT, trail, visitor, words
from tests.support.controls import LIST, csv, numbers


def upload(client, content, **query):
    headers = AS_SCRIPT | {"Content-Type": "application/octet-stream"}
    return client.post(f"{LIST}/upload", params={"name": "list.csv", **query}, content=content, headers=headers)


def test_only_the_very_list_that_was_shown_is_confirmed(app, ports):
    boss = visitor(app, "supervisor")
    assert "no list yet" in words(boss.get(LIST))
    upload(boss, csv(range(1, 201)))
    assert "200 added" in words(boss.get(LIST))
    assert "for “AWB column” to choose" in upload(boss, csv([1]), column="MAWB").json()["detail"]

    waiting = []
    for few in [1], [1, 2]:
        upload(boss, csv(few))
        waiting += findall(r'name="confirm_id" value="(\w+)"', boss.get(LIST).text)
    assert boss.post(f"{LIST}/confirm", data={"confirm_id": waiting[0]}).status_code == 422
    assert numbers(ports) == 200
    boss.post(f"{LIST}/confirm", data={"confirm_id": waiting[1]})
    assert (numbers(ports), "Take it anyway" in words(boss.get(LIST))) == (2, False)
    assert [one.actor for one in trail(ports, "list.confirmed")] == ["user supervisor-of-yyz"]


def test_a_number_is_removed_at_once_however_often_the_form_is_sent(small_app, embedded):
    boss = visitor(small_app, "supervisor")
    upload(boss, csv([1, 2, 3]))
    for _ in range(2):
        assert "is off the list" in words(boss.post(f"{LIST}/remove", data={"awb": awb(1)}, follow_redirects=True))
    assert boss.post(f"{LIST}/remove", data={"awb": awb(9)}).status_code == 422
    with embedded.database.reading() as db:
        assert (lists.entry(db, "yyz", awb(1)).removed_by_hand, lists.current_version(db, "yyz")) == (True, 2)


def test_ingress_is_asked_to_reload_the_watched_file(small_app, embedded, tmp_path, monkeypatch):
    boss = visitor(small_app, "supervisor")
    assert boss.post(f"{LIST}/reload").status_code == 409
    with embedded.database.transaction() as db:
        list_watches.start(db, "yyz", str(file := tmp_path / "live.csv"), Layout())
    with monkeypatch.context() as patch:
        patch.setattr(shipment_list, "WAIT_SECONDS", 0)
        assert "Your request stands" in words(boss.post(f"{LIST}/reload", follow_redirects=True))
    monkeypatch.setattr(shipment_list, "WAIT_SECONDS", 90)
    with working(embedded, list_watcher.stage(Settings())):
        assert "there is no such file" in words(boss.post(f"{LIST}/reload", follow_redirects=True))
        file.write_bytes(csv([1, 2, 3]))
        assert "The list has 3 numbers: 3 added" in words(boss.post(f"{LIST}/reload", follow_redirects=True))
