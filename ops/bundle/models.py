"""Writes the models' hashes into the source, from the files that are installed here."""

import json

from awbflow.infra.release import artifacts
from awbflow.infra.release.manifest import Hashes
from devstack.install import put_tesseract_on_path


def found() -> Hashes:
    put_tesseract_on_path()
    data, own = artifacts.tesseract_data(), artifacts.own()
    assert data
    others = artifacts.ppocr() | artifacts.hashed([(artifacts.TESSERACT_DATA, data)])
    names = (*artifacts.OWN_MODELS, *artifacts.PPOCR_MODELS, artifacts.TESSERACT_DATA)
    return {name: (own | others)[name] for name in names}


if __name__ == "__main__":
    artifacts.MODELS_FILE.write_text(json.dumps(found(), indent=2) + "\n")
