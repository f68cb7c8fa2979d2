"""The order in which a worker takes its topics."""

from hypothesis import given, strategies as st

from awbflow.domain.priorities import MOST_TURNS_PASSED_OVER, Priority, Turns, plain, priority_of, topic_for
from awbflow.infra.messages.events import TOPICS

URGENT, NORMAL, BULK = Priority
WAITING = st.lists(st.sets(st.sampled_from(Priority), min_size=1), min_size=30, max_size=80)


def taken(waiting):
    turns, order = Turns(reversed(Priority)), []
    for priorities in waiting:
        order.append(next(one for one in turns.order if one in priorities))
        turns.take(order[-1])
    return order


def test_urgent_goes_before_normal_and_normal_before_bulk():
    assert taken([set(Priority), {NORMAL, BULK}, {BULK}, {URGENT, BULK}]) == [URGENT, NORMAL, BULK, URGENT]
    assert taken([{NORMAL, BULK}] * 20) == ([NORMAL] * 9 + [BULK]) * 2


@given(WAITING, st.sampled_from(Priority))
def test_a_priority_that_has_work_is_never_passed_over_for_long(waiting, starved):
    order = taken([one | {starved} for one in waiting])
    longest = 2 if starved is URGENT else MOST_TURNS_PASSED_OVER + 2
    assert all(starved in order[at : at + longest + 1] for at in range(len(order) - longest))


@given(WAITING)
def test_urgent_work_gets_four_turns_in_five(waiting):
    assert taken([one | {URGENT} for one in waiting]).count(URGENT) >= 0.8 * len(waiting)


@given(st.sampled_from(sorted(TOPICS)), st.sampled_from(Priority))
def test_a_topics_name_tells_its_event_and_its_priority(topic, priority):
    name = topic_for(topic, priority)
    assert (plain(name), priority_of(name)) == (topic, NORMAL if name == topic else priority)
