import json
from dataclasses import fields
from datetime import UTC, datetime
from io import BytesIO

import avro.schema
import fastavro
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType
from fastavro.schema import fingerprint, to_parsing_canonical_form
from hypothesis import given, strategies as st

from awbflow.domain.reading import LooseEnd
from awbflow.infra.messages.codec import Decoder, Undecodable, encode, schema_key, schema_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import TOPICS, Submitted
from awbflow.infra.objects.folder import FolderObjects
from devstack.schemas import HISTORY, recorded_as

EVENT = Submitted("id", "hash", "key")
loose_ends = st.builds(LooseEnd, page=st.integers(1, 2000), box=st.tuples(*[st.floats(0, 1e4)] * 4))
VALUES = {
    str: st.text(),
    tuple[LooseEnd, ...]: st.lists(loose_ends).map(tuple),
    bytes: st.binary(),
    bool: st.booleans(),
    int: st.integers(1, 1000),
    datetime: st.integers(0, 2**32).map(lambda seconds: datetime.fromtimestamp(seconds, UTC)),
    str | None: st.none() | st.text(),
    tuple[str, ...]: st.lists(st.text()).map(tuple),
    tuple[int, ...]: st.lists(st.integers(1, 2000)).map(tuple),
}
events = st.one_of(st.builds(kind, **{f.name: VALUES[f.type] for f in fields(kind)}) for kind in TOPICS.values())


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return FolderObjects(tmp_path_factory.mktemp("objects"))


def compatible(one, other):
    """Both ways: an upgrade rolls, and may roll back."""
    one, other = avro.schema.parse(one), avro.schema.parse(other)
    checks = (ReaderWriterCompatibilityChecker().get_compatibility(*pair) for pair in ((one, other), (other, one)))
    return all(check.compatibility is SchemaCompatibilityType.compatible for check in checks)


def changed(change):
    schema = json.loads(schema_of("submitted").text)
    change(schema["fields"])
    return json.dumps(schema)


@pytest.mark.parametrize("topic", sorted({path.name.split(".")[0] for path in HISTORY.iterdir()} | set(TOPICS)))
def test_a_schema_is_compatible_with_every_earlier_version(topic):
    for earlier in HISTORY.glob(f"{topic}.*.avsc"):
        assert compatible(schema_of(topic).text.decode(), earlier.read_text()), earlier.name
    assert recorded_as(topic).exists(), "run `make schemas`"


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields.append({"name": "required", "type": "string"}),
        lambda fields: fields.pop(0),
        lambda fields: fields[0].update(type="long"),
        lambda fields: fields[0].update(name="renamed"),
    ],
)
def test_the_compatibility_check_refuses(change):
    assert not compatible(changed(change), schema_of("submitted").text.decode())


@pytest.mark.parametrize("topic", TOPICS)
def test_a_schema_has_the_envelope_and_its_events_fields(topic):
    names = {field["name"] for field in schema_of(topic).parsed["fields"]}
    assert names == {field.name for field in fields(Envelope) + fields(TOPICS[topic])}


@given(events)
def test_every_event_survives_the_bus(objects, event):
    envelope = Envelope.new("yyz")
    assert Decoder(objects).decode(event.topic, encode(envelope, event)) == (envelope, event)


@given(st.integers(0, 150))
def test_a_cut_message_is_undecodable(objects, length):
    with pytest.raises(Undecodable):
        Decoder(objects).decode("submitted", encode(Envelope.new("yyz"), Submitted("x" * 99, "", ""))[:length])


def test_an_older_reader_resolves_a_newer_message_by_the_schema_its_writer_left(objects):
    text = changed(lambda fields: fields.insert(0, {"name": "urgent", "type": "boolean", "default": False}))
    newer, envelope = json.loads(text), Envelope.new("yyz")
    mark = fingerprint(to_parsing_canonical_form(newer), "CRC-64-AVRO")
    body = BytesIO()
    fastavro.schemaless_writer(body, newer, vars(envelope) | vars(EVENT) | {"urgent": True})
    payload = b"\xc3\x01" + bytes.fromhex(mark) + body.getvalue()
    with pytest.raises(Undecodable):
        Decoder(objects).decode("submitted", payload)
    objects.put(schema_key(mark), BytesIO(text.encode()))
    assert Decoder(objects).decode("submitted", payload) == (envelope, EVENT)


def test_the_header_is_the_one_that_apaches_library_computes():
    reference = avro.schema.parse(to_parsing_canonical_form(schema_of("submitted").parsed)).fingerprint()
    assert encode(Envelope.new("yyz"), EVENT)[:10] == b"\xc3\x01" + reference
