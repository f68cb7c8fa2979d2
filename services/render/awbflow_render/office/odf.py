"""Reads and writes flat OpenDocument XML. Names keep LibreOffice's prefixes, as in `table:table-cell`."""

import re
from base64 import b64encode
from collections.abc import Callable
from copy import deepcopy
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat
from zipfile import ZipFile

_PREFIXES = {
    **{name: name for name in ("office", "style", "text", "table")},
    "fo": "xsl-fo-compatible",
    "svg": "svg-compatible",
}
_LENGTH = re.compile(r"(-?[\d.]+)(in|cm|mm|pt|pc)")
_POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "pc": 12}
_SPACES = {"text:tab": "    ", "text:line-break": "\n"}
_PARTS = ("settings.xml", "styles.xml", "content.xml")
_SECTIONS = ("settings", "font-face-decls", "styles", "automatic-styles", "master-styles", "body")
_DEEPEST_STYLE = 20


def new_document(kind: str, styles: str, body: str) -> bytes:
    """`kind` is "text" or "spreadsheet". `styles` are the elements that go before the body."""
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for prefix, name in _PREFIXES.items()
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<office:document {spaces} office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{styles}'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    ).encode()


def read(source: BinaryIO) -> Element:
    """Reads a flat file, or an OpenDocument package as if it were one."""
    is_package = source.read(2) == b"PK"
    source.seek(0)
    if not is_package:
        return _parse(source.read())
    with ZipFile(source) as package:
        return _flatten(package, set(package.namelist()), "")


def _flatten(package: ZipFile, names: set[str], folder: str) -> Element:
    document = Element("office:document")
    parts = [_parse(package.read(folder + name)) for name in _PARTS if folder + name in names]
    for tag in (f"office:{name}" for name in _SECTIONS):
        SubElement(document, tag).extend(one for part in parts for section in part.findall(tag) for one in section)
    for part in parts:
        document.attrib |= part.attrib
    kind = child(document, "office:body")[0].tag.removeprefix("office:")
    document.set("office:mimetype", f"application/vnd.oasis.opendocument.{kind}")
    for one in [one for one in document.iter() if one.get("xlink:href") and one.tag != "text:a"]:
        name = folder + one.attrib["xlink:href"].removeprefix("./")
        if name in names:
            one.insert(0, data := Element("office:binary-data"))
            data.text = b64encode(package.read(name)).decode()
        elif f"{name}/content.xml" in names:
            one.append(_flatten(package, names, f"{name}/"))
        else:
            continue
        one.attrib = {key: value for key, value in one.items() if not key.startswith("xlink:")}
    return document


def _parse(xml: bytes) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(xml, True)
    return builder.close()


def write(document: Element, output: BinaryIO) -> None:
    output.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    output.write(tostring(document, "unicode").encode())


def child(parent: Element, tag: str) -> Element:
    """Its first child of that name, which is added if there is none."""
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found


def remove_all(root: Element, is_unwanted: Callable[[Element], object]) -> None:
    """Removes elements at any depth, and keeps the text that follows each."""
    for parent in root.iter():
        if any(map(is_unwanted, parent)):
            kept: list[Element] = []
            for one in parent:
                if not is_unwanted(one):
                    kept.append(one)
                elif kept:
                    kept[-1].tail = (kept[-1].tail or "") + (one.tail or "")
                else:
                    parent.text = (parent.text or "") + (one.tail or "")
            parent[:] = kept


def text_of(paragraph: Element) -> str:
    if paragraph.tag == "text:s":
        return " " * min(int(paragraph.get("text:c", 1)), 1000)
    inner = "".join(text_of(one) + (one.tail or "") for one in paragraph)
    return _SPACES.get(paragraph.tag) or (paragraph.text or "") + inner


def points(length: str | None, default: float = 0) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else default


class Styles:
    def __init__(self, document: Element) -> None:
        self.automatic = child(document, "office:automatic-styles")
        every = (one for part in (*document.findall("office:styles"), self.automatic) for one in part)
        self._named = {(one.get("style:family", one.tag), one.get("style:name")): one for one in every}
        self._is_automatic = set(self.automatic)
        self._properties: dict[tuple[str, str | None], dict[str, str]] = {}
        self._variants: dict[object, str] = {}

    def element(self, family: str, name: str | None) -> Element:
        return self._named.get((family, name), Element(""))

    def of(self, family: str, name: str | None) -> dict[str, str]:
        """All of a style's properties, with those that it inherits."""
        if (known := self._properties.get((family, name))) is None:
            known, style = {}, self._named.get((family, name))
            chain: list[Element] = []
            while style is not None and len(chain) < _DEEPEST_STYLE:
                chain.append(style)
                parent = style.get("style:parent-style-name")
                style = self._named.get((family, parent)) if parent else None
            for one in self.element(family, None), *reversed(chain):
                for properties in one:
                    known |= properties.attrib
            self._properties[family, name] = known
        return known

    def variant(self, family: str, name: str | None, changes: dict[str, str]) -> str:
        """The name of a style that is like this one, but for some properties of its family."""
        key = family, name, *changes.items()
        if key not in self._variants:
            old = self._named.get((family, name))
            if old is not None and name and old in self._is_automatic:
                style = deepcopy(old)
            else:
                style = Element(
                    "style:style", {"style:family": family} | ({"style:parent-style-name": name} if name else {})
                )
            self._variants[key] = new_name = f"awbflow{len(self._variants)}"
            style.set("style:name", new_name)
            if (properties := style.find(tag := f"style:{family}-properties")) is None:
                style.insert(0, properties := Element(tag))
            properties.attrib |= changes
            self.automatic.append(style)
            self._is_automatic.add(style)
            self._named[family, new_name] = style
        return self._variants[key]
