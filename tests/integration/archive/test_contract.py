"""The stand-in keeps to the published contract."""

from datetime import UTC, datetime

import pytest
import schemathesis
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from devstack.archive import Document, Reply
from tests.support.archive import ONE, TWO
from tests.support.basics import ROOT

CONTRACT = schemathesis.openapi.from_path(ROOT / "docs/archive.openapi.yaml")
CHECKS = [checks.status_code_conformance, checks.content_type_conformance, checks.response_schema_conformance]


def checked(stand_in, call, awb, token=None):
    case = CONTRACT[f"/{call}"]["GET"].Case(query={"awb": awb, "operatingCompany": "FXE"})
    headers = {"Authorization": f"Bearer {token or stand_in.token}"}
    return case.call_and_validate(base_url=stand_in.url, headers=headers, checks=CHECKS).status_code


@pytest.mark.parametrize("call", ["metadata", "download"])
def test_each_kind_of_reply_is_in_the_contract(stand_in, call):
    CONTRACT.validate()
    stand_in.hold(ONE, Document("a", b"%PDF-", datetime(2026, 1, 2, tzinfo=UTC), "s-1"), Document("b", b"%PDF-"))
    assert [checked(stand_in, call, awb) for awb in (ONE, TWO, "")] == [200, 200, 400]
    assert checked(stand_in, call, ONE, "another") == 401
    stand_in.says_none_by_404 = True
    assert checked(stand_in, call, TWO) == (404 if call == "metadata" else 200)


@pytest.mark.parametrize("reply", [Reply.json({"awb": ONE, "documents": [{}]}), Reply.json({"code": "NOT_FOUND"}, 404)])
def test_a_reply_that_is_not_would_be_noticed(stand_in, reply):
    stand_in.faults["metadata"] = reply
    with pytest.raises(FailureGroup):
        checked(stand_in, "metadata", ONE)
