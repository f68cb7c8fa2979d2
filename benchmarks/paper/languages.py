"""The phrases of languages.toml."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from benchmarks.paper import words


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    share: int
    phrases: dict[str, list[str]]

    def say(self, rng: Random, key: str) -> str:
        return rng.choice(self.phrases[key])

    @cached_property
    def letters(self) -> str:
        """The characters beyond ASCII that a typeface needs."""
        used = {letter for choices in self.phrases.values() for phrase in choices for letter in phrase}
        return "".join(sorted(letter for letter in used if not letter.isascii()))


def _load() -> dict[str, Language]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    languages = {}
    for code, table in tables.items():
        share, phrases = table.pop("share"), {key: text.split("|") for key, text in table.items()}
        languages[code] = Language(code, share, {"awb": list(words.CAPTIONS.get(code, ())), **phrases})
    return languages


LANGUAGES = _load()
ENGLISH = LANGUAGES["en"]


def any_language(rng: Random) -> Language:
    return rng.choices(list(LANGUAGES.values()), [language.share for language in LANGUAGES.values()])[0]
