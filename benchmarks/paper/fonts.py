"""The typefaces. None may be one that the reader's models are trained on, or the benchmark would flatter them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pymupdf
from PIL import ImageFont

ROOT = Path("/usr/share/fonts")


@dataclass(frozen=True)
class Family:
    name: str
    package: str
    regular: str
    bold: str

    @property
    def embeddable(self) -> bool:
        """ReportLab embeds TrueType outlines only."""
        return self.regular.endswith(".ttf")


def _family(name: str, package: str, pattern: str, regular: str = "Regular", bold: str = "Bold") -> Family:
    return Family(name, f"fonts-{package}", str(ROOT / pattern.format(regular)), str(ROOT / pattern.format(bold)))


FAMILIES = (
    _family("PT Sans", "paratype", "truetype/paratype/PTS{}F.ttf", "55", "75"),
    _family("PT Sans Narrow", "paratype", "truetype/paratype/PTN{}F.ttf", "57", "77"),
    _family("PT Serif", "paratype", "truetype/paratype/PTF{}F.ttf", "55", "75"),
    _family("PT Mono", "paratype", "truetype/paratype/PTM{}F.ttf", "55", "75"),
    _family("Go", "go", "fonts-go/Go-{}.ttf"),
    _family("Go Mono", "go", "fonts-go/Go-{}.ttf", "Mono", "Mono-Bold"),
    _family("Charis SIL", "sil-charis", "truetype/charis/CharisSIL-{}.ttf"),
    _family("B612", "b612", "opentype/b612/B612-{}.otf"),
    _family("JetBrains Mono", "jetbrains-mono", "truetype/jetbrains-mono/JetBrainsMono-{}.ttf"),
    _family("Cabin", "cabin", "opentype/cabin/Cabin-{}.otf"),
    _family("Karla", "karla", "truetype/karla/Karla-{}.otf"),
    _family("Inter", "inter", "opentype/inter/Inter-{}.otf"),
    _family("Anonymous Pro", "anonymous-pro", "truetype/anonymous-pro/Anonymous Pro{}.ttf", "", " B"),
    _family("Routed Gothic", "routed-gothic", "truetype/routed-gothic/routed-gothic{}.ttf", "", ""),
)


def require_fonts() -> None:
    missing = {each.package for each in FAMILIES if not (Path(each.regular).exists() and Path(each.bold).exists())}
    if missing:
        raise SystemExit(f"The benchmark's typefaces are missing: apt-get install {' '.join(sorted(missing))}")


@cache
def has_letters(family: Family, letters: str) -> bool:
    fonts = [pymupdf.Font(fontfile=face) for face in (family.regular, family.bold)]
    return all(font.has_glyph(ord(letter)) for font in fonts for letter in letters)


def load(face: str, pixels: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face, pixels, layout_engine=ImageFont.Layout.BASIC)


@cache
def _large(face: str) -> ImageFont.FreeTypeFont:
    return load(face, 1000)


@cache
def advance(face: str, character: str) -> float:
    """A character's width in ems, measured large so that hinting doesn't round it."""
    return _large(face).getlength(character) / 1000


def measure(text: str, face: str, size: float) -> float:
    return size * sum(advance(face, character) for character in text)
