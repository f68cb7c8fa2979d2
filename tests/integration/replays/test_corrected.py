import pytest

from awbflow.db import tables
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.ids import now
from awbflow.domain.replays import State
from awbflow.operations import replays as replay_ops
from awbflow.sites import policies
from awbflow.submissions import store as submissions
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice, scanned
from tests.support.basics import cluster_is_long, eventually, publish, rows
from tests.support.product import names
from tests.support.station import LISTED, suggested

MATCH = [Service.MATCH]
MISNAMED, WELL_NAMED, BY_HAND = (f"{awb(serial)}.pdf" for serial in (20, 21, 22))


@cluster_is_long
def test_it_mends_exactly_the_affected_decisions_and_the_target_is_corrected(station):
    ports, out = station.ports, station.out
    with station.live(delivering=True):
        station.take("earlier.pdf", invoice(awb(1), seed=1))
        publish(ports, "numbers.trust_names=true", "automation.slices=filename", effective_at=(went_out := now()))
        station.take(MISNAMED, scanned(invoice(awb(2), seed=2)))
        station.take(WELL_NAMED, invoice(awb(21), seed=3))
        station.take("held.pdf", invoice(awb(4), seed=4))
        station.take(BY_HAND, scanned(invoice(awb(5), seed=5)))
        station.by_hand(BY_HAND, awb(6))
    assert names(out / "PROCESSED") == [f"{awb(serial)}.pdf" for serial in (1, 6, 20, 21)]
    mended = publish(ports, "numbers.trust_names=false", "automation.slices=*", effective_at=went_out)
    station.list(LISTED - {awb(1), awb(4), awb(21)})  # they have flown
    before = station.production()

    with station.lane():
        replay = station.replay("corrected")
        assert station.state(replay) is State.PREVIEWED
        assert station.found(replay) == {
            "earlier.pdf": "same",
            MISNAMED: "differs: matched -> name_contradicted",
            WELL_NAMED: "same",
            "held.pdf": "differs: not_automated -> matched",
            BY_HAND: "skipped: decided by a person",
        }
        assert station.production() | {"derivatives": None} == before | {"derivatives": None}
        assert station.confirm(replay) is State.DONE
        assert set(station.found(station.replay("original")).values()) == {"same"}
        assert station.state(station.replay("corrected")) is State.DONE  # nothing is left to mend

    new = [row for row in rows(ports, tables.decisions) if row not in before["decisions"]]
    assert {row.submission_id for row in new} == {station.ids[MISNAMED], station.ids["held.pdf"]}
    assert [(row.pins["policy"], row.pins["list_version"], row.approved_by) for row in new] == [(mended, 1, "ann")] * 2
    with station.live(delivering=True):
        pass
    assert names(out / "PROCESSED") == [f"{awb(serial)}.pdf" for serial in (1, 4, 6, 21)]
    assert names(out / "NEEDS_REVIEW") == [MISNAMED]
    (notice,) = (out / "CORRECTIONS").glob(f"{awb(20)}*")
    assert notice.read_text().startswith("VOID")


def test_what_has_changed_since_the_preview_is_left_alone(small_station):
    station = small_station
    suggested(station, 1, 2, 3)
    received = [row.received_at for row in rows(station.ports, tables.submissions)]
    with station.lane(MATCH):
        replay, rival = station.replay("corrected"), station.replay("corrected", until=received[1])
        station.confirm(rival)
        station.by_hand("2.pdf", awb(9))
        publish(station.ports, "automation.mode=shadow", effective_at=received[2])
        assert station.confirm(replay) is State.DONE
    assert station.found(replay) == {
        "1.pdf": "stale: it has been decided again since",
        "2.pdf": "stale: a person has decided it since",
        "3.pdf": "stale: another policy has been published for its time since",
    }
    assert [station.standing(name) for name in station.ids] == [(2, awb(1)), (2, awb(9)), (1, "not_automated")]


def test_two_people_confirm_where_the_policy_asks_even_if_one_back_dates_the_rule_away(small_station):
    station = small_station
    publish(station.ports, "people.two_for=corrected_replay")
    suggested(station, 1)
    publish(station.ports, "people.two_for=", effective_at=policies.THE_BEGINNING)
    with station.lane(MATCH):
        replay = station.replay("corrected")
        assert station.confirm(replay, "ann") is State.PREVIEWED
        with pytest.raises(Refused, match="someone else"):
            station.confirm(replay, "Ann")
        assert station.standing("1.pdf") == (1, "not_automated")
        assert station.confirm(replay, "bo") is State.DONE
    assert rows(station.ports, tables.decisions)[-1].approved_by == "ann and bo"


def test_only_a_preview_can_be_confirmed(small_station):
    station = small_station
    suggested(station, 1)
    with pytest.raises(Conflict, match="is running"):
        station.confirm(replay := station.start("corrected"))
    with station.lane(MATCH):
        with pytest.raises(Refused, match="no corrected replay"):
            station.confirm(station.replay("what-if"))
        station.wait(replay)
    with pytest.raises(Refused, match="no replay"):
        station.do(replay_ops.confirm, replay, "ann", "lej")
    station.do(replay_ops.cancel, replay, "ann")
    with pytest.raises(Conflict, match="is cancelled"):
        station.confirm(replay)
    assert station.standing("1.pdf") == (1, "not_automated")


def test_copies_go_with_the_file_that_they_were_filed_by(small_station):
    station, content = small_station, invoice(awb(1))
    publish(station.ports, "automation.mode=suggest")
    with station.live():
        station.take("a.pdf", content)
        station.take("copy.pdf", content)
    with station.lane(MATCH):
        for mode, standing in (("automatic", (2, awb(1))), ("shadow", (3, "shadow_mode"))):
            publish(station.ports, f"automation.mode={mode}")
            station.confirm(replay := station.replay("corrected"))
            assert station.standing("a.pdf") == station.standing("copy.pdf") == standing
            assert not any(one.startswith("stale") for one in station.found(replay).values())
        assert set(station.found(station.replay("original")).values()) == {"same"}


def test_a_corrected_case_still_meets_the_newer_list(small_station):
    station = small_station
    publish(station.ports, "numbers.formats=ups")
    with station.live():
        station.take("a.pdf", invoice(awb(500)))
    station.list(LISTED | {awb(500)})
    station.do(submissions.mark_list_seen, [station.ids["a.pdf"]], 2)  # as a sweep that found nothing of its
    publish(station.ports, "numbers.formats=fedex")
    with station.lane(MATCH):
        station.confirm(station.replay("corrected"))
    assert station.standing("a.pdf") == (2, "not_listed")
    with station.live():
        eventually(lambda: station.standing("a.pdf") == (3, awb(500)))
