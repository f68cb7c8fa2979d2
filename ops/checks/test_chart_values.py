"""What values turn into, read by the product's own settings and command line."""

import os
import re
from itertools import cycle
from math import ceil

import pytest
import typer
import yaml

from awbflow.enrichment.jobs import MOST_ON_THE_BUS
from awbflow.infra.encryption.master_keys import new_key
from awbflow.infra.settings import PREFIX, ClusterSettings, Settings, load
from awbflow_admin import wiring
from awbflow_cli.main import app
from awbflow_monitor.settings import MonitorSettings
from devstack.install import put_tesseract_on_path
from ops.chart.schema import CHART
from ops.checks.charts import EVERY_POOL, EXAMPLES, environment, of_kind, plain_env, pods, render, template


def any_secret(name, key):
    return "postgresql://awbflow@127.0.0.1/awbflow" if key == "url" else f"{name} {key}"


def mounted(pod, under):
    return {one["mountPath"] for one in pod["containers"][0]["volumeMounts"] if one["mountPath"].startswith(under)}


def triggers(scaled, kind):
    return [one["metadata"] for one in scaled["spec"]["triggers"] if one["type"] == kind]


@pytest.fixture
def settings_of(monkeypatch, tmp_path):
    def settings_of(name, pod):
        variables = environment(pod, any_secret, tmp_path)
        kind = MonitorSettings if name == "monitor" else ClusterSettings
        ours = {name.removeprefix(PREFIX).lower() for name in variables if name.startswith(PREFIX)}
        assert ours <= set(MonitorSettings.model_fields)
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", variables)
            return load(kind)

    return settings_of


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_product_takes_every_pods_settings_and_arguments(example, settings_of):
    commands = typer.main.get_command(app).commands
    for name, pod in pods(render(example)).items():
        (container,) = pod["containers"]
        command, *arguments = container["args"]
        given = commands[command].make_context(command, arguments).params
        settings = settings_of(name, pod)
        if command == "service":
            assert container["image"] == f"registry.example.org/awbflow/{given['name']}:0.1.0"
            assert container["ports"][0]["containerPort"] == settings.port


def test_values_reach_the_settings(settings_of):
    values = {"settings": {"MAX_PAGE_PIXELS": 30_000_000, "RETRY_SECONDS": 0.5, "OIDC_SCOPES": 'a: "b" #c'}}
    found = settings_of("console", pods(render("many-sites", values))["console"])
    assert (found.max_page_pixels, found.retry_seconds, found.oidc_scopes) == (30_000_000, 0.5, 'a: "b" #c')
    assert found.topic("rendered").model_dump() == {
        "partitions": 48,
        "replication": 3,
        "min_isr": 2,
        "retention_hours": 168,
    }
    assert (found.kafka_security_protocol, found.kafka_ca_file.read_text()) == ("SASL_SSL", "kafka-ca ca.crt")
    assert (found.origin, found.local_accounts) == ("https://awbflow.example.org", False)


def test_every_pod_is_told_the_release_key(settings_of):
    key = new_key()  # as long as a public key
    for name, pod in pods(render("one-site", {"settings": {"RELEASE_KEY": key}})).items():
        assert settings_of(name, pod).release_key == key


def test_keda_watches_the_groups_and_topics_that_each_pool_reads():
    put_tesseract_on_path()
    objects, commands = (
        render("many-sites", {"pools": {"action-outbox": {"maxReplicas": 3}}}),
        typer.main.get_command(app).commands,
    )
    scaled = of_kind(objects, "ScaledObject")
    assert set(pods(objects)) - set(scaled) == {"ingress", "console", "monitor", "setup"}
    for name, one in scaled.items():
        given = commands["service"].make_context("service", pods(objects)[name]["containers"][0]["args"][1:]).params
        lane, service = str(given["lane"]), wiring.Service(given["name"])
        stages = list((wiring.replay_stages if lane == "replay" else wiring.stages)(service, Settings(), 1))
        read = {
            (f"awbflow.{lane}.{stage.name}", f"awbflow.{'replay.' * (lane == 'replay')}{topic}")
            for stage in stages
            for topic in stage.topics(lane)
            if stage.name in (given["stage"] or [stage.name])
        }
        for stage in stages:
            stage.close()
        assert {(each["consumerGroup"], each["topic"]) for each in triggers(one, "kafka")} == read


@pytest.mark.parametrize(("topics", "most"), [({}, 48), ({"rendered.bulk": {"partitions": 80}}, 80)])
def test_the_partitions_of_its_largest_topic_bound_a_pool(topics, most):
    objects = render(
        "burst",
        {"kafka": {"topics": {"rendered": {"partitions": 48}} | topics}, "pools": {"ocr": {"maxReplicas": 100}}},
    )
    assert of_kind(objects, "ScaledObject")["ocr"]["spec"]["maxReplicaCount"] == most / 4


def replicas_asked(scaled, topics):
    """As KEDA 2.19 works it out, from each topic's committed offset and end. The formula is Python too."""
    lags = {}
    for one in scaled["spec"]["triggers"]:
        assert (one["type"], one["metadata"]["offsetResetPolicy"]) == ("kafka", "earliest")
        assert "excludePersistentLag" not in one["metadata"]  # it hides the lag of a slow stage
        committed, end = topics.get(one["metadata"]["topic"].removeprefix("awbflow."), (0, 0))
        is_left_out = committed is None and one["metadata"]["scaleToZeroOnInvalidOffset"] == "true"
        lags[one["name"]] = 0 if is_left_out else end - (committed or 0)
    modifiers = scaled["spec"]["advanced"]["scalingModifiers"]
    return ceil(eval(modifiers["formula"], lags) / int(modifiers["target"]))


def test_keda_adds_up_a_pools_lag_and_a_missing_offset_only_wakes_it():
    scaled = of_kind(render("many-sites"), "ScaledObject")
    for pool, topics, wanted in [
        ("ocr", {"rendered": (5, 13), "rendered.urgent": (0, 4), "rendered.bulk": (100, 112)}, 6),
        ("match", {"ocr-done": (0, 50), "candidates.bulk": (0, 100)}, 3),
        ("ocr", {"rendered.urgent": (None, 9000)}, 0),
        ("replay-ocr", {"replay.rendered": (None, 0), "replay.ocr-deep": (9000, 9000)}, 0),
        ("replay-ocr", {"replay.rendered": (None, 9000)}, 1),
        ("replay-ocr", {"replay.rendered": (9000, 9012), "replay.ocr-deep": (None, 9000)}, 3),
    ]:
        assert replicas_asked(scaled[pool], topics) == wanted
    every = of_kind(render("burst"), "ScaledObject")
    assert {name for name, one in every.items() if triggers(one, "prometheus")} == {"replay-match"}


def test_settings_that_are_no_longer_used_are_no_obstacle():
    assert template("one-site", {"settings": {"QUEUE_DEPTH": 64, "SENT_EVENT_HOURS": 12}}).returncode == 0


@pytest.mark.parametrize(
    ("scaling", "least"),
    [({}, (0, 0)), ({"prometheus": {"url": ""}}, (0, 1)), ({"mode": "hpa"}, (1, 1)), ({"mode": "none"}, (1, 1))],
)
def test_replay_stands_at_zero_only_if_something_will_wake_it(scaling, least):
    objects = render("burst", {"autoscaling": scaling})
    specs = of_kind(objects, "Deployment") | of_kind(objects, "ScaledObject", "HorizontalPodAutoscaler")
    for name, wanted in zip(("replay-ocr", "replay-match"), least, strict=True):
        assert [value for key, value in specs[name]["spec"].items() if key.startswith(("minRep", "replicas"))] == [
            wanted
        ]
    priority = of_kind(objects, "PriorityClass")[None]
    assert priority["value"] < 0
    low = {name for name, pod in pods(objects).items() if pod.get("priorityClassName") == priority["metadata"]["name"]}
    assert low == {"replay-render", "replay-ocr", "replay-match"}


@pytest.mark.parametrize("mode", ["none", "hpa", "keda"])
def test_each_pool_is_sized_by_one_thing(mode):
    objects = render("many-sites", {"autoscaling": {"mode": mode}})
    scalers = [one for one in objects if "scaleTargetRef" in one.get("spec", ())]
    fixed = [one["metadata"]["name"] for one in objects if "replicas" in one.get("spec", ())]
    sized = fixed + [one["spec"]["scaleTargetRef"]["name"] for one in scalers]
    assert sorted(sized) == sorted(one["metadata"]["name"] for one in of_kind(objects, "Deployment").values())
    assert any(one["kind"] == "ScaledObject" for one in scalers) == (mode == "keda")


def test_grace_periods_follow_the_settings():
    def grace(values):
        return {
            name: pod.get("terminationGracePeriodSeconds") for name, pod in pods(render("one-site", values)).items()
        }

    usual, longer = (
        grace({}),
        grace({"settings": {"DEEP_TURN_SECONDS": 345}, "pools": {"ocr": {"terminationGracePeriodSeconds": 7}}}),
    )
    assert usual["ocr-deep"] > Settings().deep_turn_seconds + Settings().sandbox_seconds
    assert longer == usual | {"ocr-deep": usual["ocr-deep"] + 300, "ocr": 7}


def test_the_docs_give_the_grace_periods_that_the_chart_sets():
    told = {}
    page = (CHART.parents[1] / "docs/kubernetes.md").read_text()
    for names, seconds in re.findall(r"^\| (`.+`) \| [^|]+ \| ([0-9, ]+) \|", page, re.MULTILINE):
        told |= zip(re.findall("`(.+?)`", names), cycle(map(int, seconds.split(","))))
    every = pods(render("many-sites"))
    assert told == {name: pod["terminationGracePeriodSeconds"] for name, pod in every.items() if name != "setup"}


def test_the_ingress_objects_leave_out_metrics_and_probes():
    def leads_to(path):
        return {
            name
            for name, door in doors.items()
            for one in door["spec"]["rules"][0]["http"]["paths"]
            if path == one["path"] or (one["pathType"] != "Exact" and path.startswith(one["path"]))
        }

    doors = of_kind(render("one-site"), "Ingress")
    assert [leads_to(path) for path in ("/metrics", "/healthz", "/readyz")] == [set()] * 3
    assert (leads_to("/v1/submissions"), leads_to("/console/sites")) == ({"ingress"}, {"console"})


def test_the_connection_budget_covers_every_pod_at_once():
    objects = render("many-sites")
    most = {name: one["spec"].get("replicas", 1) for name, one in of_kind(objects, "Deployment", "Job").items()}
    for name, one in of_kind(objects, "ScaledObject", "HorizontalPodAutoscaler").items():
        most[name] = one["spec"].get("maxReplicaCount") or one["spec"]["maxReplicas"]
    most = {name: count if name == "setup" else ceil(1.25 * count) for name, count in most.items() if name != "monitor"}
    most["console"] += 1  # a command
    total = sum(
        count * int(plain_env(pods(objects)[name])["AWBFLOW_DATABASE_CONNECTIONS"]) for name, count in most.items()
    )

    assert template("many-sites", {"database": {"connectionBudget": total}}).returncode == 0
    assert f"can open {total} database" in template("many-sites", {"database": {"connectionBudget": total - 1}}).stderr
    assert "can open" in template("burst", {"database": {"pooler": False}}).stderr


def test_a_pool_gets_only_the_shares_and_secrets_that_it_needs():
    every = pods(render("many-sites"))
    assert {name: found for name, pod in every.items() if (found := mounted(pod, "/shares"))} == {
        "ingress": {"/shares/yyz/inbox", "/shares/yyz/list", "/shares/lej/inbox"},
        "action-outbox": {f"/shares/{site}/folder" for site in ("yyz", "lej", "bog")},
    }
    assert {name for name, pod in every.items() if "/secrets/archives" in mounted(pod, "/")} == {"match", "dedup"}
    assert {name for name, pod in every.items() if "awbflow-oidc" in str(pod)} == {"console"}
    assert {name for name, pod in every.items() if "awbflow-database" not in str(pod)} == {"monitor"}
    assert len({pod["serviceAccountName"] for pod in every.values()}) == len(every)
    for pod in every.values():
        assert pod["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
        assert all("sizeLimit" in volume["emptyDir"] for volume in pod["volumes"] if "emptyDir" in volume)
        claims = [one["persistentVolumeClaim"]["claimName"] for one in pod["volumes"] if "persistentVolumeClaim" in one]
        assert len(claims) == len(set(claims))


def test_network_policies_open_the_ports_of_the_addresses():
    def ports(policy):
        return {port["port"] for rule in policy["spec"]["egress"] for port in rule["ports"]}

    objects = render("one-site", {"kafka": {"bootstrap": "a:19092,[::1]:29092,c"}, "s3": {"endpoint": "http://s3/x:1"}})
    policies = of_kind(objects, "NetworkPolicy")
    assert set(policies) == set(pods(objects))
    assert ports(policies["ocr"]) == {53, 5432, 6432, 19092, 29092, 9092, 80}
    assert ports(policies["ocr"]) - ports(policies["monitor"]) == {5432, 6432}
    policies = of_kind(render("many-sites"), "NetworkPolicy")
    assert {name for name, one in policies.items() if "traefik" in str(one)} == {"ingress", "console"}
    assert {name for name, one in policies.items() if 993 in ports(one)} == {"ingress"}


def test_only_the_pools_that_call_paperless_or_the_model_may_reach_them():
    def reaching(namespace, values=None):
        return {
            name: [port["port"] for port in rule["ports"]]
            for name, policy in of_kind(render("many-sites", values), "NetworkPolicy").items()
            for rule in policy["spec"]["egress"]
            if f"'{namespace}'" in str(rule.get("to"))
        }

    assert reaching("paperless") == {"ingress": [8000], "action-outbox": [8000], "tagging": [8000]}
    assert reaching("ollama") == {"tagging": [11434]}
    usual = of_kind(render("one-site"), "NetworkPolicy")
    assert usual["ingress"]["spec"]["egress"] == usual["ocr"]["spec"]["egress"]


def test_transcribe_and_tagging_are_off_until_asked_for_and_a_full_queue_asks_for_every_replica():
    assert set(pods(render("burst", EVERY_POOL))) - set(pods(render("burst"))) == {"transcribe", "tagging"}
    objects = render("many-sites", {"pools": {"transcribe": {"maxReplicas": 12, "minReplicas": 0}}})
    for name in "transcribe", "tagging":
        scaled = of_kind(objects, "ScaledObject")[name]
        full = {"tag" if name == "tagging" else name: (0, MOST_ON_THE_BUS)}
        assert replicas_asked(scaled, full) >= scaled["spec"]["maxReplicaCount"]
        assert scaled["spec"]["minReplicaCount"] == 1  # it fills its own queue, so nothing would wake it


def test_a_pools_own_values_win_even_when_empty():
    defaults = {"tolerations": [{"operator": "Exists"}], "extraEnv": [{"name": "AWBFLOW_HOST", "value": "::"}]}
    every = pods(
        render(
            "one-site", {"poolDefaults": defaults, "pools": {"ocr": {"tolerations": []}, "monitor": {"enabled": False}}}
        )
    )
    assert {name for name, pod in every.items() if "tolerations" not in pod} == {"ocr"}
    assert "monitor" not in every
    assert [one["value"] for one in every["ocr"]["containers"][0]["env"] if one["name"] == "AWBFLOW_HOST"] == ["::"]


def test_rules_and_dashboards_arrive_unchanged():
    objects = render("many-sites")
    assert of_kind(objects, "PrometheusRule")[None]["spec"] == yaml.safe_load((CHART / "files/rules.yaml").read_text())
    shipped = {name: text for one in of_kind(objects, "ConfigMap").values() for name, text in one["data"].items()}
    assert (
        shipped == {f"awbflow-{path.name}": path.read_text() for path in (CHART / "files/dashboards").iterdir()} != {}
    )


def test_the_longest_release_name_leaves_room_for_kedas_autoscaler():
    scaled = of_kind(render("burst", release="r" * 53), "ScaledObject")
    assert max(len(f"keda-hpa-{one['metadata']['name']}") for one in scaled.values()) <= 63


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"pools": {"ocr": {"maxReplica": 3}}}, "maxReplica"),
        ({"pools": {"orc": {}}}, "orc"),
        ({"pools": {"match": {"workers": 2}}}, "workers"),
        ({"pools": {"ocr": {"minReplicas": 40}}}, "above maxReplicas"),
        ({"poolDefaults": {"runAsUser": 0}}, "runAsUser"),
        ({"settings": {"MAX_PAGE": 5}}, "MAX_PAGE"),
        ({"settings": {"SANDBOX_MEMORY_MB": 5}}, "SANDBOX_MEMORY_MB"),
        ({"settings": {"S3_SECRET_KEY": "in the open"}}, "S3_SECRET_KEY"),
        ({"settings": {"MASTER_KEY": "env:KEY"}}, "MASTER_KEY"),
        ({"kafka": {"topics": {"renderd": {"partitions": 3}}}}, "renderd"),
        ({"kafka": {"topics": {"matched": {"replication": 1}}}}, "minIsr is above replication in matched"),
        ({"kafka": {"topics": {"matched.bulk": {"replication": 1}}}}, "above replication in matched.bulk"),
        ({"kafka": {"topics": {"batched.bulk": {"partitions": 3}}}}, "batched.bulk"),
        ({"kafka": {"tls": {"enabled": False}}}, "kafka.tls.enabled"),
        ({"kafka": {"bootstrap": ""}}, "kafka.bootstrap is required"),
        ({"database": {"tls": {"mode": "prefer"}}}, "verify-full"),
        ({"shares": {"yyz": {"inbox": {"claimName": ""}}}}, "claimName"),
        ({"pools": {"transcribe": {"enabled": False}}}, "needs pools.transcribe"),
        ({"networkPolicy": {"paperless": {"ports": []}}}, "networkPolicy.paperless names peers but no ports"),
        ({"networkPolicy": {"scrapers": []}}, "shut Prometheus out"),
    ],
)
def test_wrong_values_are_refused_by_name(values, complaint):
    done = template("many-sites", values)
    assert done.returncode != 0
    assert complaint in done.stderr
