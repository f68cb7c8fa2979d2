from hypothesis import given, strategies as st

from awbflow_batch.packing import Waiting, pack

queues = st.lists(st.tuples(st.sampled_from("ABCDEFGH"), st.integers(1, 70)), max_size=20).map(
    lambda parts: [Waiting(str(n), awb, tuple(range(1, pages + 1))) for n, (awb, pages) in enumerate(parts)]
)
capacities = st.integers(2, 60)


def size(section):
    return 1 + sum(len(part.pages) for part in section)


def pages_of(parts):
    return [(part.awb, part.id, page) for part in parts for page in part.pages]


@given(queues, capacities)
def test_repeated_packing_prints_each_page_once_in_order_within_the_limit(waiting, capacity):
    owed, printed = pages_of(waiting), []
    while waiting:
        batch = pack(waiting, capacity)
        assert 2 <= sum(map(size, batch)) <= capacity
        assert len({part.awb for section in batch for part in section}) == len(batch)
        assert batch[0][0].id == waiting[0].id
        printed += pages_of(part for section in batch for part in section)
        taken = {part.id: len(part.pages) for section in batch for part in section}
        waiting = [Waiting(p.id, p.awb, rest) for p in waiting if (rest := p.pages[taken.get(p.id, 0) :])]
    assert sorted(printed, key=lambda page: page[0]) == sorted(owed, key=lambda page: page[0])


@given(queues, capacities)
def test_a_shipment_is_split_only_if_no_batch_could_hold_it_and_none_jumps_the_queue(waiting, capacity):
    batch, order = pack(waiting, capacity), list(dict.fromkeys(part.awb for part in waiting))
    shipments = [[part for part in waiting if part.awb == awb] for awb in order]
    for section, whole in zip(batch, shipments, strict=False):
        assert section == whole or size(whole) > size(section) == capacity
    if len(shipments) > len(batch):
        assert sum(map(size, batch)) + size(shipments[len(batch)]) > capacity
