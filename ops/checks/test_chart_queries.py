"""The query that KEDA is given, answered by Prometheus's own engine."""

import subprocess

import yaml

from devstack.prometheus import program
from ops.checks.charts import NAMESPACE, of_kind, render


def case(pool, running):
    """Two match replicas report it, and another release reports more."""
    (query,) = (one["metadata"]["query"] for one in pool["spec"]["triggers"] if one["type"] == "prometheus")
    reported = [
        {"series": f'awbflow_replays_running{{job="awbflow",namespace="{where}",pod="{pod}"}}', "values": str(n)}
        for where, pod, n in ((NAMESPACE, "a", running), (NAMESPACE, "b", running), ("other", "a", running + 1))
    ]
    answer = {"expr": query, "eval_time": "0m", "exp_samples": [{"labels": "{}", "value": running}]}
    return {"interval": "1m", "input_series": reported, "promql_expr_test": [answer]}


def test_running_replays_count_once(tmp_path):
    pool = of_kind(render("burst"), "ScaledObject")["replay-match"]
    cases = [case(pool, running) for running in (0, 3)]
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"tests": cases}))
    done = subprocess.run(
        [program("promtool"), "test", "rules", tmp_path / "test.yaml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
