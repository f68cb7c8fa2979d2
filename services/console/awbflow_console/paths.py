"""Where the console's pages are."""

from urllib.parse import urlencode

ROOT = "/console"
SITE = "/sites/{site}"
"""The prefix of a router whose pages are one site's."""


def to(path: str, /, **query: object) -> str:
    """Parameters that are None or empty are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return f"{ROOT}{path}{'?' * bool(given)}{given}"


def at(site: str, path: str = "", /, **query: object) -> str:
    return to(SITE.format(site=site) + path, **query)


def ours(path: str | None) -> str:
    """A path that came with a request, unless it would lead out of the console."""
    return path if path and path.startswith(f"{ROOT}/") and path.isprintable() else to("/")
