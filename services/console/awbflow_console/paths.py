"""Builds the console's URLs."""

from urllib.parse import urlencode

ROOT = "/console"
SITE = "/sites/{site}"
"""The prefix of a router whose pages are one site's."""


def to(path: str, /, **query: object) -> str:
    """A console URL. Parameters that are None or empty are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return f"{ROOT}{path}{'?' * bool(given)}{given}"


def at(site: str, path: str = "", /, **query: object) -> str:
    """The URL of one of a site's pages."""
    return to(SITE.format(site=site) + path, **query)


def safe_redirect(path: str | None) -> str:
    """A path that came with a request, or the home page if it would lead out of the console."""
    return path if path and path.startswith(f"{ROOT}/") and path.isprintable() else to("/")
