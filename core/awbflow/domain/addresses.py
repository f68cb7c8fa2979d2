"""Where outside services and secrets are to be found."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from awbflow.domain.errors import Refused

_HOST = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f:]+")


def check_url(url: str, what: str, *, allow_http: bool) -> None:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        is_sound = parts.scheme in ("http", "https") and parts.port != 0 and _HOST.fullmatch(host)
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url or parts.username is not None:
        raise Refused(f"The {what} URL must start with https:// and a host name, and hold no password or space.")
    if parts.scheme == "http" and not (allow_http or is_loopback(host)):
        raise Refused(f"Without TLS the {what} call would cross the network bare: use https://, or give --allow-http.")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_reference(text: str) -> bool:
    """Whether it says where a secret is kept."""
    return re.fullmatch(r"env:\w+|file:.+", text) is not None
