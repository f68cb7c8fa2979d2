"""The bounds, the fall-back and the gate, and the calibrator that ships."""

import pytest
from hypothesis import given, strategies as st
from scipy.stats import beta

from awbflow.domain.calibration import ALL, MIN_OUTCOMES, Calibrator, Quality, Tally, with_parents
from awbflow.domain.channels import Channel
from awbflow.domain.decisions import Source
from awbflow.domain.policy import Choice, Policy
from awbflow.sites.calibrators import shipped

OWN = "ocr/poor/mail"
gates = st.sampled_from([0.001, 0.01, 0.05])
slices = st.sampled_from([OWN, "ocr/poor/http", "ocr/clear/mail", "text/digital/mail"])


def tallies(most):
    return st.integers(0, most).flatmap(
        lambda total: st.builds(Tally, st.just(total), st.integers(0, min(total, 5)) | st.integers(0, total))
    )


def under_a_clean_parent(own):
    return Calibrator("a test", {OWN: own, "ocr": Tally(10**6, 0)})


@given(tallies(400) | tallies(10**7))
def test_the_bounds_are_clopper_and_pearsons_and_q_is_jeffreys_mean(tally):
    wrong, right = tally.wrong, tally.total - tally.wrong
    assert tally.at_most == pytest.approx(beta.ppf(0.95, wrong + 1, right) if right else 1, rel=1e-5)
    assert tally.at_least == pytest.approx(beta.ppf(0.05, wrong, right + 1) if wrong else 0, rel=1e-5, abs=1e-12)
    assert tally.q == pytest.approx(beta.mean(wrong + 0.5, right + 0.5))


@pytest.mark.parametrize(("total", "wrong"), [(1, 2), (-1, 0), (1, -1), (10**30, 0)])
def test_an_impossible_tally_is_refused(total, wrong):
    with pytest.raises(ValueError, match="cannot be"):
        Tally(total, wrong)


@given(st.lists(st.tuples(slices, st.booleans())))
def test_an_outcome_counts_in_its_slice_and_each_parent_in_any_order(outcomes):
    fitted = Calibrator.fit(outcomes, "a test")
    for name in (ALL, "ocr", "ocr/poor", OWN):
        within = [is_wrong for own, is_wrong in outcomes if name == ALL or own.startswith(name)]
        assert fitted.slices.get(name, Tally()) == Tally(len(within), sum(within))
    assert fitted.id == Calibrator.fit(reversed(outcomes), "a test").id
    assert fitted.id != Calibrator.fit([*outcomes, (OWN, False)], "a test").id


@given(st.dictionaries(st.sampled_from(list(with_parents(OWN))), tallies(5000)), gates)
def test_no_record_passes_unless_its_bound_is_within_the_gate(records, gate):
    estimate = Calibrator("a test", records).estimate(OWN, gate)
    basis = records.get(estimate.basis, Tally())
    assert (estimate.q, estimate.passes_gate) == (basis.q, basis.at_most <= gate)


@given(tallies(5000), gates)
def test_no_parent_excuses_a_slice_that_is_over_the_gate(own, gate):
    if own.wrong > own.total * gate:
        assert not under_a_clean_parent(own).estimate(OWN, gate).passes_gate


@given(st.integers(0, 5000), gates)
def test_a_clean_slice_never_fails_for_having_gathered_more_outcomes(total, gate):
    assert under_a_clean_parent(Tally(total, 0)).estimate(OWN, gate).passes_gate


@pytest.mark.parametrize(
    ("own", "basis", "passes"),
    [
        (Tally(MIN_OUTCOMES - 1, 0), "ocr", True),
        (Tally(MIN_OUTCOMES, 0), OWN, True),
        (Tally(200, 1), "ocr", True),
        (Tally(50, 1), OWN, False),
        (Tally(472, 1), OWN, False),
        (Tally(473, 1), OWN, True),
    ],
)
def test_a_sparse_slice_falls_back_to_the_nearest_parent_with_enough(own, basis, passes):
    estimate = under_a_clean_parent(own).estimate(OWN, 0.01)
    assert (estimate.basis, estimate.passes_gate) == (basis, passes)


def test_with_no_outcomes_nothing_passes():
    assert not Calibrator.fit([], "nothing").estimate(OWN, 0.01).passes_gate


def test_the_shipped_calibrator_says_what_it_is_and_holds_no_slice_by_default():
    assert "synthetic documents" in shipped().fitted_on
    policy = Policy()
    for source in Source:
        for quality in Quality:
            (estimate,) = {shipped().estimate(f"{source}/{quality}/{one}", policy.automation.gate) for one in Channel}
            assert (estimate.passes_gate, policy.loss.choice(estimate.q)) == (True, Choice.ACCEPT)
