"""The names that a site already uses, and how a model's words are brought to them. No I/O."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from msgspec import Struct
from rapidfuzz import fuzz, process

from awbflow.domain.paperless import Part
from awbflow.domain.tagging import Ending, Tagged, Tagging

MOST_OFFERED = 150
"""Of each part."""
_LONGEST_NEW_NAME = 60
# A new name may end up in other documents' prompts and on people's screens.
_NOT_IN_A_NAME = re.compile(r"""[<>\[\]{}"`\\|]|://|www\.|@|^[=+-]|(\d[ .-]?){8}""")


class Answer(Struct, forbid_unknown_fields=True):
    document_type: str | None
    correspondent: str | None
    tags: list[str]

    @property
    def is_empty(self) -> bool:
        """Whether a field is blank, or all are null. Null says that nothing fits, which cannot be so of all three."""
        names = [name for name in (self.document_type, self.correspondent, *self.tags) if name is not None]
        return not names or not all(map(key_of, names))


def key_of(name: str) -> str:
    """A name's key, which is alike in any letter case, spacing and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


@dataclass(frozen=True)
class Vocabulary:
    known: Mapping[Part, Mapping[str, str]]
    """Each name in its own spelling, by its key. The most used come first."""
    reserved: Collection[str]
    """The keys of tags that say how work stands. The model is not shown them, and cannot give them."""

    @classmethod
    def of(cls, names: Mapping[Part, Iterable[str]], reserved: Iterable[str]) -> "Vocabulary":
        kept_out, known = set(map(key_of, reserved)), {part: dict[str, str]() for part in Part}
        for part, own in names.items():
            for name in own:
                if (key := key_of(name)) and not (part is Part.TAGS and key in kept_out):
                    known[part].setdefault(key, name)
        return cls(known, kept_out)

    def offered(self, part: Part, text: str) -> list[str]:
        """The names to show the model. Of too many, those in the text go first. All still count in the answer."""
        if len(known := self.known[part]) <= MOST_OFFERED:
            return list(known.values())
        words = f" {key_of(text)} "
        return [known[key] for key in sorted(known, key=lambda key: f" {key} " not in words)[:MOST_OFFERED]]

    def resolve(self, answer: Answer, tagging: Tagging) -> Tagged:
        """Maps the model's words to the site's names, by key, synonym or fuzzy match, and says which are new."""

        def settled(part: Part, said: Iterable[str | None]) -> list[str]:
            names = (self._name_for(part, one, tagging) for one in said if one)
            return list({key_of(name): name for name in names if name}.values())

        chosen = {
            Part.TYPE: settled(Part.TYPE, [answer.document_type]),
            Part.CORRESPONDENT: settled(Part.CORRESPONDENT, [answer.correspondent]),
            Part.TAGS: settled(Part.TAGS, answer.tags),
        }
        chosen[Part.TAGS].sort(key=lambda tag: key_of(tag) not in self.known[Part.TAGS])  # the cap cuts new ones first
        del chosen[Part.TAGS][tagging.max_tags :]
        given = set(tagging.synonyms.values())
        new = (name for part, own in chosen.items() for name in own if key_of(name) not in self.known[part])
        kind, correspondent = (next(iter(chosen[part]), None) for part in (Part.TYPE, Part.CORRESPONDENT))
        new_names = tuple(dict.fromkeys(name for name in new if name not in given))
        return Tagged(Ending.TAGGED, tagging.model, kind, correspondent, tuple(chosen[Part.TAGS]), new_names)

    def _name_for(self, part: Part, said: str, tagging: Tagging) -> str | None:
        known, synonyms = self.known[part], {key_of(one): name for one, name in tagging.synonyms.items()}
        name = synonyms.get(key_of(said), " ".join(said.split()))
        if (key := key_of(name)) in known:
            return known[key]
        if not key or (part is Part.TAGS and key in self.reserved):
            return None
        if key_of(said) in synonyms:
            return None if part in tagging.refuses_unknown else name
        if tagging.fuzzy_percent:
            # "Form 7501" is not a slip of "Form 7512".
            same_digits = [one for one in known if re.findall(r"\d+", one) == re.findall(r"\d+", key)]
            if near := process.extractOne(key, same_digits, scorer=fuzz.ratio, score_cutoff=tagging.fuzzy_percent):
                return known[near[0]]
        is_fit = len(name) <= _LONGEST_NEW_NAME and name.isprintable() and not _NOT_IN_A_NAME.search(name)
        is_a_name = is_fit and key not in ("null", "none", "unknown", "n a")
        return name if is_a_name and part not in tagging.refuses_unknown else None
