"""The bundle's guards. `make bundle` and `make check-bundle` run the whole."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from awbflow.infra import signing
from devstack.errors import StackError
from devstack.install import install as install_programs
from ops.bundle import check, sbom, sums

MAKER = Ed25519PrivateKey.generate()


@pytest.fixture
def bundle(tmp_path):
    """For another platform, so that the installer stops once it has verified it."""
    (folder := tmp_path / "a bundle" / "wheels").mkdir(parents=True)
    (folder / "one two.whl").write_text("wheel")
    (folder.parent / "PLATFORM").write_text("cpython-27 vax\n")
    shutil.copy(Path(check.__file__).with_name("install.sh"), folder.parent)
    sums.sign(folder.parent, MAKER)
    return folder.parent


def refusal(bundle, signer=MAKER):
    path = {"PATH": f"{install_programs().bin}{os.pathsep}{os.environ['PATH']}"}  # for OpenSSL 3
    command = "sh", bundle / "install.sh", signing.public_key(signer), bundle.parent / "home"
    done = subprocess.run(command, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 1
    assert not (bundle.parent / "home").exists()
    return done.stderr


def test_only_the_makers_key_verifies(bundle):
    assert "the bundle is for cpython-27 vax" in refusal(bundle)
    assert "not signed by that key" in refusal(bundle, Ed25519PrivateKey.generate())


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("wheels/one two.whl", "wheal", "wheels/one two.whl: FAILED"),
        ("wheels/one two.whl", None, "wheels/one two.whl: FAILED"),
        ("wheels/one", "", "added: wheels/one\n"),
        ("SHA256SUMS", "", "not signed by that key"),
        ("SHA256SUMS.sig", None, "not signed by that key"),
    ],
)
def test_a_changed_bundle_is_not_installed(bundle, name, content, said):
    (bundle / name).unlink() if content is None else (bundle / name).write_text(content)
    assert said in refusal(bundle)


def test_the_check_sees_a_network_where_there_is_one():
    assert check.ways_out()  # loopback at least


def test_the_bill_refuses_a_wheel_that_it_lacks_or_that_has_no_licence():
    def bill(*licences):
        return {"metadata": {"component": {"name": "awbflow"}}, "components": [{"name": "A_b", "licenses": licences}]}

    wheels = {"awbflow": "00", "a-b": "11"}
    sbom.complete(whole := bill({"expression": "MIT"}), wheels)
    assert whole["components"][0]["hashes"] == [{"alg": "SHA-256", "content": "11"}]
    assert "tessdata/eng.traineddata" in [one["name"] for one in whole["components"]]
    with pytest.raises(StackError, match="No licence is declared for a-b"):
        sbom.complete(bill({"license": {"name": "AUTHORS", "text": {}}}), wheels)
    with pytest.raises(StackError, match="differ in c"):
        sbom.complete(bill({"expression": "MIT"}), wheels | {"c": "22"})
