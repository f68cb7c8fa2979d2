"""paperless's tags, types, correspondents and custom fields, by name."""

from collections.abc import Mapping

from msgspec import Struct

from awbflow.domain.paperless import Names, Part
from awbflow.paperless.api import PaperlessApi, Refusal

FIELDS = "custom_fields"
PATHS = {Part.TAGS: "tags", Part.TYPE: "document_types", Part.CORRESPONDENT: "correspondents"}
_NO_MATCHING = 0  # or paperless would learn to give it to other documents
_OURS = "made by awbflow"  # kept as the pattern to match, which that leaves unused


class Named(Struct):
    id: int
    name: str
    data_type: str | None = None
    document_count: int = 0
    is_inbox_tag: bool = False
    parent: int | None = None
    match: str = ""

    @property
    def is_ours(self) -> bool:
        return self.match == _OURS


def find(api: PaperlessApi, path: str, name: str) -> Named | None:
    """Finds one by name in any letter case, but in this one if there is a choice."""
    alike = [one for one in api.every(path, Named, {"name__iexact": name}) if one.name.casefold() == name.casefold()]
    return min(alike, key=lambda one: one.name != name, default=None)


def id_of(api: PaperlessApi, part: Part, name: str) -> int:
    """The id of a tag, type or correspondent, made if need be. A new one has no owner, so every user sees it."""
    values = {"owner": None, "matching_algorithm": _NO_MATCHING, "match": _OURS}
    return _found_or_made(api, PATHS[part], name, values).id


def fields(api: PaperlessApi, names: Names) -> tuple[Named, Named]:
    """Our custom fields, made if need be: one for the AWB, and one for the processed flag."""
    return _field(api, names.awb_field, "string", "longtext"), _field(api, names.processed_field, "boolean")


def _field(api: PaperlessApi, name: str, *types: str) -> Named:
    field = _found_or_made(api, FIELDS, name, {"data_type": types[0]})
    if field.data_type not in types:
        raise Refusal(f"The custom field {name!r} is not of type {types[0]}: name another with paperless set --name.")
    return field


def _found_or_made(api: PaperlessApi, path: str, name: str, values: Mapping[str, object]) -> Named:
    if found := find(api, path, name):
        return found
    try:
        return api.ask("POST", path, Named, body={"name": name, **values})
    except Refusal:
        if found := find(api, path, name):  # another worker has just made it
            return found
        raise
