"""The limits on one file: size, pages, pixels, unpacking, memory and time."""

from dataclasses import dataclass

MEGABYTE = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limits:
    file_bytes: int = 200 * MEGABYTE
    pages: int = 2000
    page_pixels: int = 25_000_000
    """A page that would rasterise to more is scaled down."""
    container_depth: int = 5
    members: int = 1000
    unpacked_bytes: int = 1000 * MEGABYTE
    """These three are for an arriving file and all the containers inside it together."""
    office_pages: int = 200
    office_bytes: int = 20 * MEGABYTE
    """An Office file's text and cells once they are unpacked, without its pictures."""
    memory_bytes: int = 2048 * MEGABYTE
    """For each sandbox child."""
    seconds: float = 60
    """Wall time to open a file, and again for each of its pages."""
