"""Turns the RTF body of an Outlook mail into HTML: that which it wraps (MS-OXRTFEX), or else its text and tables."""

import base64
import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from html import escape

_TOKEN = re.compile(rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL)
_FONT = re.compile(rb"\\f(\d{1,10})[^;{}]{0,60}?\\fcharset(\d{1,3})")
_CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
_CODE_PAGES |= {186: 1257, 204: 1251, 222: 874, 238: 1250}
_NO_TEXT = {"fonttbl", "colortbl", "stylesheet", "info", "header", "footer", "object", "nonshppict", "listtable"}
_CHARACTERS = {"tab": "\t", "emdash": "\u2014", "endash": "\u2013", "bullet": "\u2022", "lquote": "\u2018"}
_CHARACTERS |= {"rquote": "\u2019", "ldblquote": "\u201c", "rdblquote": "\u201d", "~": "\xa0", "_": "-"}
_CHARACTERS |= {one: one for one in "\\{}"}
_SWITCHES = {"v": "is_hidden", "strike": "is_struck", "deleted": "is_struck", "htmlrtf": "is_for_rtf_only"}


@dataclass(frozen=True)
class _Group:
    encoding: str = "cp1252"
    stand_ins: int = 1
    """How many characters follow each Unicode one, for older readers."""
    is_skipped: bool = False
    is_hidden: bool = False
    is_struck: bool = False
    is_for_rtf_only: bool = False
    is_html: bool = False
    is_picture: bool = False


def html_of(rtf: bytes) -> str:
    return _Converter(rtf).html()


class _Converter:
    def __init__(self, rtf: bytes) -> None:
        self._rtf, self._wraps_html = rtf, b"\\fromhtml" in rtf[:200]
        self._fonts = {int(font): _CODE_PAGES.get(int(charset)) for font, charset in _FONT.findall(rtf)}
        self._groups, self._usual_encoding = [_Group()], "cp1252"
        self._out: list[str] = []
        self._bytes, self._picture = bytearray(), bytearray()
        self._to_skip = 0
        self._is_optional = self._is_in_table = self._is_in_cell = self._is_row_open = False

    def html(self) -> str:
        at = 0
        while token := _TOKEN.search(self._rtf, at):
            (word, number, byte, symbol, brace, text), at = token.groups(), token.end()
            if byte or text:
                written = bytes.fromhex(byte.decode()) if byte else text
                self._bytes += written[self._to_skip :]
                self._to_skip = max(self._to_skip - len(written), 0)
                continue
            self._flush()
            if brace == b"{":
                self._groups.append(self._groups[-1])
            elif brace and len(self._groups) > 1:
                self._close_group()
            elif word == b"bin":
                self._bytes += self._rtf[at : (at := at + max(int(number or 0), 0))].hex().encode()
            elif word or symbol:
                self._obey((word or symbol).decode("latin-1"), int(number) if number else None)
        self._flush()
        return "".join(self._out).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _obey(self, word: str, number: int | None) -> None:
        is_optional, self._is_optional, self._to_skip = self._is_optional, word == "*", 0
        if word == "htmltag":
            self._set(is_html=True, is_for_rtf_only=False, encoding=self._usual_encoding)
        elif word in _NO_TEXT or (is_optional and word != "shppict"):
            self._set(is_skipped=True)
        elif word == "pict":
            self._set(is_picture=True)
        elif word in _SWITCHES:
            self._set(**{_SWITCHES[word]: number != 0})
        elif word == "plain":
            self._set(is_hidden=False, is_struck=False)
        elif word == "ansicpg":
            self._usual_encoding = self._encoding(number)
            self._set(encoding=self._usual_encoding)
        elif word == "f":
            self._set(encoding=self._encoding(self._fonts.get(number or 0)))
        elif word == "uc":
            self._set(stand_ins=max(number or 0, 0))
        elif word == "u":
            self._write(chr((number or 0) % 0x10000))
            self._to_skip = self._groups[-1].stand_ins
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif self._wraps_html:
            self._write("\n" if word in ("par", "line") else "")
        elif not self._groups[-1].is_skipped:
            self._lay_out(word)

    def _lay_out(self, word: str) -> None:
        if word in ("pard", "intbl"):
            self._is_in_table = word == "intbl"
        elif word in ("par", "line", "\n", "\r"):
            self._add("<br>")
        elif word == "cell":
            self._is_in_table = True
            self._add("</td>")
            self._is_in_cell = False
        elif word == "row":
            self._out.append("</tr><tr>" if self._is_row_open else "")

    def _add(self, markup: str) -> None:
        if self._is_in_table != self._is_row_open and not self._is_in_cell:
            self._out.append("<table><tr>" if self._is_in_table else "</table>")
            self._is_row_open = self._is_in_table
        if self._is_row_open and not self._is_in_cell:
            self._out.append("<td>")
            self._is_in_cell = True
        self._out.append(markup)

    def _write(self, text: str) -> None:
        group = self._groups[-1]
        if not text or group.is_skipped or group.is_hidden or group.is_for_rtf_only:
            return
        if self._wraps_html:
            self._out.append(text if group.is_html else escape(text))
        else:
            markup = escape(text).replace("\t", "\xa0" * 4)
            self._add(f"<s>{markup}</s>" if group.is_struck else markup)

    def _flush(self) -> None:
        if (group := self._groups[-1]).is_picture:
            self._picture += b"" if group.is_skipped else self._bytes
        else:
            self._write(self._bytes.decode(group.encoding, "replace"))
        self._bytes.clear()

    def _close_group(self) -> None:
        closed = self._groups.pop()
        if closed.is_picture and not self._groups[-1].is_picture:
            with suppress(ValueError):
                if (picture := bytes.fromhex(self._picture.decode())) and not closed.is_for_rtf_only:
                    self._add(f'<img src="data:;base64,{base64.b64encode(picture).decode()}">')
            self._picture.clear()

    def _set(self, **changes: object) -> None:
        self._groups[-1] = replace(self._groups[-1], **changes)  # type: ignore[arg-type]

    def _encoding(self, code_page: int | None) -> str:
        with suppress(LookupError):
            return codecs.lookup(f"cp{code_page}").name
        return self._usual_encoding
