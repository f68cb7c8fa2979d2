"""Reading one line of text."""

from dataclasses import dataclass

import numpy as np

from awbflow.readers.models import Grey, Network, resized

_HEIGHT = 48
_NARROWEST, _WIDEST = 16, 4000
_BLANK = 0


@dataclass(frozen=True, slots=True)
class Character:
    text: str
    confidence: float
    x: float
    """Its middle, in pixels from the left of the image given."""


@dataclass(frozen=True, slots=True)
class Recognition:
    characters: tuple[Character, ...]

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters).strip()

    @property
    def confidence(self) -> float:
        marks = [character.confidence for character in self.characters if not character.text.isspace()]
        return sum(marks) / len(marks) if marks else 0.0


class Recogniser:
    def __init__(self) -> None:
        self._network = Network("PP-OCRv6_rec_small.onnx")
        self._alphabet = ["", *self._network.metadata["character"].split("\n"), " "]

    def read(self, line: Grey) -> Recognition:
        """`line` shows one upright line, at any size. The cost is in proportion to its width over its height."""
        height, width = line.shape
        scores = self._network.run(resized(line, min(max(width * _HEIGHT // height, _NARROWEST), _WIDEST), _HEIGHT))
        # One guess for each narrow column. A run of equal guesses is one character; a blank parts doubled ones.
        guesses = scores.argmax(axis=1)
        starts = np.flatnonzero(np.diff(guesses, prepend=-1)).tolist()
        return Recognition(
            tuple(
                Character(
                    text=self._alphabet[guesses[start]],
                    confidence=float(scores[start:end, guesses[start]].max()),
                    x=(start + end) / 2 / len(guesses) * width,
                )
                for start, end in zip(starts, [*starts[1:], len(guesses)], strict=True)
                if guesses[start] != _BLANK
            )
        )
