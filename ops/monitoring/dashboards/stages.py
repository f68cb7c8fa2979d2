"""Where work waits, how fast each stage goes, and what fails."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from awbflow.domain.priorities import Priority
from ops.monitoring.panels import Panel, board, figure, graph
from ops.monitoring.rules import LIVE, NO_EXTRAS

_STAGE = 'stage=~"$stage"'
_NONE_IS_GOOD = {None: "green", 1.0: "red"}


def dashboard() -> Dashboard:
    rows = {
        "Now": _now(),
        "Flow": _flow(),
        "Priorities": _priorities(),
        "Failures": _failures(),
        "Overload": _overload(),
    }
    rows |= {"Edges": _edges(), "Keeping": _keeping(), "paperless-ngx and tagging": _optional()}
    return board("stages", "Stages", ("stage", "awbflow_lag_seconds"), rows)


def _by_stage(title: str, unit: str, series: str, about: str, *matchers: str) -> Panel:
    """Of a recorded series, which is one for all replicas."""
    return graph(title, unit, {"{{stage}}": f"sum by (stage) ({series}{{{','.join([_STAGE, *matchers])}}})"}, about)


def _by_site(title: str, unit: str, metric: str, about: str) -> Panel:
    return graph(title, unit, {"{{site}}": f"max by (site) ({metric})"}, about)


def _now() -> list[Panel]:
    paused = "count(max by (stage) (awbflow_stage_paused == 1 or awbflow_stage_paused_by_hand == 1)) or 0 * max(up)"
    pools, letters = "sum(awbflow:pool_targets:up == bool 0)", "sum(max by (stage) (awbflow_open_dead_letters))"
    lag = {None: "green", 120.0: "orange", 300.0: "red"}
    longest = f"max(awbflow:stage_lag_seconds:max{{{NO_EXTRAS}}})"
    return [
        figure("Longest lag", "s", longest, "Of any stage but transcribe and tag.", lag),
        figure("Pools down", "short", pools, "Needed pools in which no replica answers.", _NONE_IS_GOOD),
        figure("Stages paused", "short", paused, "By hand, or because many documents fail.", _NONE_IS_GOOD),
        figure("Open dead letters", "short", letters, "Not yet redriven.", {None: "green", 1: "orange"}),
    ]


def _flow() -> list[Panel]:
    seconds = "awbflow:stage_event_seconds:quantile5m"
    replicas = "sum by (component) (up)"
    pools = "sum by (component) (rate(awbflow_events_total[$__rate_interval]))"
    return [
        _by_stage("Rate", "ops", "awbflow:stage_events:rate5m", "Events finished.", 'result=~"done|quarantined"'),
        _by_stage("Lag", "s", "awbflow:stage_lag_seconds:max", "The wait of the oldest unfinished event."),
        _by_stage(
            "Backlog",
            "short",
            "awbflow:stage_backlog_events:max",
            "Consumer lag, or for relay what is unsent.",
        ),
        _by_stage("Duration, median", "s", seconds, "Of one event.", 'quantile="0.5"'),
        _by_stage("Duration, 99th percentile", "s", seconds, "Of one event.", 'quantile="0.99"'),
        _by_stage("Cache hits", "percentunit", "awbflow:stage_cache_hits:ratio5m", "Stored output that was reused."),
        _by_stage("Busy workers", "short", "awbflow:stage_busy_workers:rate5m", "Near their number, add more."),
        graph("Replicas", "short", {"{{component}}": replicas}, "Those that answer a scrape."),
        graph("Rate by pool", "ops", {"{{component}}": pools}, "With the replay pools, which the others leave out."),
    ]


def _priorities() -> list[Panel]:
    def of(metric: str, priority: Priority) -> dict[str, str]:
        return {"{{stage}}": f'max by (stage) (awbflow_priority_{metric}{{{_STAGE},priority="{priority}"}})'}

    about = {
        Priority.URGENT: "Workers take these first.",
        Priority.NORMAL: "A flood should not show here.",
        Priority.BULK: "Floods and long files, which give way to the others.",
    }
    return [
        graph(f"{title}, {priority}", unit, of(metric, priority), about[priority])
        for title, unit, metric in (("Backlog", "short", "backlog_events"), ("Lag", "s", "lag_seconds"))
        for priority in Priority
    ]


def _failures() -> list[Panel]:
    def counted(counter: str, labels: str = "stage") -> str:
        return f"sum by ({labels}) (increase({counter}{{{LIVE},{_STAGE}}}[$__rate_interval]))"

    events = "awbflow:stage_events:rate5m"
    reasons = {"{{stage}} {{reason}}": f"{counted('awbflow_failures_total', 'stage, reason')} > 0"}
    waits = {"{{component}}": "sum by (component) (increase(awbflow_outage_waits_total[$__rate_interval]))"}
    ticks = {"{{component}}": "sum by (component) (increase(awbflow_tick_failures_total[$__rate_interval]))"}
    return [
        _by_stage("Errors", "percentunit", "awbflow:stage_errors:ratio5m", "Failed attempts. A bad file is no error."),
        _by_stage("Retries", "ops", events, "Events sent back after a failure or a death.", 'result=~"retry|paused"'),
        _by_stage("Dead letters", "ops", events, "Events given up on.", 'result="dead_letter"'),
        graph("Failures by reason", "short", reasons, "With files that are quarantined at once."),
        graph("Waits for a dependency", "short", waits, "Kafka, S3, PostgreSQL or a disk."),
        graph("Failures of periodic work", "short", ticks, "The log's tick_failed lines say where."),
    ]


def _overload() -> list[Panel]:
    return [
        _by_site("Shedding", "short", "awbflow_shedding", "From 1, tagging waits. 2: replays. 3: deep reads. 4: 429."),
        _by_site("Backlog by site", "short", "awbflow_site_backlog_events", "Events that stages have yet to finish."),
        _by_site("Deep reads put off", "short", "awbflow_deferred_reads", "They are finished when there is room."),
    ]


def _edges() -> list[Panel]:
    received = "sum by (site, channel) (rate(awbflow_submissions_total[$__rate_interval]))"
    screened = "sum by (outcome) (rate(awbflow_screenings_total[$__rate_interval]))"
    return [
        graph("Files received", "ops", {"{{site}} {{channel}}": received}, "By ingress and the console."),
        _by_site("Wait in the hot folder", "s", "awbflow_inbox_wait_seconds", "Of the oldest file."),
        _by_site("Age of the list", "s", "awbflow_list_age_seconds", "Since it last changed."),
        graph("Screening for repeats", "ops", {"{{outcome}}": screened}, "Filings, by outcome."),
        _by_site("Wait for a batch", "s", "awbflow_batch_wait_seconds", "Of the oldest page, while any waits."),
        _by_site("Wait for the printer", "s", "awbflow_oldest_uncollected_batch_seconds", "Of the oldest batch."),
    ]


def _keeping() -> list[Panel]:
    def counted(counter: str) -> str:
        return f"sum(increase(awbflow_{counter}_total[$__rate_interval]))"

    removed = {"{{kind}}": "sum by (kind) (increase(awbflow_expired_total[2h])) / 2"}
    repairs = {
        "damaged reads": counted("damaged_objects"),
        "derivatives rebuilt": counted("rebuilt_derivatives"),
        "events sent again": counted("resent_events"),
    }
    erasure = {"oldest": "max(awbflow_oldest_erasure_seconds)"}
    return [
        graph("Removed in an hour", "short", removed, "By retention, pruning and the sweep."),
        graph("Damage and repair", "short", repairs, "A derivative that has expired is rebuilt too."),
        graph("Unfinished erasure", "s", erasure, "Since it was ordered. 0 while there is none."),
    ]


def _optional() -> list[Panel]:
    def by_site_and(label: str, aggregate: str, series: str) -> dict[str, str]:
        return {"{{site}} {{" + label + "}}": f"{aggregate} by (site, {label}) ({series})"}

    fetches = by_site_and("result", "sum", "rate(awbflow_paperless_documents_total[$__rate_interval])")
    failing = by_site_and("direction", "max", "awbflow_paperless_failing")
    waiting, stopped = (by_site_and("stage", "max", f"awbflow_extras_{name}") for name in ("waiting", "failing"))
    taggings = by_site_and("result", "sum", "rate(awbflow_taggings_total[$__rate_interval])")
    tokens = {"{{site}}": "sum by (site) (increase(awbflow_tagging_prompt_tokens_total[1h]))"}
    return [
        graph("Fetches from paperless", "ops", fetches, "Attempts, by result."),
        _by_site("Waiting in paperless", "short", "awbflow_paperless_waiting", "Named, and yet to be fetched."),
        graph("Failing with paperless", "short", failing, "Fetches (in) and updates (out), once it has lasted."),
        graph("Waiting for text or tags", "short", waiting, "It grows outside a site's window, and in overload.", 6),
        graph("Waiting for a server", "short", stopped, "1 while the model or paperless fails.", 6),
        graph("Taggings", "ops", taggings, "Attempts, by result.", 6),
        graph("Prompt tokens in an hour", "short", tokens, "As the model counted them.", 6),
    ]
