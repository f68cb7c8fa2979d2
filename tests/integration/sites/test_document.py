"""The policy as a document: reading, editing, comparing, and its loss matrix."""

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.errors import Refused
from awbflow.domain.policy import Choice, Loss, Mode, Policy
from awbflow.sites import policy_toml

costs = st.floats(0.01, 1e6)


def test_costs_of_25_8_and_1_give_the_known_thresholds():
    loss = Loss(25, 8, 1)
    assert loss.thresholds == (0.04, 0.875)
    choices = [loss.choice(q) for q in (0, 0.04, 0.0401, 0.874, 0.875, 1)]
    assert choices == [Choice.ACCEPT] * 2 + [Choice.REVIEW] * 2 + [Choice.REJECT] * 2


@given(costs, costs, costs, st.floats(0, 1))
def test_no_choice_is_expected_to_lose_less_than_the_one_made(accepting, rejecting, review, q):
    expected = {Choice.ACCEPT: q * accepting, Choice.REJECT: (1 - q) * rejecting, Choice.REVIEW: review}
    assert expected[Loss(accepting, rejecting, review).choice(q)] == pytest.approx(min(expected.values()), rel=1e-6)


@given(
    st.lists(st.text(st.characters(categories=["L"]), min_size=2, max_size=20), max_size=3, unique=True),
    st.sampled_from(Mode),
    costs,
)
def test_what_is_shown_reads_back_the_same(captions, mode, cost):
    edits = f"numbers.captions={','.join(captions)}", f"automation.mode={mode}", f"loss.review={cost}"
    policy = policy_toml.edited(Policy(), edits)
    assert (policy.numbers.captions, policy.automation.mode, policy.loss.review) == (tuple(captions), mode, cost)
    assert policy_toml.read(policy_toml.to_toml(policy).encode()) == policy


@pytest.mark.parametrize(
    "saved",
    [
        b'[automation]\nmode = "shadow"\n[numbers]\nformats = ["iata"]',
        b'\xef\xbb\xbf# ours\r\n\r\n[automation]\r\nmode = "shadow"\r\n[numbers]\r\nformats = ["iata"]\r\n',
        b'[Automation]\nMode = "Shadow"\n[NUMBERS]\nformats = ["IATA", "iata"]',
        b'automation.mode = "shadow"\nnumbers.formats = "iata"',
    ],
)
def test_a_policy_as_people_save_it_is_the_same_policy(saved):
    assert policy_toml.read(saved) == policy_toml.edited(Policy(), ["automation.mode=shadow", "numbers.formats=iata"])


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "is empty"),
        (b"[loss", "not TOML"),
        ("[loss]\nreview = 2".encode("utf-16"), "UTF-8"),
        (b"[loss]\nreveiw = 2", "Is loss.review meant"),
        (b"review = 2", "Is loss.review meant"),
        (b"[loss]\nreview = 2\nReview = 3", "twice"),
        (b"[loss]\nreview = 0", "loss.review"),
        (b"[loss]\nreview = nan", "loss.review"),
        (b"[automation]\nblind_check_share = 5", "automation.blind_check_share"),
        (b'[automation]\nmode = "auto"', "automatic, suggest, shadow"),
        (b'[automation]\nslices = ["fax"]', "is no slice"),
        (b"[numbers]\nformats = ['S#']", "or give a pattern"),
        (b'[numbers]\nformats = ["tnt"]', "tnt"),
        (b'[numbers]\noutranks = ["text > ocr", "ocr > text"]', "circle"),
        (b'[duplicates]\nhold = ["alike"]', "amendments would be lost"),
        (b"a = " + b"[" * 60_000, "not TOML"),
        (b"#" * 70_000, "up to 64 KB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_wrong_policy_is_refused_with_its_cause(saved, cause):
    with pytest.raises(Refused, match=cause):
        policy_toml.read(saved)


def test_differences_name_each_changed_value_and_no_other():
    new = policy_toml.edited(Policy(), ["loss.review=2", "People.two-for=override_list"])
    assert list(policy_toml.differences(Policy(), new)) == [
        'people.two_for: [] -> ["override_list"]',
        "loss.review: 1 -> 2.0",
    ]
