"""Applies commands' options to a site's settings. An option that is not given changes nothing."""

from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from awbflow.domain.addresses import is_reference
from awbflow.domain.errors import Refused
from awbflow.domain.paperless import Part
from awbflow.domain.sites import FolderChannel, HttpChannel, Site
from awbflow.domain.targets import FolderTarget

S = TypeVar("S", bound=Struct)


def with_given(before: S, **fields: object) -> S:
    return replace(before, **{name: value for name, value in fields.items() if value is not None})


def renamed(names: S, pairs: list[str] | None) -> S:
    """Applies each --name OURS=THEIRS."""
    fields = {field.replace("_", "-"): field for field in names.__struct_fields__}
    for pair in pairs or ():
        ours, equals, theirs = pair.partition("=")
        if not equals or ours not in fields:
            raise Refused(f"Give --name as OURS=THEIRS, where OURS is one of: {', '.join(fields)}.")
        names = replace(names, **{fields[ours]: theirs})
    return names


def full_path(ca_file: str | None) -> str | None:
    return ca_file and str(Path(ca_file).expanduser().absolute())


def with_ca_file(before: S, ca_file: str | None) -> S:
    """Applies --ca-file, of which "" is stored as None."""
    return before if ca_file is None else replace(before, ca_file=full_path(ca_file) or None)


def with_folder(site: Site, path: Path | None) -> Site:
    if path is None:
        return site
    before, place = site.folder_targets.get("folder"), str(path.absolute())
    folder = replace(before, path=place) if before else FolderTarget(place)
    return replace(site, targets=site.targets | {"folder": folder})


def with_inbox(site: Site, path: Path | None, subfolders: bool | None) -> Site:
    inbox = FolderChannel(str(path.absolute())) if path else site.channels.get("inbox")
    if subfolders is not None:
        if not isinstance(inbox, FolderChannel):
            raise Refused(f"Site {site.name} has no hot folder: give --inbox.")
        inbox = replace(inbox, subfolders=subfolders)
    return replace(site, channels=site.channels | {"inbox": inbox}) if inbox else site


def with_http(site: Site, is_on: bool | None, per_minute: int | None) -> Site:
    if is_on is False or not (is_on or site.http):
        if per_minute is not None:
            raise Refused("A rate limit belongs to the HTTP channel, which is off: add --http.")
        return without_channel(site, "http")
    http = site.http or HttpChannel() if per_minute is None else HttpChannel(per_minute or None)
    return replace(site, channels=site.channels | {"http": http})


def without_channel(site: Site, name: str) -> Site:
    return replace(site, channels={key: channel for key, channel in site.channels.items() if key != name})


def with_secrets(site: Site, secrets: list[str] | None) -> Site:
    references = dict(site.secrets)
    for secret in secrets or []:
        name, equals, references[name] = secret.partition("=")
        if not (name and equals):
            raise Refused("Give a secret as NAME=env:VARIABLE or NAME=file:PATH.")
    return replace(site, secrets={name: reference for name, reference in references.items() if reference})


def secret_reference(given: str, option: str, what: str = "secret") -> str:
    """Checks a secret's reference, and makes a file's path absolute, since its service starts in another folder."""
    if not is_reference(given):
        raise Refused(f"{option} takes where the {what} is kept, as file:PATH or env:VARIABLE, not the {what} itself.")
    kind, _, place = given.partition(":")
    return f"file:{Path(place).expanduser().absolute()}" if kind == "file" else given


def token_reference(given: str | None) -> str | None:
    return None if given is None else secret_reference(given, "--token", "token")


def parse_parts(given: list[str] | None, option: str) -> tuple[Part, ...] | None:
    """Parses names of parts. Each may be singular or plural, and several may be parted by commas."""
    if given is None:
        return None
    words = {word.strip().lower().removesuffix("s") for one in given for word in one.split(",")} - {""}
    parts = tuple(part for part in Part if part.removesuffix("s") in words)
    if len(parts) < len(words):
        raise Refused(f'{option} takes {", ".join(Part)}, or "" for none.')
    return parts
