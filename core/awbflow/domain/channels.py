"""The channels: the ways in which a file reaches awbflow."""

from enum import StrEnum
from typing import Self


class Channel(StrEnum):
    label: str
    """In a table's cell."""
    phrase: str
    """After "received by"."""

    HTTP = "http", "API", "the API"
    FOLDER = "folder", "Hot folder", "the hot folder"
    MAIL = "mail", "Mail", "mail"
    PATH = "path", "Command line", "the command line"
    CONSOLE = "console", "Console", "upload"
    PAPERLESS = "paperless", "Paperless", "paperless-ngx"

    def __new__(cls, code: str, label: str, phrase: str) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.label, member.phrase = code, label, phrase
        return member
