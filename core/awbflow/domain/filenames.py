"""Sanitises file names and other text from senders."""

import re
import unicodedata

from awbflow.domain.file_kinds import SUFFIXES

_HARMLESS = {*SUFFIXES, ".txt", ".csv", ".docx", ".xlsx"}
_PROGRAM = re.compile(
    r"exe|com|bat|cmd|scr|pif|ms[chiptu]\w*|cpl|dll|xll|hta|chm|jse?|vb[es]?|ws[cfh]?|ps[dm]?1|lnk|url|sc[ft]|reg|inf"
    r"|jar|jnlp|py[cwz]?|sh|command|desktop|app\w*|iso|img|vhdx?|rdp|diagcab|gadget",
    re.IGNORECASE,
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST_STEM_BYTES = 180
_LONGEST_TEXT = 5000
_FEWEST_DIGITS, _MOST_FOLDERS = 6, 8


def base_name(sent: str) -> str:
    """The last part of a path from any system, as text that a database and a terminal accept."""
    return _NOT_TEXT.sub("\ufffd", re.split(r"[/\\]", sent)[-1])[-255:] or "unnamed"


def folder_path(*outermost_first: str | None) -> str | None:
    """Joins paths from any system, keeping only the innermost few folders whose names may hold a number."""
    names = (name for path in outermost_first for name in re.split(r"[/\\]", path or ""))
    numbered = [base_name(name) for name in names if sum(map(str.isdigit, name)) >= _FEWEST_DIGITS]
    return "/".join(numbered[-_MOST_FOLDERS:]) or None


def as_text(sent: str) -> str:
    """A subject or a sender, as text that a database and a terminal accept. Its lines stay apart."""
    return "\n".join(_NOT_TEXT.sub(" ", line) for line in sent[:_LONGEST_TEXT].splitlines())


def folded_name(name: str) -> str:
    """A name as it is searched for: alike in any letter case, and however a system composes its accents."""
    return unicodedata.normalize("NFKC", name).casefold()[:255]


def copy_name(name: str, *, is_from_own_folder: bool = False) -> str:
    """A name for a copy of the file: recognisable, yet not hidden, executable or special on any system.

    A file that lay in the site's own hot folder keeps any extension but a program's.
    """
    stem, dot, suffix = re.sub(r"[^\w .,()+#-]", "_", name).rpartition(".")
    keeps_own = is_from_own_folder and re.fullmatch("[A-Za-z0-9]{1,12}", suffix) and not _PROGRAM.fullmatch(suffix)
    if not (dot and (keeps_own or dot + suffix.lower() in _HARMLESS)):
        stem, suffix = stem + dot + suffix, "bin"
    stem = stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore").lstrip(" .-") or "unnamed"
    return f"{'_' if _WINDOWS_DEVICE.match(stem) else ''}{stem}.{suffix}"


def is_clutter(name: str) -> bool:
    """Whether it is a file that systems and office programs leave beside documents."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini")
