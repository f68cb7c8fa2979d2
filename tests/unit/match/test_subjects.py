import pytest

from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import recommend
from tests.support.readings import DEFAULT_RULES, LISTED, NEXT, OURS, readings, text


def filed_under(subject):
    outcome = recommend(
        observe("a.pdf", readings([text("Packing list")]), DEFAULT_RULES, subject), ListSnapshot(LISTED)
    )
    return [filing.awb for filing in outcome.filings]


@pytest.mark.parametrize("subject", [f"RE: {OURS}", f"Invoice for AWB {OURS}", f"Invoice no. 4471, {OURS}"])
def test_one_number_in_a_subject_is_evidence(subject):
    assert filed_under(subject) == [OURS]


@pytest.mark.parametrize(
    "subject", [f"{OURS}/{NEXT[10:]}", f"{OURS}, {NEXT[8:]}", f"Tel {OURS}", f"Invoice no. {OURS}", f"Tel: {OURS}"]
)
def test_one_with_a_second_ending_or_given_as_something_else_is_not(subject):
    assert filed_under(subject) == []
