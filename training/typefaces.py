"""The typefaces that the networks learn from, and lines set in them. The benchmark uses none of these."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from awbflow.documents.readers.model_spec import ALPHABET, UNKNOWN
from awbflow.documents.readers.regions import Grey

# Debian's package, a pattern for its files, and its share. Clones of Arial, Times and Courier get the most.
FAMILIES = (
    ("fonts-liberation", r"LiberationSans", 9),
    ("fonts-liberation", r"LiberationSerif", 6),
    ("fonts-liberation", r"LiberationMono", 2),
    ("fonts-freefont-ttf", r"FreeSans", 4),
    ("fonts-freefont-ttf", r"FreeSerif", 2),
    ("fonts-freefont-ttf", r"FreeMono", 4),
    ("fonts-dejavu", r"DejaVu(Sans|Serif)", 4),
    ("fonts-crosextra-carlito", r"Carlito", 2),
    ("fonts-crosextra-caladea", r"Caladea", 1),
    ("fonts-roboto-unhinted", r"Roboto(?!.*Thin)", 3),
    ("fonts-open-sans", r"OpenSans", 2),
    ("fonts-lato", r"Lato-(?!Hair|Thin)", 1),
    ("fonts-ocr-a", r"OCRA", 0.5),
    ("fonts-ocr-b", r"OCRB[LS]?\.", 1),
    ("fonts-inconsolata", r"Inconsolata", 1),
    ("fonts-hack", r"Hack-", 1),
    ("fonts-cantarell", r"Cantarell-(?!Thin)", 1),
    ("fonts-linuxlibertine", r"Lin(Libertine|Biolinum)_[RM]", 1),
    ("fonts-oxygen", r"Oxygen", 1),
    ("fonts-cmu", r"cmun(rm|bx|ss|sx|tt|tb|orm|btl|ssdc)\.", 2),
    ("fonts-comic-neue", r"ComicNeue-(?!Light)", 0.7),
    ("fonts-texgyre", r"texgyre(adventor|bonum|heroscn|pagella|schola)", 5),
    ("fonts-firacode", r"FiraCode", 1),
    ("fonts-sil-andika", r"Andika", 1),
    ("fonts-quicksand", r"Quicksand-(?!Light)", 1.5),
    ("fonts-league-spartan", r"LeagueSpartan-(Reg|Bold|Med)", 1),
    ("fonts-adf-gillius", r"GilliusADF-", 1.5),
    ("fonts-adf-verana", r"Verana", 1.5),
    ("fonts-adf-universalis", r"Universalis", 1.5),
    ("fonts-roboto-slab", r"RobotoSlab-(Reg|Bold)", 1),
    ("fonts-dosis", r"Dosis-(Bo|Med)", 1),
    ("fonts-play", r"Play-", 1),
    ("fonts-jura", r"Jura-(?!Light)", 1),
    ("fonts-mononoki", r"mononoki", 1),
    ("fonts-fantasque-sans", r"Fantasque", 1),
    ("fonts-3270", r"3270", 0.7),
    ("fonts-clear-sans", r"ClearSans-(?!Thin)", 1),
    ("fonts-manrope", r"Manrope-(?!ExtraL)", 1.5),
    ("fonts-tuffy", r"Tuffy", 1.5),
    ("fonts-ipafont", r"ipa[gm]", 2),
    ("fonts-yanone-kaffeesatz", r"Yanone.*-(Reg|Bold)", 0.7),
    ("fonts-monoid", r"Monoid", 0.7),
    ("fonts-oldstandard", r"OldStandard", 0.7),
    ("fonts-opendin", r"OSP-DIN", 1),
    ("fonts-agave", r"agave", 0.7),
    ("fonts-hermit", r"Hermit", 0.7),
    ("fonts-humor-sans", r"Humor", 0.7),
    ("fonts-dkg-handwriting", r"dkg", 0.5),
    ("fonts-rufscript", r"Rufscript", 0.7),
)
CAPITAL = 32
"""Rows from the baseline to the top of a capital, before a line is scaled."""
ROWS, BASELINE = 56, 42


@cache
def _files() -> tuple[list[Path], list[float]]:
    installed = sorted(path for top in ("fonts", "texmf/fonts") for path in Path("/usr/share", top).rglob("*.[ot]tf"))
    files: list[Path] = []
    weights: list[float] = []
    for _, pattern, share in FAMILIES:
        if not (family := [path for path in installed if re.match(pattern, path.name)]):
            raise SystemExit(f"Install the typefaces: apt-get install {' '.join(sorted({f[0] for f in FAMILIES}))}")
        each = [0.15 if re.search("[Ii]tal|Obli|It?\\.", path.name) else 1 for path in family]
        files += family
        weights += [share * weight / sum(each) for weight in each]
    return files, weights


def choose(chance: Random) -> Path:
    return chance.choices(*_files())[0]


@cache
def _font(file: Path) -> ImageFont.FreeTypeFont:
    top = ImageFont.truetype(file, 200).getbbox("H8", anchor="ls")[1]
    return ImageFont.truetype(file, 200 * CAPITAL / -top, layout_engine=ImageFont.Layout.BASIC)


@cache
def _glyph(file: Path, character: str) -> tuple[Grey, float]:
    advance = _font(file).getlength(character)
    image = Image.new("L", (round(advance) + CAPITAL, ROWS))
    ImageDraw.Draw(image).text((CAPITAL // 2, BASELINE), character, 255, _font(file), anchor="ls")
    return np.asarray(image), advance


def set_line(text: str, file: Path, tracking: float, space: float, weight: int, *, boxed: bool) -> Grey:
    """Ink as 255, trimmed at both ends. `boxed` draws the teeth of a comb field between the characters."""
    glyphs = [_glyph(file, character) for character in text]
    steps = [
        max(4, advance * (space if c == " " else 1) + tracking) for c, (_, advance) in zip(text, glyphs, strict=True)
    ]
    ink = np.zeros((ROWS, round(sum(steps)) + 4 * CAPITAL), np.uint8)
    x = 0.0
    for (glyph, _), step in zip(glyphs, steps, strict=True):
        place = ink[:, round(x) : round(x) + glyph.shape[1]]
        np.maximum(place, glyph, out=place)
        if boxed and x:
            tooth = max(0, round(x + CAPITAL / 2 - tracking / 2))
            ink[:, tooth : tooth + 2] = 255
        x += step
    if weight:
        ink = np.asarray(cv2.dilate(ink, np.ones((2, weight + 1), np.uint8)), np.uint8)
    used = np.flatnonzero(ink.max(axis=0))
    return ink[:, used[0] : used[-1] + 1] if len(used) else ink[:, :1]


def label(text: str) -> str:
    """What the spotter should say for a line."""
    plain = (c for c in unicodedata.normalize("NFKD", " ".join(text.split())).upper() if not unicodedata.combining(c))
    return "".join(character if character in ALPHABET[1:] else UNKNOWN for character in plain)
