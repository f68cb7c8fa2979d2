import json
from datetime import time

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.paperless import Names, Part
from awbflow.domain.tagging import Api, Tagging, Window
from awbflow_tagging import classifier, llm
from awbflow_tagging.llm import BadReply, Busy, ModelReply, TooLong
from awbflow_tagging.prompt import prompt_for
from awbflow_tagging.vocabulary import MOST_OFFERED, Answer, Vocabulary, key_of
from devstack.archive import Reply
from devstack.scripted_model import ScriptedModel

TAGS = ["Cold-Chain", "Form 7501", "Dangerous goods", "Zoll ü"]
RESERVED = Names().tags
VOCABULARY = Vocabulary.of({Part.TAGS: [*TAGS, *RESERVED], Part.TYPE: ["Invoice"]}, RESERVED)
SAID = st.lists(st.text(max_size=80) | st.sampled_from([*TAGS, *RESERVED]).map(str.upper), max_size=12)
CLOCKS = st.builds(time, st.integers(0, 23), st.integers(0, 59))
GOOD = '{"document_type": "Invoice", "correspondent": null, "tags": []}'


def rules(**chosen):
    return Tagging("http://localhost", "m", **chosen)


def settled(*tags, **chosen):
    return VOCABULARY.resolve(Answer(None, None, list(tags)), rules(**chosen))


@given(st.lists(CLOCKS, min_size=2, max_size=2, unique=True), CLOCKS)
def test_each_moment_is_in_a_window_or_else_in_its_opposite(ends, clock):
    window, opposite = Window(*ends), Window(*reversed(ends))
    assert window.holds(clock) != opposite.holds(clock)
    assert (window.holds(window.start), window.holds(window.end)) == (True, False)
    assert Window.typed(str(window)) == window


@pytest.mark.parametrize("typed", ["22-6", " 22.00 \u2013 06.00", "2200-0600", "22h00 TO 6h00", "10 p.m.-6AM"])
def test_a_window_is_read_as_people_type_it(typed):
    assert Window.typed(typed) == Window(time(22), time(6))


@pytest.mark.parametrize("typed", ["22", "10-6am", "25:00-06:00", "0am-6am", "0:00-24:00", "night", "22:60-23:00"])
def test_a_doubtful_window_is_refused(typed):
    with pytest.raises(Refused):
        Window.typed(typed)


@given(SAID, st.integers(1, 5), st.booleans(), st.sampled_from([None, 50, 90]))
def test_whatever_is_said_tags_are_few_distinct_and_known_or_marked(said, most, is_closed, fuzzy):
    tagged = settled(*said, max_tags=most, refuses_unknown=(Part.TAGS,) * is_closed, fuzzy_percent=fuzzy)
    keys = set(map(key_of, tagged.tags))
    assert len(keys) == len(tagged.tags) <= most
    assert not keys & set(map(key_of, RESERVED))
    assert set(tagged.tags) - set(TAGS) == set(tagged.new_names)
    assert not (is_closed and tagged.new_names)
    assert all(name.isprintable() for name in tagged.tags)


def test_the_cap_cuts_new_tags_first():
    assert settled("a", "cold chain", "b", "ZOLL Ü", max_tags=3).tags == ("Cold-Chain", "Zoll ü", "a")


def test_a_synonym_gives_the_site_s_name_and_needs_no_review():
    tagged = settled("DG", "reefer", "perishable", synonyms={"dg": "dangerous goods", "Reefer": "Chilled"})
    assert (tagged.tags, tagged.new_names) == (("Dangerous goods", "Chilled", "perishable"), ("perishable",))


def test_fuzzy_matching_is_off_by_default_and_never_changes_a_figure():
    assert settled("Dangerous good").new_names == ("Dangerous good",)
    assert settled("Dangerous good", "Form 7512", fuzzy_percent=70).tags == ("Dangerous goods", "Form 7512")


def test_of_a_large_vocabulary_the_names_in_the_text_are_offered_and_all_are_recognised():
    large = Vocabulary.of({Part.CORRESPONDENT: [f"Firm {number}" for number in range(1000)]}, ())
    offered = large.offered(Part.CORRESPONDENT, "From: FIRM 900, Bodo")
    assert (offered[0], len(offered)) == ("Firm 900", MOST_OFFERED)
    assert large.resolve(Answer(None, "firm 999", []), rules()).correspondent == "Firm 999"


@given(st.text())
def test_no_text_reaches_the_instructions_or_leaves_its_field(text):
    system, user = prompt_for(text, VOCABULARY, rules()).messages
    assert system == prompt_for("", VOCABULARY, rules()).messages[0]
    assert [(key, len(value)) for key, value in json.loads(user["content"]).items()] == [("document", len(text))]
    assert not any(name in system["content"] for name in RESERVED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "schema"),
        ("{}", "schema"),
        (f"Sure! {GOOD}", "schema"),
        (GOOD.replace("[]", '"a, b"'), "schema"),
        (GOOD.replace('"Invoice"', "null"), "empty"),
        (GOOD.replace("null", '" "'), "empty"),
        (GOOD.replace("[]", '[""]'), "empty"),
    ],
)
def test_a_reply_is_held_to_the_schema(text, cause):
    with pytest.raises(BadReply, match=cause):
        ModelReply(text, True, 1).answer()


def test_a_context_too_small_for_the_instructions_is_an_outage_and_no_fault_of_the_document():
    def ask(_):
        raise TooLong

    with pytest.raises(Unavailable, match="no room"):
        classifier.tag("word " * 5000, VOCABULARY, rules(), ask)


def ask_by_openai(script, home):
    with ScriptedModel(script).serving() as server:
        tagging = Tagging(f"{server.url}/v1", server.model, Api.OPENAI)
        return llm.ask(tagging, prompt_for("text", VOCABULARY, tagging), home, 30), server.requests


def test_a_reasoning_model_is_asked_again_in_its_own_terms(tmp_path):
    unsupported = Reply.json({"error": {"message": "Use 'max_completion_tokens' instead."}}, 400)
    said, requests = ask_by_openai(lambda asked: unsupported if "max_tokens" in asked else GOOD, tmp_path)
    assert said.answer().document_type == "Invoice"
    assert [one.json["response_format"]["json_schema"]["strict"] for one in requests] == [True, True]


def test_a_busy_server_s_wait_is_kept_and_ollama_s_cutting_route_is_refused(tmp_path):
    with pytest.raises(Busy, match="429") as busy:
        ask_by_openai(lambda _: Reply(429, b"", {"Retry-After": "90"}), tmp_path)
    assert busy.value.wait.total_seconds() == 90
    completion = {"choices": [{"message": {"content": GOOD}}], "system_fingerprint": "fp_ollama"}
    with pytest.raises(Unavailable, match="without /v1"):
        ask_by_openai(lambda _: Reply.json(completion), tmp_path)
