"""The strong reader of one line: PP-OCRv6's recogniser."""

from awbflow.documents.readers.networks import ppocr_input, ppocr_network
from awbflow.documents.readers.recognition import Recognition, decode
from awbflow.documents.readers.regions import Framing, Grey, Region

ROWS, STEP = 48, 8


class Recogniser:
    def __init__(self) -> None:
        self._network = ppocr_network("rec")
        self._alphabet = ["", *self._network.metadata["character"].split("\n"), " "]

    def read(self, cutting: Grey, region: Region, framing: Framing) -> Recognition:
        """Reads one cropped line. The cost is in proportion to its width."""
        return decode(region, self._network.run(ppocr_input(cutting)), self._alphabet, STEP / framing.scale(region))
