"""Works out from a web page's styles which of its text a browser shows."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from PIL import ImageColor
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

NO_CONTENT = {"head", "style", "script", "title", "template", "svg", "xml", "-comment"}
_RULE = re.compile(r"(?<![^{}])([^{}]+)\{([^{}]*)\}")
_NOT_RULES = re.compile(
    r"@media[^{}]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}|@(?:import|charset)[^;{}]*;|/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL
)
_HIDING = {
    "display": "none",
    "visibility": "hidden|collapse",
    "opacity": r"0(\.0+)?",
    "max-height": "0[a-z]*",
    "mso-hide": "all",
}
_READ = {*_HIDING, "color", "background", "font-size", "font-weight", "text-decoration", "white-space"}
_SAME_AS = {
    "background-color": "background",
    "background-image": "background",
    "text-decoration-line": "text-decoration",
}
_ATTRIBUTES = {"color": "color", "bgcolor": "background"}
_COLOUR = re.compile(r"#\w+|\w+\([^()]*\)|\w+")
_FONT_SIZE = re.compile(r"(\d*\.?\d+)(p[xt])?")
_MOST_RULES, _SMALLEST_TYPE, _SMALLEST_SHARE, _LEAST_CONTRAST = 1000, 3, 0.2, 40

Colour = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Look:
    """What an element takes over from those around it."""

    ink: Colour = (0, 0, 0)
    background: Colour | None = (255, 255, 255)
    """None if it is a picture."""
    is_tiny: bool = False
    is_struck: bool = False
    is_bold: bool = False
    keeps_spaces: bool = False

    @property
    def is_faint(self) -> bool:
        if self.is_tiny or not self.background:
            return self.is_tiny
        return max(abs(one - other) for one, other in zip(self.ink, self.background, strict=True)) < _LEAST_CONTRAST


class Styles:
    def __init__(self, tree: LexborHTMLParser) -> None:
        sheets = _NOT_RULES.sub("", " ".join(one.text() for one in tree.css("style")))
        blocks = ((selectors, _declared(style)) for selectors, style in _RULE.findall(sheets))
        rules = [(one.strip(), style) for selectors, style in blocks if style for one in selectors.split(",")]
        self._of_node = defaultdict[int, dict[str, str]](dict)
        for selector, style in sorted(rules[:_MOST_RULES], key=lambda rule: (rule[0].count("#"), rule[0].count("."))):
            with suppress(SelectolaxError):
                for node in tree.css(selector):
                    self._of_node[node.mem_id] |= style

    def look_of(self, node: LexborNode, around: Look) -> Look | None:
        """None if it is not shown."""
        given = node.attributes
        style = {name: (given[old] or "").lower() for old, name in _ATTRIBUTES.items() if old in given}
        style |= self._of_node.get(node.mem_id, {}) | _declared(given.get("style") or "")
        if "hidden" in given or any(re.fullmatch(_HIDING[name], style[name]) for name in style.keys() & _HIDING):
            return None
        ink, background = style.get("color", ""), style.get("background", "")
        behind = None if "url(" in background or "gradient(" in background else _colour(background) or around.background
        size = _FONT_SIZE.match(style.get("font-size", ""))
        return Look(
            (behind if ink == "transparent" else _colour(ink.replace("windowtext", "black"))) or around.ink,
            behind,
            float(size[1]) < (_SMALLEST_TYPE if size[2] else _SMALLEST_SHARE) if size else around.is_tiny,
            around.is_struck
            or node.tag in ("s", "del", "strike")
            or "line-through" in style.get("text-decoration", ""),
            around.is_bold or style.get("font-weight") == "bold",
            around.keeps_spaces or node.tag == "pre" or style.get("white-space", "").startswith("pre"),
        )


def _declared(style: str) -> dict[str, str]:
    parts = (one.partition(":") for one in style.lower().replace("!important", "").split(";"))
    named = ((_SAME_AS.get(name.strip(), name.strip()), value.strip()) for name, _, value in parts)
    return {name: value for name, value in named if name in _READ}


def _colour(value: str) -> Colour | None:
    for word in _COLOUR.findall(value):
        for name in word, f"#{word}":  # old pages leave the sign out
            with suppress(ValueError):
                return ImageColor.getrgb(re.sub(r"rgba(\(.*),.*", r"rgb\1)", name))[:3]
    return None
