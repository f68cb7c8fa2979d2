"""The installed command, on a copy of the installation."""

import json

import pytest

from awbflow.infra.release.artifacts import OWN_MODELS, PPOCR_MODELS, TESSERACT_DATA

SPOTTER, RECOGNISER = OWN_MODELS[2], PPOCR_MODELS[1]


def test_a_decision_pins_the_signed_manifest(copy, tmp_path):
    shown = json.loads(copy("manifest", "show", "--json", env=copy.signed).stdout)
    assert {*OWN_MODELS, *PPOCR_MODELS, TESSERACT_DATA, "awbflow_schemas/matched.avsc"} < shown["artifacts"].keys()
    copy("run", *copy.work, "--out", tmp_path, env=copy.signed)
    explained = copy("explain", "a.pdf", "--out", tmp_path).stdout
    assert f"It pins manifest {shown['id']}, which the release key had signed." in explained


@pytest.mark.parametrize(("command", "model"), [("identify", RECOGNISER), ("run", SPOTTER), ("serve", OWN_MODELS[0])])
def test_one_flipped_byte_in_a_model_is_fatal_even_unsigned(copy, tmp_path, command, model):
    out = "--out", tmp_path / "station"
    arguments = {"identify": copy.work, "run": (*copy.work, *out), "serve": out}[command]
    with copy.spoilt(flipped=[model]):
        done = copy(command, *arguments, code=2)
    assert f"{model} has been altered" in done.stderr
    assert not done.stdout
    assert not (tmp_path / "station").exists()


@pytest.mark.parametrize(
    ("service", "artifact"), [("ocr", TESSERACT_DATA), ("monitor", "awbflow_schemas/decided.avsc")]
)
def test_a_service_checks_before_it_starts(copy, cluster_environment, service, artifact):
    with copy.spoilt(flipped=[artifact]):
        done = copy("service", service, env=copy.signed | cluster_environment, code=2)
    assert f"{artifact} has been altered" in done.stderr


@pytest.mark.parametrize("is_signed", [True, False])
def test_each_fault_is_named(copy, is_signed):
    flipped, removed = [SPOTTER, TESSERACT_DATA], ["awbflow_match/rules/policy_gate.py", RECOGNISER]
    with copy.spoilt(flipped, removed, added=["awbflow_match/extra.py", "awbflow/.DS_Store"]):
        said = copy("manifest", "verify", env=copy.signed if is_signed else None, code=1).stdout.splitlines()
    assert ("It is signed by" if is_signed else "It is unsigned: the hashes are the installer's") in said[1]
    assert said[2:] == [
        f"{SPOTTER} has been altered.",
        "awbflow_match/extra.py has been added.",
        "awbflow_match/rules/policy_gate.py is missing.",
        f"{RECOGNISER} is missing.",
        *[f"{TESSERACT_DATA} has been altered."] * is_signed,  # unsigned, a system's own data will do
    ]


def test_an_image_needs_only_its_own_services_models(copy):
    with copy.spoilt(removed=[*PPOCR_MODELS, TESSERACT_DATA]):
        copy("manifest", "verify", "--service", "match", env=copy.signed)
        said = copy("manifest", "verify", "--service", "dedup", env=copy.signed, code=1).stdout
    assert said.splitlines()[2:] == [f"{model} is missing." for model in PPOCR_MODELS]


def test_a_damaged_model_is_not_signed(copy):
    with copy.spoilt(flipped=[SPOTTER]):
        done = copy("manifest", "make", "--key", f"file:{copy.home / 'private'}", code=2)
    assert SPOTTER in done.stderr
    assert not done.stdout
