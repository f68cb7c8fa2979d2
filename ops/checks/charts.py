"""What the chart renders, and what a container would find."""

import json
import subprocess
from pathlib import Path

import yaml

from devstack.kubernetes import helm
from ops.chart.schema import CHART

EXAMPLES = {path.name.removesuffix("-values.yaml"): path for path in sorted((CHART / "ci").iterdir())}
NAMESPACE = "freight"
EVERY_POOL = {"pools": {"transcribe": {"enabled": True}, "tagging": {"enabled": True}}}


def template(example, values=None, release="awbflow"):
    command = [helm(), "template", release, CHART, "--namespace", NAMESPACE, "-f", EXAMPLES[example], "-f", "-"]
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True)


def render(example, values=None, release="awbflow"):
    done = template(example, values, release)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.load_all(done.stdout, yaml.CSafeLoader)))


def of_kind(objects, *kinds):
    """By component."""
    return {
        one["metadata"]["labels"].get("app.kubernetes.io/component"): one for one in objects if one["kind"] in kinds
    }


def pods(objects):
    return {name: one["spec"]["template"]["spec"] for name, one in of_kind(objects, "Deployment", "Job").items()}


def plain_env(pod):
    return {one["name"]: one["value"] for one in pod["containers"][0]["env"] if "value" in one}


def environment(pod, secret, root):
    """As the kubelet would make it from `secret(name, key)`, but with the certificates and keys under `root`."""
    (container,) = pod["containers"]
    variables = plain_env(pod)
    for one in container["env"]:
        if "valueFrom" in one:
            variables[one["name"]] = secret(**one["valueFrom"]["secretKeyRef"])
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    for volume in pod["volumes"]:
        for source in volume.get("projected", {}).get("sources", ()):
            for item in source["secret"]["items"]:
                file = root / item["path"]
                file.write_text(secret(source["secret"]["name"], item["key"]))
                inside = str(Path(mounts[volume["name"]], item["path"]))
                outside = {inside: str(file), f"file:{inside}": f"file:{file}"}
                assert outside.keys() & variables.values()
                variables = {name: outside.get(value, value) for name, value in variables.items()}
    return variables
