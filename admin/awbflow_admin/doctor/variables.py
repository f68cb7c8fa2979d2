"""Warns of unknown AWBFLOW_ variables and topic settings. A newer release may know them, so they are not failures."""

import difflib
import os
from collections.abc import Collection, Iterator

from awbflow.domain.priorities import with_priorities
from awbflow.infra.messages.events import REPLAY_TOPICS, TOPICS
from awbflow.infra.settings import PREFIX, ClusterSettings, TopicSettings
from awbflow_admin.doctor.findings import Finding, Level
from awbflow_monitor.settings import MonitorSettings

RETIRED = ("QUEUE_DEPTH", "SENT_EVENT_HOURS")
TOPIC_NAMES = (*with_priorities(TOPICS), *(f"replay.{topic}" for topic in REPLAY_TOPICS))


def unknown_variables(secrets: Collection[str]) -> Iterator[Finding]:
    """Warns of each variable that is no setting, unless it is among `secrets`, the references in use."""
    known = [field.upper() for field in MonitorSettings.model_fields]  # every service's, and its own
    for name in sorted(os.environ):
        rest = name.upper().removeprefix(PREFIX)
        if name.upper().startswith(PREFIX) and rest not in known and f"env:{name}" not in secrets:
            if rest in RETIRED:
                yield Finding("settings", Level.WARNING, f"{name} is no longer used.", "Remove it.")
            else:
                yield _unknown(f"{name} is no setting", rest, known, PREFIX)


def unknown_topic_settings(settings: ClusterSettings) -> Iterator[Finding]:
    for name, asked in settings.kafka_topics.items():
        if name not in TOPIC_NAMES:
            yield _unknown(f"{name!r} in {PREFIX}KAFKA_TOPICS is no topic", name, TOPIC_NAMES)
        for key in asked.model_extra or ():
            yield _unknown(f"{key!r} in {PREFIX}KAFKA_TOPICS is no topic's setting", key, TopicSettings.model_fields)


def _unknown(what: str, typed: str, known: Collection[str], prefix: str = "") -> Finding:
    near = difflib.get_close_matches(typed, known, 1, 0.7)
    mend = f"Is {prefix}{near[0]} meant?" if near else "Remove it, unless it is a newer release's."
    return Finding("settings", Level.WARNING, f"{what}, and is ignored.", mend)
