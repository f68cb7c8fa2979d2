"""Takes a JPEG apart at its markers, to leave out its metadata and whatever follows its pixels."""

import mmap
import re
from dataclasses import dataclass, field

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

END = b"\xff\xd9"

_EOI, _SOS, _DNL, _DHT, _EXIF_OR_XMP = 0xD9, 0xDA, 0xDC, 0xC4, 0xE1
_FRAMES = {*range(0xC0, 0xD0)} - {_DHT, 0xC8, 0xCC}
_HUFFMAN_FRAMES, _PROGRESSIVE_FRAMES = (0xC0, 0xC1, 0xC2), (0xC2, 0xCA)
_TABLES = {_DHT, 0xCC, 0xDB, 0xDD, 0xE0, 0xEE}  # the last two, JFIF's and Adobe's, give the colour space
_METADATA = {*range(0xE0, 0xF0), 0xFE} - _TABLES
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # those left out may stand among pixels
_PREFIXES = {"exif": b"Exif\0\0", "xmp": b"http://ns.adobe.com/xap/1.0/\0"}
_COEFFICIENTS = 64


@dataclass
class JpegStream:
    data: bytearray = field(default_factory=lambda: bytearray(b"\xff\xd8"))
    """Its tables and pixels, without the end mark."""
    metadata: dict[str, bytes] = field(default_factory=dict)
    """Under Pillow's names."""
    is_ended: bool = False
    has_tables: bool = False
    frame_at: int = 0
    scans: list[bytes] = field(default_factory=list)
    """The header of each."""

    @property
    def height(self) -> int:
        return int.from_bytes(self.data[self.frame_at + 5 : self.frame_at + 7])

    @height.setter
    def height(self, rows: int) -> None:
        self.data[self.frame_at + 5 : self.frame_at + 7] = rows.to_bytes(2)

    @property
    def bits(self) -> int:
        return self.data[self.frame_at + 4]

    @property
    def is_huffman_coded(self) -> bool:
        return self.data[self.frame_at + 1] in _HUFFMAN_FRAMES

    @property
    def suits_pdf(self) -> bool:
        """Whether every PDF reader can decode it."""
        return self.has_tables and self.is_huffman_coded

    @property
    def has_every_scan(self) -> bool:
        """Whether scans have begun for the last bit of every coefficient of every colour."""
        sent: set[tuple[int, int]] = set()
        is_progressive = self.data[self.frame_at + 1] in _PROGRESSIVE_FRAMES
        for scan in self.scans:
            first, last, bits = scan[-3:] if is_progressive else (0, _COEFFICIENTS - 1, 0)
            if not bits & 0x0F:
                sent.update((colour, one) for colour in scan[5:-3:2] for one in range(first, last + 1))
        return len(sent) >= _COEFFICIENTS * self.data[self.frame_at + 9]


def read_jpeg(file: mmap.mmap, start: int = 0) -> JpegStream:
    """The first picture from `start` on. Previews, depth and gain maps and a motion photo's video come after it."""
    stream = JpegStream()
    found = _MARKER.search(file, start + 2)
    while found and (marker := found[0][1]) != _EOI:
        at = found.start()
        end = at + 2 + max(2, int.from_bytes(file[at + 2 : at + 4]))
        if end > len(file) or not _add(stream, marker, file[at:end]):
            break
        found = _MARKER.search(file, end)
        if marker == _SOS:
            pixels = file[end : found.start()] if found else file[end:].rstrip(b"\0")  # zeros were never written
            stream.data += pixels.rstrip(b"\xff") if found else re.sub(rb"\xff\Z", b"\xff\0", pixels)
        elif stream.scans and found and file[end : found.start()].strip(b"\0\xff"):
            break  # what looked like a marker was a trailer's bytes
    else:
        stream.is_ended = found is not None
    if not stream.scans:
        raise BadDocument(Reason.DAMAGED_FILE)
    return stream


def _add(stream: JpegStream, marker: int, segment: bytes) -> bool:
    """Takes a segment. False if it can be no part of the picture."""
    if marker == _DNL and stream.scans and len(segment) == 6:  # a feeder learns the height when the sheet has passed
        stream.height = int.from_bytes(segment[4:]) or stream.height
        return True
    if marker == _SOS:
        if not stream.frame_at or len(segment) < 10 or len(segment) != 8 + 2 * segment[4]:
            return False
        stream.scans.append(segment)
    elif stream.scans and stream.has_every_scan:
        return marker in _METADATA | _TABLES
    elif marker in _FRAMES and not stream.frame_at and len(segment) >= 10:
        stream.frame_at = len(stream.data)
    elif marker in _METADATA:
        for name, prefix in _PREFIXES.items():
            if marker == _EXIF_OR_XMP and segment.startswith(prefix, 4):
                stream.metadata.setdefault(name, segment[4 + len(prefix) :])
        return True
    elif marker not in _TABLES:
        return False
    stream.has_tables |= marker == _DHT
    stream.data += segment
    return True
