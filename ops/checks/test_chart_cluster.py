"""The chart on a real API server. No pod runs there, so the check runs the set-up job itself, on real servers."""

import base64
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import yaml
from confluent_kafka.admin import AdminClient

from awbflow.infra.encryption.master_keys import new_key
from devstack.kubernetes import Kubernetes
from devstack.servers import Servers
from devstack.stack import AWBFLOW
from ops.chart.schema import CHART
from ops.checks.charts import EXAMPLES, NAMESPACE, environment, of_kind, pods, render
from tests.support.basics import eventually


@pytest.fixture(scope="module")
def api():
    with Kubernetes.started() as api:
        succeeded(api.kubectl("create", "namespace", NAMESPACE))
        profile = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
        succeeded(api.kubectl("label", "namespace", NAMESPACE, *profile))
        succeeded(api.kubectl("config", "set-context", "--current", "--namespace", NAMESPACE))
        yield api


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def dry_run(api, objects):
    return api.kubectl(
        "apply", "--dry-run=server", "--warnings-as-errors", "-f", "-", stdin=yaml.safe_dump_all(objects)
    )


def get(api, *what):
    return json.loads(succeeded(api.kubectl("get", *what, "--ignore-not-found", "--output=json")) or "null")


@pytest.mark.parametrize(
    ("example", "values"), [*((name, {}) for name in EXAMPLES), ("many-sites", {"autoscaling": {"mode": "hpa"}})]
)
def test_an_example_passes_under_the_restricted_profile(api, example, values):
    objects = render(example, values)
    assert succeeded(dry_run(api, objects)).count("(server dry run)") == len(objects)


@pytest.mark.parametrize(
    ("kind", "field"), [("Deployment", "template"), ("ScaledObject", "maxReplicaCount"), ("ServiceMonitor", "selector")]
)
def test_a_misspelt_field_fails(api, kind, field):
    one, *_ = of_kind(render("burst"), kind).values()
    one["spec"][f"{field}s"] = one["spec"][field]
    done = dry_run(api, [one])
    assert done.returncode != 0
    assert f'unknown field "spec.{field}s"' in done.stderr


def test_a_privileged_pod_fails(api):
    objects = render("one-site")
    pods(objects)["ocr"]["containers"][0]["securityContext"] |= {"privileged": True, "allowPrivilegeEscalation": True}
    done = dry_run(api, [of_kind(objects, "Deployment")["ocr"]])
    assert done.returncode != 0
    assert 'violate PodSecurity "restricted:latest": privileged' in done.stderr


class Release:
    def __init__(self, api, root, servers):
        self.api, self.root, self.kafka = api, root, servers.kafka
        settings = servers.environment("chart")
        secrets = {
            "awbflow-database": {"url": settings["AWBFLOW_DATABASE_URL"]},
            "awbflow-kafka": {"username": self.kafka.username, "password": self.kafka.password},
            "awbflow-s3": {"access-key": servers.s3.access_key, "secret-key": servers.s3.secret_key},
            **{f"awbflow-{name}": {"key": new_key()} for name in ("master-key-1", "master-key-2", "attestation-key")},
            "awbflow-oidc": {"client-secret": "unused"},
            "kafka-ca": {"ca.crt": self.kafka.ca_file.read_text()},
        }
        for name, data in secrets.items():
            secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}
            succeeded(api.kubectl("create", "-f", "-", stdin=json.dumps(secret)))
        values = {
            "database": {"tls": {"mode": "disable", "caSecret": ""}},
            "kafka": {
                "bootstrap": self.kafka.secure_bootstrap,
                "sasl": {"mechanism": self.kafka.sasl_mechanism},
                "topicDefaults": {"partitions": 2, "replication": 1, "minIsr": 1},
                "topics": {"rendered": {"partitions": 5}, "ocr-deep": {"partitions": 3}},
            },
            "s3": {"endpoint": servers.s3.endpoint, "tls": {"caSecret": ""}},
            "monitoring": {"traces": {"endpoint": ""}},
        }
        (root / "values.json").write_text(json.dumps(values))

    def change(self, verb, *options):
        """Helm's answer, once the hook has been run for it."""
        before = get(self.api, "job", "awbflow-setup")
        values = "-f", EXAMPLES["many-sites"], "-f", self.root / "values.json"
        with ThreadPoolExecutor() as pool:
            helm = pool.submit(self.api.helm, verb, "awbflow", CHART, *values, "--timeout=2m", *options)

            def new_job():
                assert not helm.done(), helm.result().stderr
                job = get(self.api, "job", "awbflow-setup")
                return job if job and (not before or job["metadata"]["uid"] != before["metadata"]["uid"]) else None

            self._run(eventually(new_job, 120))
            return helm.result()

    def _run(self, job):
        template = job["spec"]["template"]
        self.admit(template)
        assert get(self.api, "networkpolicy", "awbflow-setup")
        done = self._in(template, *template["spec"]["containers"][0]["args"])
        self.job_log = done.stdout + done.stderr
        print(self.job_log)
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        endings = ("FailureTarget", "Failed") if done.returncode else ("SuccessCriteriaMet", "Complete")
        status = {"startTime": now, "conditions": [{"type": ending, "status": "True"} for ending in endings]}
        status |= {"failed": 1} if done.returncode else {"succeeded": 1, "completionTime": now}
        patch = "--subresource=status", "--type=merge", "--patch", json.dumps({"status": status})
        succeeded(self.api.kubectl("patch", "job", "awbflow-setup", *patch))

    def awbflow(self, *arguments):
        """As in a console pod of the present revision."""
        return self._in(get(self.api, "deployment", "awbflow-console")["spec"]["template"], *arguments)

    def _in(self, template, *arguments):
        variables = environment(template["spec"], self._secret, self.root) | {"PATH": os.defpath}
        return subprocess.run([AWBFLOW, *arguments], env=variables, capture_output=True, text=True)

    def admit(self, template):
        """A pod is refused if its service account or priority class is missing, or it breaks the profile."""
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": template["spec"]}
        succeeded(dry_run(self.api, [pod]))

    def _secret(self, name, key):
        return base64.b64decode(get(self.api, "secret", name)["data"][key]).decode()

    def state(self):
        """OCR's tag and most replicas, and the partitions that it reads."""
        image = get(self.api, "deployment", "awbflow-ocr")["spec"]["template"]["spec"]["containers"][0]["image"]
        topics = AdminClient({"bootstrap.servers": self.kafka.bootstrap}).list_topics(timeout=30).topics
        most = get(self.api, "scaledobject", "awbflow-ocr")["spec"]["maxReplicaCount"]
        return image.rpartition(":")[2], most, len(topics["awbflow.rendered"].partitions)


def rotate_as_the_docs_say(release, folder):
    """A step that would leave the store shut fails its job, and so changes no pod."""
    (paper := folder / "paper.pdf").write_bytes(b"any original makes its site's key")
    succeeded(release.awbflow("sites", "create", "yyz", "--folder", folder))
    succeeded(release.awbflow("submit", paper, "--site", "yyz"))
    new = "--set=encryption.key.existingSecret=awbflow-master-key-2"
    off = "--set=encryption.enabled=false,encryption.key.existingSecret="
    for mistake, said in {new: "wrapped by another master key", off: "The store is encrypted"}.items():
        assert "pre-upgrade hooks failed" in release.change("upgrade", mistake).stderr
        assert said in release.job_log
    before = succeeded(release.awbflow("encryption", "status"))

    notes = release.change("upgrade", new, "--set=encryption.previousKey.existingSecret=awbflow-master-key-1")
    assert "A rotation is under way" in succeeded(notes)
    assert "Keys rewrapped: 1." in succeeded(release.awbflow("encryption", "rotate"))
    assert "A rotation" not in succeeded(release.change("upgrade", new))
    assert succeeded(release.awbflow("encryption", "status")) != before


@pytest.mark.timeout(900)
def test_it_installs_upgrades_rolls_back_rotates_its_key_and_uninstalls(api, tmp_path):
    with Servers.start() as servers:
        release = Release(api, tmp_path, servers)
        assert "awbflow sites create yyz --inbox /shares/yyz/inbox" in succeeded(release.change("install"))
        assert release.state() == ("0.1.0", 5, 5)
        for deployment in get(api, "deployments")["items"]:
            release.admit(deployment["spec"]["template"])

        succeeded(release.change("upgrade", "--set=image.tag=next", "--set=kafka.topics.rendered.partitions=8"))
        assert release.state() == ("next", 8, 8)

        failed = release.change("upgrade", "--set=image.tag=broken", "--set=s3.secretKeyKey=access-key")
        assert "pre-upgrade hooks failed" in failed.stderr
        assert release.state() == ("next", 8, 8)

        succeeded(api.helm("rollback", "awbflow", "1"))
        assert release.state() == ("0.1.0", 5, 8)

        succeeded(release.change("upgrade", "--set=autoscaling.mode=none"))
        assert get(api, "deployment", "awbflow-ocr")["spec"]["replicas"] == 4

        rotate_as_the_docs_say(release, tmp_path)

    succeeded(api.helm("uninstall", "awbflow"))
    kinds = "deployments,services,serviceaccounts,networkpolicies,configmaps,scaledobjects,priorityclasses"
    assert succeeded(api.kubectl("get", kinds, "--selector=app.kubernetes.io/name=awbflow", "--output=name")) == ""
