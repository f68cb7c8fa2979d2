"""Checks of URLs, hosts, paths and secret references."""

import re
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

from awbflow.domain.errors import Refused

_HOST = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f:]+")
_REMOTE = re.compile(r"[^/\\]{2,}:[/\\]|(\d+\.){3}\d+:\d+(/|$)|(mailto|ipps?|lpd|smb|s3|https?):", re.IGNORECASE)
_ON_WINDOWS = re.compile(r"[A-Za-z]:[/\\]|\\\\")


def plain_parts(url: str) -> SplitResult | None:
    """Splits a URL. None unless it is printable HTTP or HTTPS with a usable port, and no user or password."""
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.port != 0 and parts.username is None
    except ValueError:
        return None
    return parts if is_plain and url.isprintable() else None


def is_private(parts: SplitResult) -> bool:
    """Whether a call to it is hidden from the network."""
    return parts.scheme == "https" or is_loopback(parts.hostname or "")


def check_url(url: str, what: str, *, allow_http: bool) -> None:
    parts = plain_parts(url)
    if parts is None or " " in url or not _HOST.fullmatch(parts.hostname or ""):
        raise Refused(f"The {what} URL must start with https:// and a host name, and hold no password or space.")
    if not (allow_http or is_private(parts)):
        raise Refused(f"Without TLS the {what} call would cross the network bare: use https://, or give --allow-http.")


def is_address(text: str, *, on_windows: bool) -> bool:
    """Whether what was given as a path names a server or another system's drive, as ipp://host and host:/dir do."""
    return bool(_REMOTE.match(text) or (not on_windows and _ON_WINDOWS.match(text)))


def holds_an_address(path: str) -> bool:
    """Whether a URL was taken for a relative path, and became part of this one, as in /home/ana/ipp:/host."""
    return re.search(r"(^|/)[a-z][a-z0-9+]+:/", path, re.IGNORECASE) is not None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_reference(text: str) -> bool:
    """Whether it says where a secret is kept, as env:VARIABLE or file:PATH."""
    return re.fullmatch(r"env:\w+|file:.+", text) is not None
