"""promtool runs the chart's rules through a healthy time, a fault and a recovery, for every alert."""

import re
import subprocess
from dataclasses import dataclass, field
from itertools import accumulate, cycle, islice

import pytest
import yaml

from devstack.prometheus import program
from ops.monitoring import files
from ops.monitoring.recording import NEEDED_POOLS
from tests.support import metric_catalogue

GONE = None
HOUR = 60


@dataclass
class Case:
    name: str
    fires: str
    """Alerts, as NAME:SEVERITY. No other may fire at the fault's end, and none before it or after the recovery."""
    series: dict
    """Each one's value when healthy and in the fault. A counter's is its rise in a minute. A list is repeated."""
    labels: dict = field(default_factory=dict)
    """That the first alert must carry."""
    minutes: tuple = (20, 40, 20)

    @property
    def alerts(self):
        return [(f"Awbflow{name}", severity) for name, severity in (one.split(":") for one in self.fires.split())]


def up(pool, replica=1):
    return f'up{{component="{pool}",pod="{pool}-{replica}"}}'


def events(result, stage="ocr", component="ocr"):
    return f'awbflow_events_total{{component="{component}",stage="{stage}",result="{result}"}}'


def gauge(alert, metric, healthy, faulty, minutes=(20, 40, 20), **labels):
    """Two replicas report it. It stays just short of the limit while healthy."""
    own = "".join(f',{name}="{value}"' for name, value in labels.items())
    series = {f'awbflow_{metric}{{pod="{pod}"{own}}}': (healthy, faulty) for pod in "ab"}
    return Case(f"{alert or 'nothing'} at {metric} {faulty}", alert, series, labels, minutes)


def burn(slo, name, bad, fires, minutes, total=1000):
    """`bad` is a share of each minute's events. Two replicas count them, and another site stays healthy."""
    site = {} if slo == "intake" else {"site": "yyz"}
    start = f'awbflow_slo_events_total{{slo="{slo}",'
    series = {f'{start}site="lej",result="good"}}': (10**6, 10**6)} if site else {}
    for pod in "ab":
        own = f'{start}site="{site.get("site", "")}",pod="{pod}"'.replace('site="",', "")
        series[f'{own},result="good"}}'] = total / 2, total / 2 * (1 - bad)
        series[f'{own},result="bad"}}'] = 0, total / 2 * bad
    alerts = " ".join(f"{slo.title()}BudgetBurn:{severity}" for severity in fires.split())
    return Case(f"{slo}: {name}", alerts, series, site, minutes)


def burns(slo, budget):
    return (
        burn(slo, "sudden", 90 * budget, "critical", (6 * HOUR, 15, 7 * HOUR)),
        burn(slo, "steady", 9 * budget, "critical warning", (HOUR, 5 * HOUR, 7 * HOUR)),
        burn(slo, "slow", 2 * budget, "warning", (HOUR, 6 * HOUR, 7 * HOUR)),
        burn(slo, "within the budget", 0.9 * budget, "", (20, 7 * HOUR, 20)),
    )


COUNTED_TO = "awbflow_slis_counted_to_timestamp_seconds{}"
HEALTHY = {up(pool): (1, 1) for pool in NEEDED_POOLS} | {COUNTED_TO: (60, 60)}
LAG, BACKLOG = 'awbflow_lag_seconds{stage="ocr"}', 'awbflow_backlog_events{stage="ocr"}'
BY_HAND = 'awbflow_stage_paused_by_hand{stage="ocr"}'
CALLS = 'awbflow_archive_calls_total{{site="yyz",call="metadata",result="{}"}}'.format
TOUCHLESS = 'awbflow_monitor_touchless_ratio{{site="yyz",window="{}"}}'.format
DECIDED = 'awbflow_monitor_decisions{{site="yyz",window="1h",status="matched",pod="{}"}}'.format
LOST = 'awbflow_failures_total{{component="{}",stage="ocr",reason="lost_from_store"}}'.format
OCR, YYZ, FOLDER = {"stage": "ocr"}, {"site": "yyz"}, {"site": "yyz", "target": "folder"}
TAG = {"site": "yyz", "stage": "tag"}
TAGGINGS = 'awbflow_taggings_total{{site="yyz",result="{}"}}'.format
UNTAGGED, TAGGED = 'awbflow_extras_waiting{site="yyz",stage="tag"}', events("done", "tag", "tagging")
FALLEN = {TOUCHLESS("1h"): (0.8, 0.6), TOUCHLESS("24h"): (0.9, 0.9)}

CASES = [
    *burns("decision", 0.01),
    *burns("intake", 0.001),
    *burns("delivery", 0.01),
    burn("review", "nobody reviews", 1, "warning", (HOUR, 2 * HOUR, 7 * HOUR)),
    burn("review", "slow", 0.1, "warning", (HOUR, 6 * HOUR, 7 * HOUR)),
    burn("review", "within the budget", 0.045, "", (20, 7 * HOUR, 20)),
    burn("decision", "two late files at a quiet site", 1, "", (20, 20, 20), total=0.1),
    Case("no targets", "NotScraped:critical", dict.fromkeys(HEALTHY, (1, GONE)) | {COUNTED_TO: (60, GONE)}),
    Case(
        "none for hours",
        "NotScraped:critical",
        dict.fromkeys(HEALTHY, (1, GONE)) | {COUNTED_TO: (60, GONE)},
        {},
        (20, 180, 20),
    ),
    Case("a pool is gone", "PoolDown:critical", {up("ingress"): (1, GONE)}, {"component": "ingress"}),
    Case("a pool is silent", "PoolDown:critical TargetDown:warning", {up("ocr"): (1, 0)}, {"component": "ocr"}),
    Case("one replica is silent", "TargetDown:warning", {up("ocr", 2): (1, 0)}, {"pod": "ocr-2"}),
    Case("a replay pool scales to zero", "", {up("replay-ocr"): (1, GONE)}),
    Case("the count stands still", "SlisNotCounted:warning", {COUNTED_TO: (60, 0)}),
    Case("an outage", "DependencyDown:critical", {'awbflow_outage_waits_total{component="ocr",stage="ocr"}': (0, 6)}),
    gauge("RelayBehind:critical", "lag_seconds", 59, 900, stage="relay"),
    Case("stuck", "StageStuck:critical", {LAG: (1, 900), events("done"): (9, 0), events("put_off"): (0, 9)}, OCR),
    Case("stuck with no workers", "StageStuck:critical", {LAG: (1, 900), events("done"): (9, GONE)}, OCR),
    Case(
        "stuck beside a replay",
        "StageStuck:critical",
        {LAG: (1, 900), events("done", component="replay-ocr"): (9, 9)},
        OCR,
    ),
    Case("one long job", "", {LAG: (1, 900), BACKLOG: (0, 1), events("done"): (9, 9)}),
    Case("behind", "StageBehind:warning", {LAG: (119, 900), BACKLOG: (500, 500), events("done"): (9, 9)}, OCR),
    Case("paused for a while", "", {LAG: (1, 900), BACKLOG: (0, 500), BY_HAND: (0, 1)}, {}, (20, 25, 20)),
    Case("left paused", "StageLeftPaused:warning", {LAG: (1, 900), BACKLOG: (0, 500), BY_HAND: (0, 1)}, OCR),
    gauge("StageFailing:critical", "stage_paused", 0, 1, **OCR),
    Case("retries", "StageErrors:warning", {events("done"): (96, 90), events("retry"): (4, 10)}, OCR),
    Case("bad files", "", {events("done"): (9, 1), events("quarantined"): (0, 9), events("retry"): (0, 0)}),
    Case(
        "one dead letter",
        "DeadLetters:warning",
        {events("done"): (99, 99), events("dead_letter"): (0, 1)},
        OCR,
        (20, 1, 65),
    ),
    Case("ticks", "TickFailing:warning", {'awbflow_tick_failures_total{stage="seal"}': (0, 12)}, {"stage": "seal"}),
    gauge("SubmissionsStuck:warning", "oldest_pending_seconds", 3599, 4000, **YYZ),
    gauge("SubmissionsStuck:warning", "monitor_stuck_submissions", 0, 1, **YYZ),
    gauge("SheddingDeepReads:warning", "shedding", 2, 3, **YYZ),
    gauge("SheddingIntake:critical SheddingDeepReads:warning", "shedding", 2, 4, **YYZ),
    gauge("DeepReadsLeft:warning", "deferred_reads", 0, 7, (20, 125, 20), **YYZ),
    gauge("InboxUnreachable:critical", "inbox_unreachable", 0, 1, **YYZ),
    gauge("InboxWaiting:warning", "inbox_wait_seconds", 899, 1000, **YYZ),
    gauge("MailboxFailing:warning", "mailbox_failing", 0, 1, **YYZ, mailbox="docs"),
    gauge("ListRefused:warning", "list_file_refused", 0, 1, **YYZ),
    gauge("ListStale:warning", "list_age_seconds", 25 * 3600, 27 * 3600, **YYZ),
    Case("the archive fails", "ArchiveFailing:warning", {CALLS("ok"): (9, 1), CALLS("archive_timeout"): (1, 9)}, YYZ),
    Case("the archive is off", "", {CALLS("ok"): (9, 0), CALLS("archive_off"): (0, 9)}),
    gauge("ArchiveTokenExpiring:warning", "archive_token_left_seconds", 30 * 86400, 80_000, **YYZ),
    gauge("ArchiveTokenExpiring:warning", "archive_token_left_seconds", 3600, 0, **YYZ),
    gauge("", "archive_token_left_seconds", 3600, 1000, **YYZ),
    gauge("BatchOverdue:warning", "batch_wait_seconds", 1800, 4000, **YYZ),
    gauge("TargetUnreachable:critical", "target_unreachable", 0, 1, **FOLDER),
    gauge("ActionsStuck:warning", "oldest_action_seconds", 899, 1000, **FOLDER),
    gauge("ActionsUnknown:warning", "unknown_actions", 0, 1, **FOLDER),
    gauge("BatchUncollected:warning", "oldest_uncollected_batch_seconds", 14_000, 15_000, **FOLDER),
    gauge("PaperlessFailing:warning", "paperless_failing", 0, 1, **YYZ, direction="out"),
    gauge("ExtrasFailing:warning", "extras_failing", 0, 1, **TAG),
    gauge("ExtrasFailing:warning", "extras_failing", 0, [1, 0, 0, 0], **TAG),
    Case(
        "the model restarts",
        "",
        {'awbflow_extras_failing{site="yyz",stage="tag"}': (0, [1] * 10 + [0] * 9)},
        {},
        (20, 19, 20),
    ),
    Case("no pool tags", "ExtrasLeft:warning", {UNTAGGED: (0, 9)}, TAG, (20, 26 * HOUR, 20)),
    Case(
        "a window of an hour",
        "",
        {UNTAGGED: (0, 9), TAGGED: (0, [0] * 23 * HOUR + [1] * HOUR)},
        {},
        (20, 26 * HOUR, 20),
    ),
    *(
        Case(f"{stage} lags", "", {LAG.replace("ocr", stage): (1, 900), BACKLOG.replace("ocr", stage): (0, 500)})
        for stage in ("transcribe", "tag")
    ),
    Case(
        "bad replies",
        "ModelRepliesBad:warning",
        {TAGGINGS("tagged"): (2, 1), TAGGINGS("bad_reply"): (0, 8)},
        YYZ,
        (20, 40, 65),
    ),
    Case("only bad replies", "ModelRepliesBad:warning", {TAGGINGS("bad_reply"): (0, 1)}, YYZ, (20, 40, 65)),
    Case("some bad replies", "", {TAGGINGS("tagged"): (9, 9), TAGGINGS("bad_reply"): (0, 4)}),
    Case("one document draws bad replies", "", {TAGGINGS("bad_reply"): (0, [4] + [0] * 39)}),
    Case("one damaged read", "StoreDamaged:warning", {"awbflow_damaged_objects_total{}": (0, 1)}, {}, (20, 1, 65)),
    Case("expired derivatives are rebuilt", "", {"awbflow_rebuilt_derivatives_total{}": (0, 9)}),
    Case("one lost original", "OriginalLost:critical", {LOST("ocr"): (0, 4)}, OCR, (20, 1, 65)),
    Case("one attempt races retention", "", {LOST("ocr"): (0, 1)}, {}, (20, 1, 65)),
    Case("a replay misses an original", "", {LOST("replay-ocr"): (0, 4)}),
    Case("one event is resent", "EventsResent:warning", {"awbflow_resent_events_total{}": (0, 1)}, {}, (20, 1, 125)),
    gauge("ErasureUnfinished:warning", "oldest_erasure_seconds", 3599, 4000),
    Case(
        "an urgent case",
        "UrgentCaseWaiting:warning",
        {'awbflow_oldest_case_seconds{site="yyz",urgency="urgent"}': (1799, 2000)},
        YYZ,
    ),
    Case(
        "an old case",
        "CaseForgotten:warning",
        {'awbflow_oldest_case_seconds{site="yyz",urgency="routine"}': (250_000, 270_000)},
        YYZ,
    ),
    gauge("ReasonDrifting:warning", "monitor_reason_drifting", 0, 1, **YYZ, reason="no_number"),
    Case("touchless falls", "TouchlessFell:warning", FALLEN | {DECIDED("a"): (100, 100)}, YYZ),
    Case("touchless falls among few", "", FALLEN | {DECIDED(pod): (60, 60) for pod in "ab"}),
    Case("the monitor lags", "MonitorBehind:warning", {up("monitor"): (1, 1), "awbflow_monitor_caught_up{}": (1, 0)}),
    Case(
        "the monitor is gone",
        "MonitorBehind:warning",
        {up("monitor"): (1, GONE), "awbflow_monitor_caught_up{}": (1, GONE)},
    ),
]


def samples(selector, healthy, faulty, minutes):
    before, during, after = minutes
    fault = islice(cycle(faulty if isinstance(faulty, list) else [faulty]), during)
    values = [healthy] * (before + 1) + list(fault) + [healthy] * after
    shown = values
    if "_total{" in selector or selector == COUNTED_TO:
        shown = list(accumulate(value or 0 for value in values))
    if selector == COUNTED_TO:  # it catches up
        shown[-after:] = [60 * minute for minute in range(before + during + 1, len(values))]
    words = ["_" if value is GONE else f"{number:f}" for value, number in zip(values, shown, strict=True)]
    return " ".join(words).replace("_", "stale", 1)


def firing(minute, alerts, matchers=""):
    query = f'group by (alertname, severity) (ALERTS{{alertstate="firing"{matchers}}})'
    found = [{"labels": f'{{alertname="{name}",severity="{severity}"}}', "value": 1} for name, severity in alerts]
    return {"expr": query, "eval_time": f"{minute}m", "exp_samples": found}


def promtool(*arguments):
    return subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)


def run(case, folder, rules=files.RULES):
    healthy_until, faulty_until, end = accumulate(case.minutes)
    looks = [firing(healthy_until, []), firing(faulty_until, case.alerts), firing(end, [])]
    if case.alerts and case.labels:
        wanted = {"alertname": case.alerts[0][0], "severity": case.alerts[0][1], "namespace": "n", **case.labels}
        looks.append(firing(faulty_until, case.alerts[:1], "".join(f',{k}="{v}"' for k, v in wanted.items())))
    series = [
        {"series": name.replace("{", '{job="awbflow",namespace="n",'), "values": samples(name, *pair, case.minutes)}
        for name, pair in (HEALTHY | case.series).items()
    ]
    test = {
        "rule_files": [str(rules)],
        "evaluation_interval": "5m" if end > 4 * HOUR else "1m",
        "group_eval_order": [group["name"] for group in yaml.safe_load(rules.read_text())["groups"]],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": looks}],
    }
    (folder / "test.yaml").write_text(yaml.safe_dump(test))
    return promtool("test", "rules", folder / "test.yaml")


def test_promtool_accepts_the_rules():
    done = promtool("check", "rules", "--lint=all", "--lint-fatal", files.RULES)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_it_fires_just_these_alerts_and_they_clear(case, tmp_path):
    done = run(case, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_rule_that_never_fires_or_never_clears_fails_its_case(tmp_path):
    case, text = gauge("ActionsStuck:warning", "oldest_action_seconds", 899, 1000, **FOLDER), files.RULES.read_text()
    for limit in "9000", "90":
        (tmp_path / "rules.yaml").write_text(text.replace("> 900", f"> {limit}"))
        assert "AwbflowActionsStuck" in run(case, tmp_path, tmp_path / "rules.yaml").stderr


def test_no_alert_is_left_out_and_each_has_the_labels_that_its_summary_shows():
    for rule in metric_catalogue.rules("alert"):
        own = [case for case in CASES if case.alerts[:1] == [(rule["alert"], rule["labels"]["severity"])]]
        shown = set(re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"]))
        assert own, rule["alert"]
        assert all(shown <= case.labels.keys() for case in own), rule["alert"]


def test_the_cases_are_made_of_series_that_the_services_export():
    exported = metric_catalogue.exported()
    for selector in {selector for case in CASES for selector in HEALTHY | case.series}:
        name, matchers = metric_catalogue.SELECTOR.fullmatch(selector).groups()
        assert metric_catalogue.labels_in(matchers) <= exported[name] | metric_catalogue.OF_TARGETS, selector
