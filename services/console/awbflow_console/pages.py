"""Renders Jinja templates, with autoescaping, and redirects with a one-time notice."""

import secrets
from datetime import datetime, timedelta
from http import HTTPStatus

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from awbflow.domain.formats import grouped
from awbflow.domain.ids import now
from awbflow.domain.roles import Role
from awbflow.domain.wording import counted, in_largest_unit
from awbflow_console import cookies, paths

_LONGEST_NOTICE = 400


def duration(span: timedelta | datetime) -> str:
    """Formats a duration, or for a time, how long ago or how far off it is."""
    seconds = abs(now() - span if isinstance(span, datetime) else span).total_seconds()
    return "{} {}".format(*in_largest_unit(seconds, ("d", "h", "min", "s")))


def sentence(code: str) -> str:
    """A code as words, such as "Needs review" for needs_review."""
    return code[:1].upper() + code[1:].replace("_", " ")


TEMPLATES = Environment(
    loader=PackageLoader("awbflow_console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"to": paths.to, "at": paths.at, "Role": Role, "new_token": secrets.token_hex}
TEMPLATES.filters |= {
    "lasting": duration,
    "grouped": grouped,
    "counted": counted,
    "sentence": sentence,
    "number": "{:,}".format,
}


def page(request: Request, template: str, /, *, http_status: int = HTTPStatus.OK, **values: object) -> HTMLResponse:
    """Renders a template. A notice is shown once, on a page that the browser goes to, not one that a script gets."""
    is_shown = request.headers.get("sec-fetch-dest", "document") == "document"
    said = {kind: cookies.read(request, kind) * is_shown for kind in (cookies.NOTICE, cookies.WARNING)}
    filled = TEMPLATES.get_template(template).render({"request": request, "req": None, "site": None} | said | values)
    response = HTMLResponse(filled, http_status)
    for kind in filter(said.get, said):
        cookies.write(request, response, kind, "")
    return response


def redirect(request: Request, path: str, said: str = "", kind: str = cookies.NOTICE) -> RedirectResponse:
    response = RedirectResponse(path, HTTPStatus.SEE_OTHER)
    if said:
        cookies.write(request, response, kind, said[:_LONGEST_NOTICE], seconds=60)
    return response
