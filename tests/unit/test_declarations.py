"""Each kind of target, each stage and each channel is declared once, and the code agrees with it."""

from collections import Counter
from typing import get_args

import pytest

from awbflow.domain.actions import Kind
from awbflow.domain.channels import Channel
from awbflow.domain.targets import NewerTarget, Target
from awbflow.domain.topology import PAUSABLE, REPLAY_STAGES, STAGE_OF_CHANNEL, STAGES
from awbflow.infra.messages.events import REPLAY_TOPICS, TOPICS
from awbflow.infra.settings import Settings
from awbflow_admin import wiring
from awbflow_outbox.targets import adapters


@pytest.mark.parametrize("kind", [one for one in get_args(Target) if one is not NewerTarget])
def test_every_kind_of_target_has_an_adapter_for_what_is_queued_for_it(kind):
    required = len(kind.__struct_fields__) - len(kind.__struct_defaults__)
    adapter = adapters.class_for(kind(*[""] * required))
    assert (adapter.sends is Kind.POST) == kind.takes_posts


@pytest.mark.parametrize(("table", "topics"), [(STAGES, TOPICS), (REPLAY_STAGES, REPLAY_TOPICS)])
def test_each_row_makes_the_stage_that_it_names(table, topics):
    for name, spec in table.items():
        made = wiring.stages(wiring.Service(spec.service), Settings(), 1, {name: spec})
        own = (one for one in made if one.consumes or one.name == name)
        assert {one.name: tuple(kind.topic for kind in one.consumes) for one in own} == {name: spec.topics}
        assert set(spec.topics) <= set(topics)


def test_only_stages_that_fill_a_core_are_multiplied():
    made = Counter(one.name for one in wiring.stages(wiring.Service.OCR, Settings(), 3))
    assert made == {"ocr": 3, "ocr-deep": 3, "transcribe": 1}


def test_what_can_be_paused_is_in_the_order_of_the_flow():
    assert " ".join(PAUSABLE) == (
        "inbox mail paperless render ocr ocr-deep extract decide dedup batch build deliver transcribe tag"
    )


@pytest.mark.parametrize("table", [STAGES, REPLAY_STAGES])
def test_no_two_stages_read_one_topic(table):
    assert set(Counter(topic for spec in table.values() for topic in spec.topics).values()) == {1}


def test_a_stored_code_finds_its_channel_and_the_stage_that_pauses_it():
    assert (Channel("folder").label, Channel("folder").phrase) == ("Hot folder", "the hot folder")
    assert STAGE_OF_CHANNEL == {"folder": "inbox", "mail": "mail", "paperless": "paperless"}


def test_a_target_that_is_gone_or_unknown_has_no_adapter():
    assert adapters.class_for(None) is None
    assert adapters.class_for(NewerTarget(())) is None
