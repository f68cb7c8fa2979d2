"""Each kind of target, each stage and each channel is declared once, and the code agrees with it."""

from typing import get_args

import pytest

from awbflow.domain.actions import Kind
from awbflow.domain.targets import NewerTarget, Target
from awbflow_outbox.targets import adapters


@pytest.mark.parametrize("kind", [one for one in get_args(Target) if one is not NewerTarget])
def test_every_kind_of_target_has_an_adapter_for_what_is_queued_for_it(kind):
    required = len(kind.__struct_fields__) - len(kind.__struct_defaults__)
    adapter = adapters.class_for(kind(*[""] * required))
    assert (adapter.sends is Kind.POST) == kind.takes_posts


def test_a_target_that_is_gone_or_unknown_has_no_adapter():
    assert adapters.class_for(None) is None
    assert adapters.class_for(NewerTarget(())) is None
