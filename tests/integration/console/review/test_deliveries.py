"""Unknown, failing and waiting actions, against a real receiver."""

from re import findall

from awbflow_console.review import deliveries
from devstack.receiver import Reply
from devstack.samples import awb
from tests.support.console import trail, visitor, why_of, words
from tests.support.deliveries import attempts, carry, keys, post
from tests.support.review_cases import DELIVERIES, stuck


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
