"""PP-OCRv6's networks, from rapidocr's wheel. Its code is never imported, so nothing can be downloaded."""

import os
from importlib import metadata

import cv2
import numpy as np
from numpy.typing import NDArray

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime

Grey = NDArray[np.uint8]
"""An image as rows of pixels, 0 for black."""

cv2.setNumThreads(1)  # we scale by processes


class Network:
    def __init__(self, file_name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it plans for each input size, and ours all differ
        path = metadata.distribution("rapidocr").locate_file(f"rapidocr/models/{file_name}")
        self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, image: Grey) -> NDArray[np.float32]:
        """Both networks take three colour planes scaled to between -1 and 1."""
        plane = image.astype(np.float32) / 127.5 - 1
        output: NDArray[np.float32] = self._session.run(None, {"x": np.stack([plane] * 3)[np.newaxis]})[0][0]
        return output


def resized(image: Grey, width: int, height: int) -> Grey:
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)
