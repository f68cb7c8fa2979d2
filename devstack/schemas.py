"""Keeps each version of each schema, so that a test can hold later ones to it."""

from pathlib import Path

from awbflow.infra.messages.codec import schema_of
from awbflow.infra.messages.events import TOPICS

HISTORY = Path(__file__).parents[1] / "schemas" / "history"


def recorded_as(topic: str) -> Path:
    return HISTORY / f"{topic}.{schema_of(topic).fingerprint}.avsc"


if __name__ == "__main__":
    for topic in TOPICS:
        recorded_as(topic).write_bytes(schema_of(topic).text)
