"""Writing a PDF of one image a page. MuPDF would hold every image until the end; this holds one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

# For each EXIF orientation, the matrix that shows the stored image upright in a square of side 1.
_PLACEMENTS = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}
_CATALOG, _PAGE_TREE = 1, 2


@dataclass(frozen=True, slots=True)
class Encoded:
    pixels: tuple[int, int]
    entries: str
    """The entries of the image's dictionary that say how to decode `data`."""
    data: bytes


@dataclass(frozen=True, slots=True)
class ImagePage:
    image: Encoded
    size: tuple[float, float]
    """In points, as displayed."""
    orientation: int = 1
    lacks_rows: bool = False
    """Part of the picture is lost, and shows as grey."""


def write_image_pdf(pages: Iterable[ImagePage], output: BinaryIO) -> None:
    offsets = {_CATALOG: 0, _PAGE_TREE: 0}

    def add(entries: str, stream: bytes | None = None, number: int | None = None) -> str:
        number = number or len(offsets) + 1
        offsets[number] = output.tell()
        if stream is None:
            output.write(f"{number} 0 obj\n<<{entries}>>\nendobj\n".encode())
        else:
            output.write(f"{number} 0 obj\n<<{entries}/Length {len(stream)}>>\nstream\n".encode())
            output.writelines((stream, b"\nendstream\nendobj\n"))
        return f"{number} 0 R"

    output.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    kids = []
    for page in pages:
        columns, rows = page.image.pixels
        width, height = (f"{side:.3f}" for side in page.size)
        image = add(f"/Type/XObject/Subtype/Image/Width {columns}/Height {rows}{page.image.entries}", page.image.data)
        contents = add("", f"q {width} 0 0 {height} 0 0 cm {_PLACEMENTS[page.orientation]} cm /Scan Do Q".encode())
        frame = f"/Type/Page/Parent {_PAGE_TREE} 0 R/MediaBox[0 0 {width} {height}]"
        kids.append(add(f"{frame}/Resources<</XObject<</Scan {image}>>>>/Contents {contents}"))
    tree = add(f"/Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]", number=_PAGE_TREE)
    catalog = add(f"/Type/Catalog/Pages {tree}", number=_CATALOG)

    start, size = output.tell(), len(offsets) + 1
    index = "".join(f"{offset:010} 00000 n \n" for offset in offsets.values())
    output.write(f"xref\n0 {size}\n0000000000 65535 f \n{index}".encode())
    output.write(f"trailer\n<</Size {size}/Root {catalog}>>\nstartxref\n{start}\n%%EOF\n".encode())
