"""Which pods get which keys, and that only a plain choice turns encryption off."""

import pytest

from ops.checks.charts import EXAMPLES, environment, of_kind, plain_env, pods, render, template

ARN = "arn:aws:kms:eu-west-1:111122223333:key/0a1b"
NO_KEY = {"key": {"existingSecret": ""}}
ROLE = "eks.amazonaws.com/role-arn"


def having(objects, text, *kinds):
    return {name for name, one in of_kind(objects, *kinds or ("Deployment", "Job")).items() if text in str(one)}


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_pod_but_the_monitors_has_the_master_key_and_the_chart_makes_none(example):
    objects = render(example)
    assert set(pods(objects)) - having(objects, "AWBFLOW_MASTER_KEY") == {"monitor"}
    assert "Secret" not in {one["kind"] for one in objects}


def test_keys_from_secrets_are_files_in_the_pods_that_use_them(tmp_path):
    objects = render("many-sites", {"encryption": {"previousKey": {"existingSecret": "old", "secretKey": "2025"}}})
    variables = environment(pods(objects)["console"], lambda name, key: f"{name} {key}", tmp_path)
    files = (variables[f"AWBFLOW_{name}_KEY"] for name in ("MASTER", "PREVIOUS_MASTER", "ATTESTATION"))
    assert [(tmp_path / one.removeprefix("file:")).read_text() for one in files] == [
        "awbflow-master-key-1 key",
        "old 2025",
        "awbflow-attestation-key key",
    ]
    for secret in "'awbflow-master-key-1'", "'old'":
        assert set(pods(objects)) - having(objects, secret) == {"monitor"}
    assert having(objects, "awbflow-attestation-key") == {"console", "action-outbox"}


@pytest.mark.parametrize("which", ["key", "previousKey"])
def test_the_way_to_kms_is_open_to_all_but_the_monitor(which):
    kms = {
        "endpoint": "https://kms.internal:8443",
        "existingSecret": "aws",
        "serviceAccountAnnotations": {ROLE: "r/kms"},
    }
    values = {
        "encryption": {which: {"existingSecret": "", "kmsArn": ARN}, "kms": kms},
        "poolDefaults": {"serviceAccountAnnotations": {ROLE: "r/usual"}},
        "pools": {"ocr": {"serviceAccountAnnotations": {ROLE: "r/own"}}},
    }
    objects = render("one-site", values)
    readers = set(pods(objects)) - {"monitor"}
    for text in f"aws-kms:{ARN}", "AWS_SECRET_ACCESS_KEY", "kms.internal":
        assert having(objects, text) == readers
    assert having(objects, "8443", "NetworkPolicy") == readers
    roles = {name: one["metadata"]["annotations"][ROLE] for name, one in of_kind(objects, "ServiceAccount").items()}
    assert roles == dict.fromkeys(readers, "r/kms") | {"ocr": "r/own", "monitor": "r/usual"}

    del values["encryption"][which]
    assert "kms" not in str(render("one-site", values)).lower()


def test_awss_own_kms_is_reached_on_443():
    def reaching(key):
        return having(render("one-site", {"encryption": {"key": key}}), "'port': 443", "NetworkPolicy")

    assert reaching({}) == set()
    assert reaching({"existingSecret": "", "kmsArn": ARN}) == set(pods(render("one-site"))) - {"monitor"}


def test_it_can_be_turned_off():
    every = pods(render("many-sites", {"encryption": NO_KEY | {"enabled": False}}))
    assert "master" not in str(every).lower()
    assert plain_env(every["console"])["AWBFLOW_ATTESTATION_KEY"] == "file:/keys/attestation-key"


@pytest.mark.parametrize(
    ("encryption", "complaint"),
    [
        (NO_KEY, "encryption.key needs existingSecret or kmsArn"),
        (NO_KEY | {"previousKey": {"existingSecret": "old"}}, "encryption.key needs"),
        (NO_KEY | {"enabled": None}, "enabled"),
        (NO_KEY | {"enabled": "false"}, "enabled"),
        (None, "encryption"),
        ({"enabled": False}, "encryption.key is given, but"),
        ({"key": {"kmsArn": ARN}}, "encryption.key has both"),
        ({"key": {"existingSecret": "", "kmsArn": "alias/awbflow"}}, "kmsArn"),
        ({"key": {"value": "the key itself"}}, "value"),
        ({"previousKey": {"existingSecret": "awbflow-master-key-1"}}, "the same as encryption.key"),
    ],
)
def test_anything_else_without_one_key_is_refused(encryption, complaint):
    done = template("one-site", {"encryption": encryption})
    assert done.returncode != 0
    assert complaint in done.stderr
