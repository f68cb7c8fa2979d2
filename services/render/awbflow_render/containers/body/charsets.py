"""Decodes a mail's text as mail programs do, which forgive a character set that is missing or named too narrowly."""

import encodings
import importlib
import pkgutil
import re
from contextlib import suppress

for _codec in pkgutil.iter_modules(encodings.__path__):  # a mail may name any, and the sandbox imports none late
    with suppress(ImportError, LookupError):
        importlib.import_module(f"encodings.{_codec.name}")

_MEANT = {
    **dict.fromkeys(("us-ascii", "ascii", "cp20127"), "utf-8"),
    **dict.fromkeys(("iso-8859-1", "latin1", "cp28591"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk", "x-gbk", "cp936", "cp54936"), "gb18030"),
    **dict.fromkeys(("ks_c_5601-1987", "euc-kr", "cp51949"), "cp949"),
    **dict.fromkeys(("shift_jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("iso-2022-jp", "cp50220", "cp50221", "cp50222"), "iso2022_jp_ext"),
    **dict.fromkeys(("tis-620", "windows-874"), "cp874"),
    **{f"cp{28590 + part}": f"iso-8859-{part}" for part in range(2, 16)},
    "iso-8859-8-i": "iso-8859-8",
    "cp20866": "koi8-r",
    "cp51932": "euc-jp",
}
_IN_HTML = re.compile(rb"<meta[^>]{1,100}charset=[\"']?([\w-]{1,30})", re.IGNORECASE)


def decoded(content: bytes, charset: str | None) -> str:
    in_html = _IN_HTML.search(content, 0, 4096)
    named = [_MEANT.get(one.lower(), one) for one in (charset, in_html and in_html[1].decode()) if one]
    for encoding in (*named, "utf-8"):
        with suppress(LookupError, ValueError):
            return content.decode(encoding)
    for encoding in named:  # a stray byte spoils only its own character
        with suppress(LookupError, ValueError):
            text = content.decode(encoding, "replace")
            if encoding != "utf-8" or not text.replace("\ufffd", "").isascii():
                return text
    return content.decode("cp1252", "replace")
