from hypothesis import given, strategies as st

from awbflow.domain.overload import Shedding, SheddingPolicy
from awbflow.domain.topology import STAGE_INPUTS, StageLag

PATIENCE = SheddingPolicy((15, 30, 120, 1800), least_events=50)
SITES = ["yyz", "lej"]
seconds = st.floats(0, 5000)
waits = st.lists(
    st.builds(
        StageLag, st.sampled_from(list(STAGE_INPUTS)), st.sampled_from([*SITES, None]), st.integers(0, 100), seconds
    )
)


def verdicts(*waits, paused=(), before=None):
    return PATIENCE.verdicts(SITES, waits, paused, before or {})


def test_the_steps_come_in_order_and_only_for_the_site_that_is_behind():
    steps = [verdicts(StageLag("ocr", "yyz", 50, waited)) for waited in (14, 15, 30, 120, 1800)]
    order = Shedding.TAGGING, Shedding.REPLAY, Shedding.DEEP_READS, Shedding.INTAKE
    assert steps == [{}, *({"yyz": step} for step in order)]


def test_one_sites_backlog_at_a_later_stage_sheds_no_other_site():
    assert verdicts(StageLag("dedup", None, 50, 30), StageLag("dedup", "yyz", 50, 30)) == {"yyz": Shedding.REPLAY}


def test_a_few_files_a_long_job_a_pause_and_an_outage_are_no_overload():
    assert (
        verdicts(StageLag("ocr", "yyz", 49, 9999), StageLag("ocr", None, 500, 9999), StageLag("relay", None, 500, 9999))
        == {}
    )
    assert verdicts(StageLag("ocr", "yyz", 500, 9999), paused=["ocr"]) == {}


def test_transcripts_and_tagging_that_wait_are_no_overload():
    assert verdicts(StageLag("transcribe", None, 500, 9999), StageLag("tag", None, 500, 9999)) == {}


def test_deep_reads_alone_never_close_intake():
    assert verdicts(StageLag("ocr-deep", "yyz", 500, 9999)) == {"yyz": Shedding.DEEP_READS}


def test_a_step_is_undone_at_half_the_wait():
    before = {"yyz": Shedding.DEEP_READS}
    assert verdicts(StageLag("ocr", "yyz", 50, 60), before=before) == before
    assert verdicts(StageLag("ocr", "yyz", 50, 59), before=before) == {"yyz": Shedding.REPLAY}


@given(waits, waits)
def test_more_waiting_never_sheds_less_and_a_steady_load_does_not_flap(some, more):
    first, worse = verdicts(*some), verdicts(*some, *more)
    assert all(worse[site] >= step for site, step in first.items())
    assert verdicts(*some, before=first) == first
