"""The case of a file that was never stored says how to get the file."""

import pytest

from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.operations.intake import Arrival, Intake
from tests.support.console import YYZ, visitor


@pytest.mark.parametrize(
    ("reason", "advice"), [(Reason.MAIL_MOVED, "still in the mailbox"), (Reason.FILE_TOO_LARGE, "ask the sender")]
)
def test_the_screen_says_where_the_file_is(small_app, embedded, reason, advice):
    receipt = Intake(embedded, Limits()).refuse(Arrival("yyz", "mail", "one.eml", "one"), 100, reason)
    assert advice in visitor(small_app, "reviewer").get(f"{YYZ}/cases/{receipt.submission_id}").text
