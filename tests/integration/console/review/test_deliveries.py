"""Unknown, failing and waiting actions, against a real receiver."""

from concurrent.futures import ThreadPoolExecutor
from re import findall

import pytest
from playwright.sync_api import expect

from awbflow.actions import outages
from awbflow_console.review import deliveries
from devstack.receiver import Receiver, Reply
from devstack.samples import awb
from tests.support.browser import assert_accessible
from tests.support.console import YYZ, trail, visitor, why_of, words
from tests.support.deliveries import add_webhook, attempts, carry, keys, post

DELIVERIES = f"{YYZ}/deliveries"


@pytest.fixture
def receiver():
    with Receiver().serving() as serving:
        yield serving


def stuck(ports, receiver):
    """One that arrived unanswered, one that did not, one that is refused, and one behind the first."""
    add_webhook(ports, receiver)
    receiver.replies = [Reply(504, commits=True), Reply(504), Reply(422, b"<b>No such shipment</b>")]
    sent = [post(ports, awb(serial)) for serial in (1, 2, 3, 1)]
    with ThreadPoolExecutor(1) as thread:  # Playwright has this one's event loop
        for _ in range(3):
            thread.submit(carry, ports, retry_seconds=300).result()
            with ports.database.transaction() as db:
                outages.end(db)
    return sent


def listed(client, **query):
    return findall(r'what"><a href="[^"]+/deliveries/([\w-]+)', client.get(DELIVERIES, params=query).text)


def test_each_is_listed_by_its_state_and_settled_retried_or_dropped(app, ports, receiver):
    arrived, lost, refused, behind = stuck(ports, receiver)
    viewer, boss = visitor(app, "viewer"), visitor(app, "supervisor")
    assert [listed(viewer, show=one) for one in deliveries.Tab] == [[arrived, lost], [refused], [behind]]
    assert listed(viewer, after=arrived) == [lost]
    assert arrived in viewer.get(f"{DELIVERIES}/{behind}").text
    assert "Settle it" not in words(viewer.get(f"{DELIVERIES}/{arrived}"))
    assert "<b>" not in boss.get(f"{DELIVERIES}/{refused}").text

    def settle(key, result, seen=1, **more):
        return boss.post(f"{DELIVERIES}/{key}/settle", data={"result": result, "attempts": seen, **more}).status_code

    stranger = visitor(app, "supervisor", site="lej")
    assert stranger.post(f"{DELIVERIES}/{refused}/retry".replace("yyz", "lej")).status_code == 404
    assert [boss.post(f"{DELIVERIES}/{one}/retry").status_code for one in (lost, behind)] == [422, 409]
    assert (settle(lost, "done", seen=0), settle(refused, "done"), settle(refused, "dropped")) == (409, 422, 422)
    assert (settle(arrived, "done", why="It is in their log"), settle(lost, "not_delivered")) == (303, 303)
    assert settle(arrived, "not_delivered") == 422
    boss.post(f"{DELIVERIES}/{refused}/retry")
    carry(ports)
    assert sorted(keys(receiver.ledger)) == sorted([arrived, lost, refused, behind])
    assert attempts(ports, arrived)[-1].by == "user supervisor-of-yyz"
    assert why_of(ports, trail(ports, "action.settled")[0]) == "It is in their log"

    receiver.replies = [Reply(422), Reply(422)]
    hopeless, mended = post(ports, awb(5)), post(ports, awb(6))
    carry(ports, retry_seconds=300)
    settle(hopeless, "dropped", why="Cancelled")
    boss.post(f"{DELIVERIES}/retry")
    carry(ports)
    assert (keys(receiver.ledger)[4:], listed(viewer)) == ([mended], [])


def test_a_supervisor_settles_an_unknown_message(windows, embedded, receiver):
    stuck(embedded, receiver)
    page = windows.open("supervisor")
    page.goto(DELIVERIES)
    assert_accessible(page)
    page.get_by_role("link", name="Message test").first.click()
    assert_accessible(page)
    page.get_by_label("It is there.").check()
    page.get_by_role("button", name="Settle it").click()
    expect(page.get_by_role("status")).to_contain_text("marked as delivered")
    expect(page.get_by_role("link", name="Message test")).to_have_count(1)
