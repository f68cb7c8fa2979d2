"""What a page draws, in order: its spans of text, and the marks that may lie under or over them."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from pymupdf import extra, mupdf

from awbflow.documents.pages.boxes import area, intersection
from awbflow.domain.reading import Box

Character = tuple[int, int, tuple[float, float], Box]
"""Its Unicode value, its glyph's number in the font, its origin and its box."""

_EVERYWHERE: Box = (-math.inf, -math.inf, math.inf, math.inf)
_LARGEST_EM = 1e6  # points
_BYTES_A_POINT = 8  # in a packed path
_LONG_PATH = 128  # points


class Kind(Enum):
    RECTANGLE = auto()
    SHAPE = auto()
    STROKE = auto()
    PICTURE = auto()
    """Or anything else that only pixels can explain."""
    TINT = auto()
    """A gradient or a pattern."""


@dataclass(slots=True)
class Mark:
    order: int
    kind: Kind
    box: Box
    grey: float | None
    """From 0 for black to 1 for white, if it has one colour."""
    solid: bool
    """It hides all that is under its box."""
    points: int = 0
    """Roughly how many its path has."""
    pen: float = math.inf
    """A stroke's width."""
    pixels: int = 0
    """A picture's own."""


@dataclass(eq=False)
class Span:
    """Characters in one font and colour."""

    order: int
    characters: tuple[Character, ...]
    direction: tuple[float, float]
    width: float
    height: float
    """Like `width`, the font's em on the page, in points."""
    matrix: tuple[float, float, float, float]
    """From the font's space to the page's."""
    font: str
    grey: float
    opacity: float
    painted: bool
    clip: Box
    plain: bool
    """No mask, blending or odd-shaped clip changes how it is painted."""
    raw: Any
    """MuPDF's own span. It belongs to the display list, and lasts only as long."""

    @cached_property
    def source(self) -> mupdf.FzTextSpan:
        return mupdf.FzTextSpan(self.raw)

    @cached_property
    def face(self) -> mupdf.FzFont:
        return self.source.font()


@dataclass(frozen=True, slots=True)
class _State:
    clip: Box = _EVERYWHERE
    plain: bool = True
    tile: Mark | None = None


def _size_of_long_path() -> int:
    path = mupdf.FzPath()
    path.fz_moveto(0, 0)
    for step in range(1, 2 * _LONG_PATH):
        path.fz_lineto(step, step % 2)
    return int(mupdf.ll_fz_packed_path_size(path.m_internal))


# A packed path's size tells its length without a walk along it. Long paths are not packed, and all have this size.
_UNPACKED = _size_of_long_path()
_GREY = mupdf.fz_device_gray()


class Recorder(mupdf.FzDevice2):  # type: ignore[misc]
    """A MuPDF device. It passes text on to PyMuPDF's tracer, which lists characters far quicker than Python can."""

    def __init__(self) -> None:
        super().__init__()
        self.spans: list[Span] = []
        self.marks: list[Mark] = []
        self._states = [_State()]
        self._traced: list[dict[str, Any]] = []
        self._tracer = extra.JM_new_texttrace_device(self._traced)
        self._raw_tracer = self._tracer.m_internal
        self._greys: dict[tuple[float, ...], float] = {}
        for name in vars(Recorder):
            if switch_on := getattr(self, f"use_virtual_{name}", None):
                switch_on()

    def close_device(self, _: Any) -> None:
        mupdf.fz_close_device(self._tracer)

    def fill_path(self, _: Any, path: Any, __: int, ctm: Any, space: Any, colour: Any, alpha: float, how: Any) -> None:
        kind = Kind.RECTANGLE if mupdf.ll_fz_path_is_rect(path, ctm) else Kind.SHAPE
        bounds, grey = mupdf.ll_fz_bound_path(path, None, ctm), self._grey(space, colour, how)
        self._mark(kind, bounds, grey, solid=kind is Kind.RECTANGLE and alpha == 1, points=_points(path))

    def stroke_path(self, _: Any, path: Any, pen: Any, ctm: Any, *__: Any) -> None:
        # Given the pen, MuPDF would allow for the longest possible mitre.
        width = max(0.2, pen.linewidth * mupdf.ll_fz_matrix_expansion(ctm))
        bounds = mupdf.ll_fz_expand_rect(mupdf.ll_fz_bound_path(path, None, ctm), width / 2)
        self._mark(Kind.STROKE, bounds, points=_points(path)).pen = width

    def fill_shade(self, _: Any, shade: Any, ctm: Any, *__: Any) -> None:
        self._mark(Kind.TINT, mupdf.ll_fz_bound_shade(shade, ctm))

    def fill_image(self, _: Any, image: Any, ctm: Any, alpha: float, __: Any) -> None:
        self._mark(Kind.PICTURE, _placed(ctm), solid=alpha == 1).pixels = image.w * image.h

    def fill_image_mask(self, _: Any, __: Any, ctm: Any, *___: Any) -> None:
        self._mark(Kind.PICTURE, _placed(ctm))

    def fill_text(self, _: Any, text: Any, ctm: Any, space: Any, colour: Any, alpha: float, how: Any) -> None:
        self._text(text, ctm, self._grey(space, colour, how), alpha)

    def stroke_text(self, _: Any, text: Any, __: Any, ctm: Any, *paint: Any) -> None:
        self.fill_text(_, text, ctm, *paint)

    def ignore_text(self, _: Any, text: Any, ctm: Any) -> None:
        self._text(text, ctm, 0, None)

    def clip_text(self, _: Any, text: Any, ctm: Any, __: Any) -> None:
        """Records text that is used as a clip. It shows only if something is then painted through it."""
        self._text(text, ctm, 0, None)
        bounds = mupdf.ll_fz_bound_text(text, None, ctm)
        self._mark(Kind.PICTURE, bounds)
        self._push(bounds, plain=False)

    def clip_stroke_text(self, _: Any, text: Any, __: Any, ctm: Any, scissor: Any) -> None:
        self.clip_text(_, text, ctm, scissor)

    def clip_path(self, _: Any, path: Any, __: int, ctm: Any, ___: Any) -> None:
        bounds, plain = mupdf.ll_fz_bound_path(path, None, ctm), bool(mupdf.ll_fz_path_is_rect(path, ctm))
        if _points(path) == _LONG_PATH:  # outlines of letters, perhaps
            self._mark(Kind.SHAPE, bounds, points=_LONG_PATH)
        self._push(bounds, plain=plain)

    def clip_stroke_path(self, _: Any, path: Any, pen: Any, ctm: Any, __: Any) -> None:
        self._push(mupdf.ll_fz_bound_path(path, pen, ctm), plain=False)

    def clip_image_mask(self, _: Any, __: Any, ctm: Any, ___: Any) -> None:
        self._mark(Kind.PICTURE, _placed(ctm))
        self._push(_placed(ctm), plain=False)

    def begin_mask(self, _: Any, bounds: Any, *__: Any) -> None:
        self._push(bounds, plain=False)

    def begin_group(self, _: Any, bounds: Any, __: Any, ___: int, knockout: int, blend: int, alpha: float) -> None:
        self._push(bounds, plain=not knockout and blend == mupdf.FZ_BLEND_NORMAL and alpha == 1)

    def begin_tile(self, _: Any, bounds: Any, __: Any, ___: float, ____: float, ctm: Any, *_____: Any) -> int:
        state = self._states[-1]
        tile = state.tile or self._mark(Kind.TINT, mupdf.ll_fz_transform_rect(bounds, ctm))
        self._states.append(_State(state.clip, False, tile))
        return 0  # "not cached", so that we are shown its content

    def pop_clip(self, _: Any) -> None:
        if len(self._states) > 1:
            self._states.pop()

    end_group = end_tile = pop_clip

    def _grey(self, space: Any, colour: Any, how: Any) -> float:
        if not space:
            return 0
        key = (int(space.this), *[mupdf.floats_getitem(colour, index) for index in range(space.n)])
        if key not in self._greys:  # converting is slow, and a page has few colours
            self._greys[key] = mupdf.ll_fz_convert_color(space, colour, _GREY.m_internal, None, how)[0]
        return self._greys[key]

    def _push(self, bounds: Any, *, plain: bool) -> None:
        state = self._states[-1]
        self._states.append(_State(intersection(state.clip, _box(bounds)), state.plain and plain, state.tile))

    def _mark(
        self, kind: Kind, bounds: Any, grey: float | None = None, *, solid: bool = False, points: int = 0
    ) -> Mark:
        state = self._states[-1]
        order = len(self.marks) + len(self.spans)
        mark = Mark(order, kind, intersection(state.clip, _box(bounds)), grey, solid and state.plain, points)
        if state.tile:  # a pattern's content is not where it says it is
            state.tile.kind = Kind.PICTURE if kind is Kind.PICTURE else state.tile.kind
        elif area(mark.box):
            self.marks.append(mark)
        return mark

    def _text(self, text: Any, ctm: Any, grey: float, alpha: float | None) -> None:
        state = self._states[-1]
        if state.tile:
            state.tile.kind = Kind.PICTURE
            return
        mupdf.ll_fz_ignore_text(self._raw_tracer, text, ctm)
        source: Any = None
        for traced in self._traced:
            source = source.next if source else text.head
            matrix = mupdf.ll_fz_concat(source.trm, ctm)
            a, b, c, d = matrix.a, matrix.b, matrix.c, matrix.d
            if 0 < (width := traced["size"]) < _LARGEST_EM and abs(c) + abs(d) < _LARGEST_EM:
                self.spans.append(
                    Span(
                        order=len(self.marks) + len(self.spans),
                        characters=traced["chars"],
                        direction=traced["dir"],
                        width=width,
                        height=abs(a * d - b * c) / width,
                        matrix=(a, b, c, d),
                        font=traced["font"],
                        grey=grey,
                        opacity=alpha or 0,
                        painted=alpha is not None,
                        clip=state.clip,
                        plain=state.plain,
                        raw=source,
                    )
                )
        self._traced.clear()


def _box(bounds: Any) -> Box:
    return bounds.x0, bounds.y0, bounds.x1, bounds.y1


def _placed(ctm: Any) -> Any:
    return mupdf.ll_fz_transform_rect(mupdf.fz_unit_rect, ctm)


def _points(path: Any) -> int:
    size: int = mupdf.ll_fz_packed_path_size(path)
    return _LONG_PATH if size == _UNPACKED else size // _BYTES_A_POINT
