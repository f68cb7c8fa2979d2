"""Reads and writes the console's cookies. All are HttpOnly."""

from urllib.parse import quote, unquote

from fastapi import Request, Response

from awbflow_console import paths

SESSION, SITE, NOTICE, WARNING, OIDC = "session", "site", "notice", "warning", "oidc"


def read(request: Request, name: str) -> str:
    return unquote(request.cookies.get(_full_name(request, name), ""))


def write(request: Request, response: Response, name: str, value: str, seconds: int | None = None) -> None:
    """Sets a cookie, or removes it if the value is empty. Without `seconds` it ends with the browser."""
    is_secure, age = request.app.state.context.origin(request).startswith("https:"), seconds if value else 0
    response.set_cookie(_full_name(request, name), quote(value), age, path=paths.ROOT, secure=is_secure, httponly=True)


def is_written(request: Request, response: Response, name: str) -> bool:
    return any(one.startswith(f"{_full_name(request, name)}=") for one in response.headers.getlist("set-cookie"))


def _full_name(request: Request, name: str) -> str:
    """The name with the port, since browsers share cookies between ports and one machine may serve two folders."""
    return f"awbflow{request.url.port or ''}-{name}"
