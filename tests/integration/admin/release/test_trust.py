"""Which manifest is taken, and what it is held to."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, strategies
from msgspec import structs

from awbflow.domain.errors import Refused, Unavailable
from awbflow.infra import signing
from awbflow.infra.release import artifacts, build, installed
from awbflow.infra.release.installed import Needs, Trust
from awbflow.infra.release.manifest import Manifest, differences
from awbflow.infra.settings import Settings, load
from awbflow_admin import process
from awbflow_admin.wiring import Service
from ops.bundle import models
from tests.support.basics import ROOT

MAKER, STRANGER = Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate()
KEY, OTHER_KEY = signing.public_key(MAKER), signing.public_key(STRANGER)
HASHES = strategies.dictionaries(strategies.sampled_from("abcd"), strategies.sampled_from("01"))


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.setattr(installed, "USUAL_PLACE", tmp_path / "manifest.json")
    return installed.USUAL_PLACE


def test_a_manifest_is_trusted_only_by_a_key_in_the_settings(place, tmp_path):
    place.write_text(signing.signed(build.manifest(), MAKER))
    (tmp_path / "key").write_text(f"{KEY}\r\n")
    for keys in KEY, f"{OTHER_KEY}, {KEY}", f"file:{tmp_path / 'key'}":
        assert installed.find(Settings(release_key=keys)).trust is Trust.SIGNED
    assert installed.find(Settings()).trust is Trust.UNVOUCHED
    with pytest.raises(Refused, match="signed by a key that is not in AWBFLOW_RELEASE_KEY"):
        installed.find(Settings(release_key=OTHER_KEY))


def test_with_a_release_key_nothing_else_will_do(place, tmp_path):
    assert installed.find(Settings()).trust is Trust.CHECKOUT
    with pytest.raises(Refused, match="a signed manifest is needed"):
        installed.find(Settings(release_key=KEY))
    with pytest.raises(Refused, match="Cannot read the manifest"):
        installed.find(Settings(manifest_file=place))
    (tmp_path / "key").write_text("")
    with pytest.raises(Unavailable, match="is empty"):
        installed.find(Settings(release_key=f"file:{tmp_path / 'key'}"))

    genuine = signing.signed(build.manifest(), MAKER)
    cases = {
        genuine.replace(artifacts.models()[artifacts.OWN_MODELS[1]], "0" * 64): "changed since it was signed",
        signing.signed(build.manifest(), STRANGER).replace(OTHER_KEY, KEY): "changed since it was signed",
        json.dumps(json.loads(genuine)["statement"]): "not a signed manifest",
        signing.signed({"site": "yyz"}, MAKER): "not a signed manifest",
        genuine[:500]: "not a signed manifest",
        "": "not a signed manifest",
    }
    for content, said in cases.items():
        place.write_text(content)
        for settings in Settings(release_key=KEY), Settings():
            with pytest.raises(Refused, match=said):
                installed.find(settings)


def test_a_mistyped_key_is_refused(monkeypatch):
    monkeypatch.setenv("AWBFLOW_RELEASE_KEY", KEY[1:])
    with pytest.raises(Refused, match="AWBFLOW_RELEASE_KEY: must be a public key"):
        load(Settings)


def test_a_reading_library_must_be_at_the_signed_version(place):
    genuine = build.manifest((ROOT / "requirements/runtime.txt").read_text())
    place.write_text(signing.signed(genuine, MAKER))
    assert not list(installed.find(Settings()).faults(Needs.NOTHING_ELSE))
    place.write_text(signing.signed(structs.replace(genuine, libraries=genuine.libraries | {"numpy": ["1.0"]}), MAKER))
    with pytest.raises(Refused, match=r"numpy is at [0-9.]+, not 1\.0"):
        installed.find(Settings()).check(Needs.NOTHING_ELSE)
    with pytest.raises(Refused, match="Not pinned in the requirements: imagehash"):
        build.manifest("numpy==2")


def test_a_checkout_holds_its_models_to_the_recorded_hashes(monkeypatch):
    assert artifacts.models() == models.found(), "run `make models`"
    recorded = artifacts.models() | {"awbflow/calibrator.json": "0" * 64}
    monkeypatch.setattr(artifacts, "models", lambda: recorded)
    with pytest.raises(Refused, match=r"calibrator\.json has been altered.*make models"):
        installed.unsigned().check(Needs.NOTHING_ELSE)


def test_no_package_or_model_is_left_out():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {Path(folder).name for folder in wheel["packages"]} == set(artifacts.PACKAGES)
    assert {name for name in artifacts.own() if name.endswith(".onnx")} < set(artifacts.OWN_MODELS)
    for service in Service:
        held = set(re.findall(r"(?m)^[\w-]+", (ROOT / f"requirements/services/{service}.txt").read_text()))
        assert process.needs_of(service) == len({"rapidocr", "pytesseract"} & held), service


@given(HASHES, HASHES)
def test_only_equal_sets_agree_and_share_an_id(expected, found):
    named = {fault.split()[0] for fault in differences(expected, found)}
    assert named == {name for name, _ in expected.items() ^ found.items()}
    assert (Manifest("1", expected).id == Manifest("1", found).id) == (not named)
