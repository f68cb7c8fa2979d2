"""The sandbox jobs of the fast and the deep read, so that one child with one copy of the networks can do either."""

from awbflow_ocr.deep_jobs import read as read_deeply
from awbflow_ocr.fast_jobs import read

__all__ = ["read", "read_deeply"]
