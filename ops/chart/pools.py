"""Writes each pool's `stages` and `held` in the chart's pools.yaml, from the product's table of stages."""

import re

from awbflow.domain.topology import REPLAY_STAGES, STAGES
from ops.chart.schema import CHART

FILE = CHART / "pools.yaml"


def generated() -> str:
    by_hand = re.sub(r"(?m)^    (stages|held): .*\n", "", FILE.read_text(encoding="utf-8"))
    return re.sub(r"(?m)^    args: \[(.*)\]\n", lambda line: line[0] + _lines_for(*line[1].split(", ")), by_hand)


def _lines_for(service: str, *options: str) -> str:
    is_replay = ("--lane", "replay") in (given := list(zip(options[::2], options[1::2], strict=True)))
    chosen = [value for option, value in given if option == "--stage"]
    stages = {
        name: one
        for name, one in (REPLAY_STAGES if is_replay else STAGES).items()
        if one.service == service and one.topics and (name in chosen or not chosen)
    }
    listed = ", ".join(f"{name}: [{', '.join(one.topics)}]" for name, one in stages.items())
    is_held = not is_replay and any(one.queues for one in stages.values())
    return (f"    stages: {{{listed}}}\n" if stages else "") + ("    held: true\n" if is_held else "")
