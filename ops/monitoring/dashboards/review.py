"""What waits for people, why, and whether they keep up."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ops.monitoring.panels import Panel, board, figure, graph

_SITE = 'site=~"$site"'


def dashboard() -> Dashboard:
    rows = {"Now": _now(), "Cases": _cases(), "Decisions": _decisions(), "From the monitor": _monitored()}
    return board("review", "Review", ("site", "awbflow_open_cases"), rows)


def _total(metric: str, matcher: str = "") -> str:
    return f"sum(max by (site) ({metric}{{{_SITE}{matcher and ','}{matcher}}}))"


def _now() -> list[Panel]:
    urgent = f'max(awbflow_oldest_case_seconds{{{_SITE},urgency="urgent"}})'
    queued, listed = (_total("awbflow_open_cases", f'state="{state}"') for state in ("queued", "waiting_for_list"))
    return [
        figure("In the queue", "short", queued, "Cases that need a person now."),
        figure("Waiting for the list", "short", listed, "They join the queue if their number does not come."),
        figure("Awaiting approval", "short", _total("awbflow_open_approvals"), "They need a second person."),
        figure("Oldest urgent case", "s", urgent, "In the queue.", {None: "green", 900: "orange", 1800: "red"}),
    ]


def _cases() -> list[Panel]:
    states = f"max by (site, state) (awbflow_open_cases{{{_SITE}}})"
    reasons = f"sum by (reason) (max by (site, reason) (awbflow_open_cases_by_reason{{{_SITE}}}))"
    oldest = f"max by (site, urgency) (awbflow_oldest_case_seconds{{{_SITE}}})"
    return [
        graph("Open cases", "short", {"{{site}} {{state}}": states}, "Set aside means parked, or being read again."),
        graph("Open cases by reason", "short", {"{{reason}}": reasons}, "In the queue or not."),
        graph("Oldest case", "s", {"{{site}} {{urgency}}": oldest}, "Of those in the queue, since it opened."),
    ]


def _decisions() -> list[Panel]:
    def hourly(by: str, matchers: str) -> str:
        return f"sum by ({by}) (increase(awbflow_outcomes_total{{{_SITE},{matchers}}}[1h]))"

    people, system = 'decider="person"', 'decider="system"'
    held = hourly("site", f'{system},status=~"needs_review|quarantined"')
    balance = {"{{site}} held": held, "{{site}} decided by people": hourly("site", people)}
    return [
        graph("Held and reviewed, in an hour", "short", balance, "A longer list settles some cases too."),
        graph("By people, in an hour", "short", {"{{status}}": hourly("status", people)}, "With refilings."),
        graph("By the system, in an hour", "short", {"{{status}}": hourly("status", system)}, "With second decisions."),
    ]


def _monitored() -> list[Panel]:
    touchless = f'max by (site, window) (awbflow_monitor_touchless_ratio{{{_SITE},window!="5m"}})'
    shares = f'max by (site, reason) (awbflow_monitor_reason_ratio{{{_SITE},period="recent"}}) > 0'
    drift = f"max by (site, reason) (awbflow_monitor_reason_drift{{{_SITE}}})"
    undecided = {
        f"{{{{site}}}} {state}": f"max by (site) (awbflow_monitor_{state}_submissions{{{_SITE}}})"
        for state in ("waiting", "stuck")
    }
    lag = {"lag": "min(awbflow_monitor_lag_seconds)"}
    return [
        graph("Touchless", "percentunit", {"{{site}} {{window}}": touchless}, "Documents filed at once."),
        graph("Held, by reason", "percentunit", {"{{site}} {{reason}}": shares}, "Of the last hour's files."),
        graph("Drift", "percentunit", {"{{site}} {{reason}}": drift}, "The last hour's share, less the day's."),
        graph("Entered and not come out", "short", undecided, "The monitor's /stuck lists them.", width=12),
        graph("The monitor's own lag", "s", lag, "Its figures are absent while it is behind.", width=12),
    ]
