"""How a site has a language model name its documents, and what comes of it."""

import re
from dataclasses import dataclass
from datetime import time
from enum import StrEnum

from msgspec import Struct, field

from awbflow.domain.addresses import check_url, is_reference
from awbflow.domain.errors import Refused
from awbflow.domain.paperless import LONGEST_NAME, Part

_CLOCK = r"(\d{1,2})(?:[:.h]?(\d\d))?\s*(?:([ap])\.?m\.?)?"
_SPAN = re.compile(rf"\s*{_CLOCK}\s*(?:[-\u2013\u2014]|to)\s*{_CLOCK}\s*", re.IGNORECASE | re.ASCII)


class Api(StrEnum):
    OLLAMA = "ollama"
    OPENAI = "openai"


class Window(Struct, frozen=True):
    """A span of each day, by the site's clock. It crosses midnight if it ends before it starts."""

    start: time
    end: time

    @classmethod
    def typed(cls, text: str) -> "Window":
        try:
            if found := _SPAN.fullmatch(text):
                if bool(found[3]) != bool(found[6]):
                    raise Refused(f"{text!r} could be two windows: give am or pm on both sides, or on neither.")
                window = cls(_clock(*found.groups()[:3]), _clock(*found.groups()[3:]))
                if window.start == window.end:
                    raise Refused('A window must end at another time than it starts. For all day, give --window "".')
                return window
        except ValueError:
            pass
        raise Refused(f"{text!r} is not a window: give two times of day, such as 22:00-06:00.")

    def holds(self, clock: time) -> bool:
        return self.start <= clock < self.end if self.start < self.end else not self.end <= clock < self.start

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


class Tagging(Struct, frozen=True):
    url: str
    model: str
    api: Api = Api.OLLAMA
    token: str | None = None
    """Where it is kept."""
    ca_file: str | None = None
    allow_http: bool = False
    enabled: bool = True
    window: Window | None = None
    max_characters: int = 8000
    context_tokens: int = 8192
    """For Ollama, whose own default would not hold that many characters."""
    max_tags: int = 5
    vocabulary: dict[Part, tuple[str, ...]] = field(default_factory=dict)
    """Beside paperless's."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """What the model may say, and the name to use for it."""
    refuses_unknown: tuple[Part, ...] = ()
    fuzzy_percent: int | None = None
    """How alike a name must be to a known one, to be taken for it."""

    def check(self) -> None:
        check_url(self.url, "model", allow_http=self.allow_http)
        if re.search(r"[?#]|/(api/(chat|generate)|chat/completions)/?$", self.url):
            raise Refused("Give the model server's base URL, such as http://localhost:11434 or https://HOST/v1.")
        if not re.fullmatch(r"[!-~]{1,200}", self.model):
            raise Refused(f"{self.model!r} is not a model's name.")
        if self.token is not None and not is_reference(self.token):
            raise Refused("The token must be a reference, env:VARIABLE or file:PATH, not the token itself.")
        names = (*(name for own in self.vocabulary.values() for name in own), *self.synonyms, *self.synonyms.values())
        for name in names:
            if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
                raise Refused(f"{name!r} cannot be a name: use one line of up to {LONGEST_NAME} characters.")


class Ending(StrEnum):
    TAGGED = "tagged"
    NO_TEXT = "no_text"
    FAILED = "failed"


@dataclass(frozen=True)
class Tagged:
    """What the model made of a submission. Nothing that files or screens reads it."""

    status: Ending
    model: str
    type: str | None = None
    correspondent: str | None = None
    tags: tuple[str, ...] = ()
    new_names: tuple[str, ...] = ()
    """Those among the others that were not in the vocabulary, for a person to review."""
    cause: str | None = None
    """Why it failed."""


def _clock(hours: str, minutes: str | None, half: str | None) -> time:
    hour, minute = int(hours), int(minutes or 0)
    if half and not 1 <= hour <= 12:
        raise ValueError
    if half:
        return time(hour % 12 + 12 * (half.lower() == "p"), minute)
    return time(0 if (hour, minute) == (24, 0) else hour, minute)
