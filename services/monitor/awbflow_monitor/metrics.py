"""Every metric of the monitor. Each replica reports the whole figure: take the max, never the sum.

A site's figures are absent until the monitor has caught up, and whenever it falls behind, so that no alert rests on
half of the events. A quantile or a ratio is also absent while its window holds no decision.
"""

from dataclasses import dataclass

from prometheus_client import Counter, Gauge, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

CAUGHT_UP = Gauge("awbflow_monitor_caught_up", "1 while the monitor has read its topics to their ends.")
LAG = Gauge("awbflow_monitor_lag_seconds", "Time since the monitor had read everything, or else since it started.")
EVENTS = Counter(
    "awbflow_monitor_events", "Messages that the monitor took: read, ignored or undecodable.", ["topic", "result"]
)
UNFOLLOWED = Counter("awbflow_monitor_unfollowed", "Submissions that were not followed, because too many were waiting.")


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    labels: tuple[str, ...]


# window is 5m, 1h or 24h, and quantile is 0.5, 0.9 or 0.99.
DECISIONS = Figure("awbflow_monitor_decisions", "First decisions in the window.", ("site", "window", "status"))
LATENCY = Figure(
    "awbflow_monitor_latency_seconds", "Time from receipt to the first decision.", ("site", "window", "quantile")
)
TOUCHLESS = Figure(
    "awbflow_monitor_touchless_ratio", "Share of documents that their first decision filed.", ("site", "window")
)

# period is recent (the last hour) or baseline (the 23 before it). Drift is absent while either has too few decisions.
REASON_SHARE = Figure(
    "awbflow_monitor_reason_ratio", "Share of first decisions held for a reason.", ("site", "reason", "period")
)
DRIFT = Figure("awbflow_monitor_reason_drift", "A reason's recent share, less its baseline share.", ("site", "reason"))
DRIFTING = Figure(
    "awbflow_monitor_reason_drifting", "1 while a reason has risen far, and beyond chance.", ("site", "reason")
)

WAITING = Figure("awbflow_monitor_waiting_submissions", "Submissions that entered and have no decision.", ("site",))
STUCK = Figure("awbflow_monitor_stuck_submissions", "Those that have waited too long. /stuck lists them.", ("site",))
OLDEST = Figure("awbflow_monitor_oldest_waiting_seconds", "How long the oldest of them has waited, or 0.", ("site",))
