"""Writes each pool's `stages` and `mostQueued` in the chart's pools.yaml, from the product's table of stages."""

import re

from awbflow.domain.topology import LIVE_GROUPS, REPLAY_GROUPS, REPLAY_STAGES, STAGES, Enrichment
from awbflow.enrichment.jobs import MOST_ON_THE_BUS
from ops.chart.schema import CHART

FILE = CHART / "pools.yaml"


def generated() -> str:
    by_hand = re.sub(r"(?m)^    (stages|mostQueued): .*\n", "", FILE.read_text(encoding="utf-8"))
    return re.sub(r"(?m)^    args: \[(.*)\]\n", lambda line: line[0] + _lines_for(*line[1].split(", ")), by_hand)


def _lines_for(service: str, *options: str) -> str:
    is_replay = ("--lane", "replay") in (given := list(zip(options[::2], options[1::2], strict=True)))
    chosen = [value for option, value in given if option == "--stage"]
    specs, groups = (REPLAY_STAGES, REPLAY_GROUPS) if is_replay else (STAGES, LIVE_GROUPS)
    stages = [name for name in groups if specs[name].service == service and (name in chosen or not chosen)]
    listed = ", ".join(f"{name}: [{', '.join(groups[name])}]" for name in stages)
    queued = f"    mostQueued: {MOST_ON_THE_BUS}\n" if set(stages) & set(Enrichment) else ""
    return f"    stages: {{{listed}}}\n{queued}" if stages else ""
