"""The queries that KEDA is given, answered by Prometheus's own engine."""

import subprocess

import yaml

from devstack.prometheus import program
from ops.checks.charts import NAMESPACE, of_kind, render


def case(pool, series, wanted):
    """Two action-outbox replicas report `series`, and another release reports more."""
    (query,) = (one["metadata"]["query"] for one in pool["spec"]["triggers"] if one["type"] == "prometheus")
    reported = [
        {"series": f'awbflow_{name}{{job="awbflow",namespace="{where}",pod="{pod}",stage="{stage}"}}', "values": str(n)}
        for (name, stage), value in series.items()
        for where, pod, n in ((NAMESPACE, "a", value), (NAMESPACE, "b", value), ("other", "a", value + 1))
    ]
    answer = {"expr": query, "eval_time": "0m", "exp_samples": [{"labels": "{}", "value": wanted}]}
    return {"interval": "1m", "input_series": reported, "promql_expr_test": [answer]}


def test_backlogs_count_once_and_not_while_paused(tmp_path):
    pools = of_kind(render("burst"), "ScaledObject")
    waiting = {
        ("backlog_events", stage): n for stage, n in {"extract": 30, "decide": 7, "ocr": 500, "ocr-deep": 9}.items()
    }
    waiting |= {("stage_paused_by_hand", stage): 0 for _, stage in waiting}
    cases = [
        case(pools["match"], waiting, 37),
        case(pools["ocr"], waiting, 500),
        case(pools["match"], waiting | {("stage_paused_by_hand", "extract"): 1}, 7),
        case(pools["ocr"], waiting | {("stage_paused_by_hand", "ocr"): 1}, 0),
        case(pools["replay-match"], {("replays_running", ""): 0}, 0),
        case(pools["replay-match"], {("replays_running", ""): 3}, 1),
    ]
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"tests": cases}))
    done = subprocess.run(
        [program("promtool"), "test", "rules", tmp_path / "test.yaml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
