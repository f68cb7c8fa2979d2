"""Whether the objectives are met, and what stands behind each."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from awbflow.domain.slos import DECISION, DELIVERY, INTAKE, REVIEW, Objective
from ops.monitoring.panels import Panel, board, figure, graph

_SITE = 'site=~"$site"'
_PROMISES = {
    DECISION: "Matched or in review in five minutes",
    INTAKE: "Taken by the API",
    REVIEW: "Reviewed in eight hours",
    DELIVERY: "Delivered in five minutes",
}


def dashboard() -> Dashboard:
    rows = {"The last 30 days": [*map(_attained, _PROMISES), *map(_budget_left, _PROMISES)]}
    for objective, causes in _causes().items():
        rows[f"{_PROMISES[objective]}: {objective.target * 100:g}%"] = [_burn(objective), _judged(objective), *causes]
    return board("slos", "SLOs", ("site", "awbflow_slo_events_total"), rows)


def _own(objective: Objective) -> str:
    return f'slo="{objective.name}"' + ("" if objective is INTAKE else f",{_SITE}")


def _bad_share(objective: Objective, window: str) -> str:
    events = f"awbflow:slo_events:increase{window}"
    return f'sum({events}{{{_own(objective)},result="bad"}}) / (sum({events}{{{_own(objective)}}}) > 0)'


def _attained(objective: Objective) -> Panel:
    about, colours = f"The objective is {objective.target * 100:g}%.", {None: "red", objective.target: "green"}
    return figure(_PROMISES[objective], "percentunit", f"1 - {_bad_share(objective, '30d')}", about, colours)


def _budget_left(objective: Objective) -> Panel:
    left = f"1 - {_bad_share(objective, '30d')} / {1 - objective.target:.4g}"
    about = "The share of the allowed bad events that is unspent. Below zero, the objective is missed."
    colours = {None: "red", 0: "orange", 0.25: "green"}
    return figure(f"Budget left: {objective.name}", "percentunit", left, about, colours)


def _burn(objective: Objective) -> Panel:
    rates = {window: f"{_bad_share(objective, window)} / {1 - objective.target:.4g}" for window in ("1h", "6h", "3d")}
    return graph("Burn rate", "short", rates, "At 1, the budget lasts exactly 30 days.", width=6)


def _judged(objective: Objective) -> Panel:
    query = f"sum by (site, result) (awbflow:slo_events:increase5m{{{_own(objective)}}})"
    if objective is INTAKE:
        return graph("Events in five minutes", "short", {"{{result}}": query}, "Requests, as they end.", width=6)
    return graph("Events in five minutes", "short", {"{{site}} {{result}}": query}, "At their deadlines.", width=6)


def _causes() -> dict[Objective, list[Panel]]:
    def by_site(title: str, unit: str, metric: str, about: str) -> Panel:
        return graph(title, unit, {"{{site}}": f"max by (site) ({metric}{{{_SITE}}})"}, about, width=6)

    latency = f'max by (site, quantile) (awbflow_monitor_latency_seconds{{{_SITE},window="5m"}})'
    requests = "sum by (result) (rate(awbflow_intake_requests_total[$__rate_interval]))"
    replicas = 'awbflow:pool_targets:up{component="ingress"}'
    attempts = f"sum by (target, result) (rate(awbflow_deliveries_total{{{_SITE}}}[$__rate_interval]))"
    return {
        DECISION: [
            graph("Receipt to decision", "s", {"{{site}} {{quantile}}": latency}, "From the monitor.", width=6),
            by_site("Oldest undecided file", "s", "awbflow_oldest_pending_seconds", "From the database."),
        ],
        INTAKE: [
            graph("Requests", "reqps", {"{{result}}": requests}, "Only overloaded and failed are bad.", width=6),
            graph("Ingress replicas", "short", {"up": replicas}, "With none, no request is counted at all.", width=6),
        ],
        REVIEW: [
            by_site("Oldest case", "s", "awbflow_oldest_case_seconds", "Of those in the queue."),
            graph(
                "Queue",
                "short",
                {"{{site}}": f'max by (site) (awbflow_open_cases{{{_SITE},state="queued"}})'},
                "Cases that need a person now.",
                width=6,
            ),
        ],
        DELIVERY: [
            by_site("Oldest undelivered action", "s", "awbflow_oldest_action_seconds", "For any target."),
            graph("Attempts", "ops", {"{{target}} {{result}}": f"{attempts} > 0"}, "By target and result.", width=6),
        ],
    }
