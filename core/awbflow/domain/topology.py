"""The table of stages: which service runs each, and the topics that feed it."""

from dataclasses import dataclass, field
from enum import StrEnum

from awbflow.domain.channels import Channel
from awbflow.domain.priorities import Priority, with_priorities


@dataclass(frozen=True)
class StageSpec:
    service: str
    factory: str
    """The function that makes it, with any helper stages. It may ask for `settings` and `workers`."""
    topics: tuple[str, ...] = ()
    """No two stages of a lane read one topic, so a group's lag is its stage's backlog."""
    waits: str | None = None
    """What the console says that a file in its backlog waits for."""
    channel: Channel | None = None
    """Whose files it takes in."""
    per_core: bool = False
    """It uses a sandbox child, and so can fill a core: there is one for each worker."""
    caches: bool = False


class Enrichment(StrEnum):
    """Stages that no document waits for. Their backlog is in a table of its own, and is no sign of overload."""

    TRANSCRIBE = "transcribe"
    TAG = "tag"


DEEP = "ocr-deep"
STAGES = {
    "inbox": StageSpec("ingress", "awbflow_ingress.hot_folder.watcher:stage", channel=Channel.FOLDER),
    "mail": StageSpec("ingress", "awbflow_ingress.mail.stage:stage", channel=Channel.MAIL),
    "paperless": StageSpec("ingress", "awbflow_ingress.paperless.stage:stage", channel=Channel.PAPERLESS),
    "list": StageSpec("ingress", "awbflow_ingress.list_watcher:stage"),
    "sweep": StageSpec("ingress", "awbflow_ingress.sweep:stage"),
    "render": StageSpec("render", "awbflow_render.stage:stage", ("submitted",), "to open", per_core=True, caches=True),
    "ocr": StageSpec("ocr", "awbflow_ocr.stage:stage", ("rendered",), "for OCR", per_core=True, caches=True),
    DEEP: StageSpec("ocr", "awbflow_ocr.deep_stage:stage", (DEEP,), "for OCR", per_core=True, caches=True),
    "extract": StageSpec("match", "awbflow_match.extract.stage:stage", ("ocr-done",), "to match"),
    "decide": StageSpec("match", "awbflow_match.decide.stage:stage", ("candidates",), "to match"),
    "backlog": StageSpec("match", "awbflow_match.backlog:stages"),
    "seal": StageSpec("match", "awbflow_match.housekeeping:stages"),
    "dedup": StageSpec("dedup", "awbflow_dedup.stage:stages", ("matched",), caches=True),
    "batch": StageSpec("batch", "awbflow_batch.close_stage:stage", ("deduped", "pages-open")),
    "build": StageSpec("batch", "awbflow_batch.build_stage:stages", ("batch-closed",), caches=True),
    "deliver": StageSpec("action-outbox", "awbflow_outbox.delivery.stage:stages", ("batched",)),
    "keep": StageSpec("action-outbox", "awbflow_outbox.retention.stage:stage"),
    "holdups": StageSpec("action-outbox", "awbflow_outbox.integration_metrics:stage"),
    "notify": StageSpec("console", "awbflow_console.stages:stages"),
    # Only one, so that it never takes every core from new files.
    "transcribe": StageSpec("ocr", "awbflow_ocr.transcribe.stage:stage", ("transcribe",), caches=True),
    "tag": StageSpec("tagging", "awbflow_tagging.stage:stage", ("tag",)),
}
REPLAY_STAGES = {name: STAGES[name] for name in ("render", "ocr", DEEP)} | {
    # Match also feeds, so a replay that reads nothing needs only match.
    "feed": StageSpec("match", "awbflow_match.replay.feeder:stage"),
    "compare": StageSpec("match", "awbflow_match.replay.stage:stage", ("candidates", "ocr-done")),
}

STAGE_INPUTS = {name: one for name, one in STAGES.items() if one.topics}
LIVE_GROUPS = {name: with_priorities(one.topics) for name, one in STAGE_INPUTS.items()}
REPLAY_GROUPS = {name: one.topics for name, one in REPLAY_STAGES.items() if one.topics}
CONSUMERS = tuple(LIVE_GROUPS | REPLAY_GROUPS)
STAGE_OF_TOPIC = {topic: name for name, topics in LIVE_GROUPS.items() for topic in topics}
STAGE_OF_CHANNEL: dict[str, str] = {one.channel: name for name, one in STAGES.items() if one.channel}
PAUSABLE = (*STAGE_OF_CHANNEL.values(), *STAGE_INPUTS)


@dataclass(frozen=True)
class StageLag:
    """Events that a stage has yet to finish."""

    stage: str
    site: str | None
    """None for those on the bus, where the sites are mixed."""
    events: int
    seconds: float
    """Of the oldest."""
    by_priority: dict[Priority, "StageLag"] = field(default_factory=dict, compare=False)
    """Its parts, if it is of the bus."""
