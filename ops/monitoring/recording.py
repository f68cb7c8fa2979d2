"""Recording rules. Counters are summed over replicas. Gauges from the database are alike in all, so take their max."""

from collections.abc import Iterable, Iterator

from ops.monitoring.rules import LIVE, Record

HOURS = ("5m", "30m", "1h", "2h", "6h")
DAYS = ("1d", "3d", "30d")
NEEDED_POOLS = ("ingress", "render", "ocr", "match", "dedup", "batch", "action-outbox", "console")
_BY_STAGE = "sum by (namespace, stage)"

STAGES = (
    *(
        Record(
            "awbflow:pool_targets:up",
            f'sum by (namespace) (up{{component="{pool}"}}) or 0 * group by (namespace) (up)',
            {"component": pool},
        )
        for pool in NEEDED_POOLS
    ),
    Record("awbflow:stage_lag_seconds:max", "max by (namespace, stage) (awbflow_lag_seconds)"),
    Record("awbflow:stage_backlog_events:max", "max by (namespace, stage) (awbflow_backlog_events)"),
    Record(
        "awbflow:stage_events:rate5m", f"sum by (namespace, stage, result) (rate(awbflow_events_total{{{LIVE}}}[5m]))"
    ),
    Record(
        "awbflow:stage_errors:ratio5m",
        f"""{_BY_STAGE} (awbflow:stage_events:rate5m{{result=~"retry|paused|dead_letter"}})
        / ({_BY_STAGE} (awbflow:stage_events:rate5m) > 0)""",
    ),
    Record("awbflow:stage_busy_workers:rate5m", f"{_BY_STAGE} (rate(awbflow_event_seconds_sum{{{LIVE}}}[5m]))"),
    *(
        Record(
            "awbflow:stage_event_seconds:quantile5m",
            f"""histogram_quantile({quantile},
            sum by (namespace, stage, le) (rate(awbflow_event_seconds_bucket{{{LIVE}}}[5m]))) >= 0""",
            {"quantile": quantile},
        )
        for quantile in ("0.5", "0.99")
    ),
    Record(
        "awbflow:stage_cache_hits:ratio5m",
        f"""{_BY_STAGE} (rate(awbflow_cache_lookups_total{{{LIVE},result="hit"}}[5m]))
        / ({_BY_STAGE} (rate(awbflow_cache_lookups_total{{{LIVE}}}[5m])) > 0)""",
    ),
)


def slos(windows: Iterable[str]) -> Iterator[Record]:
    for window in windows:
        events, by_site = f"awbflow:slo_events:increase{window}", "sum by (namespace, slo, site)"
        yield Record(events, f"sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total[{window}]))")
        yield Record(
            f"awbflow:slo_bad:ratio{window}", f'{by_site} ({events}{{result="bad"}}) / ({by_site} ({events}) > 0)'
        )
