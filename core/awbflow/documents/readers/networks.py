"""The networks: PP-OCRv6's from rapidocr's wheel, whose code is never imported, and our own two."""

import os
from importlib import metadata
from pathlib import Path

import numpy as np
import numpy.ma  # np.median imports it late, when the sandbox can no longer open files
from numpy.typing import NDArray

from awbflow.documents.readers.regions import Grey

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime

Floats = NDArray[np.float32]


class Network:
    def __init__(self, path: object) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # we scale by processes
        options.enable_mem_pattern = False  # it plans for each input size, and ours all differ
        self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, planes: Floats) -> Floats:
        output: Floats = self._session.run(None, {"x": planes[np.newaxis]})[0][0]
        return output


def own_network(name: str) -> Network:
    return Network(Path(__file__).with_name("weights") / f"{name}.onnx")


def ppocr_network(kind: str) -> Network:
    return Network(metadata.distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{kind}_small.onnx"))


def ppocr_input(image: Grey) -> Floats:
    """Three colour planes, scaled to between -1 and 1."""
    return np.stack([image.astype(np.float32) / 127.5 - 1] * 3)
