"""What a line reader saw, decoded from its network's answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from awbflow.documents.readers.regions import Region
from awbflow.domain.reading import Doubt

SURE = 0.9
_WORTH_NAMING = 0.01
_MOST_OTHERS = 3
_BLANK = 0


@dataclass(frozen=True, slots=True)
class Recognition:
    region: Region
    text: str
    confidences: list[float]
    offsets: list[float]
    """Each character's middle, in pixels from the region's centre in the direction of reading."""
    doubts: tuple[Doubt, ...]

    @property
    def confidence(self) -> float:
        marks = [sure for character, sure in zip(self.text, self.confidences, strict=True) if character != " "]
        return sum(marks) / len(marks) if marks else 0.0


def decode(region: Region, chances: NDArray[np.float32], alphabet: Sequence[str], step_pixels: float) -> Recognition:
    """CTC-decodes `chances`, a row a step. Equal guesses in a row are one character, and blanks part doubles."""
    guesses = chances.argmax(axis=1)
    steps, best = guesses.tolist(), chances[np.arange(len(guesses)), guesses].tolist()
    peaks: list[int] = []
    for step, guess in enumerate(steps):
        if guess == _BLANK:
            continue
        if step == 0 or guess != steps[step - 1]:
            peaks.append(step)
        elif best[step] > best[peaks[-1]]:
            peaks[-1] = step
    while peaks and alphabet[steps[peaks[-1]]] == " ":
        peaks.pop()
    while peaks and alphabet[steps[peaks[0]]] == " ":
        peaks.pop(0)

    text = "".join(alphabet[steps[peak]] for peak in peaks)
    confidences = [best[peak] for peak in peaks]
    doubts = []
    if sum(map(str.isdigit, text)) > 3:  # doubt matters only in numbers
        for index, peak in enumerate(peaks):
            if best[peak] < SURE and text[index] != " ":
                confidences[index], others = _weigh(chances, steps, peak, alphabet)
                if confidences[index] < SURE:
                    doubts.append(Doubt(index, round(confidences[index], 3), others))
    offsets = [(peak + 0.5 - len(steps) / 2) * step_pixels for peak in peaks]
    return Recognition(region, text, confidences, offsets, tuple(doubts))


def _weigh(chances: NDArray[np.float32], steps: list[int], peak: int, alphabet: Sequence[str]) -> tuple[float, str]:
    """A character's confidence and its alternatives. One between two steps shares its chance, which is no doubt."""
    mass = chances[peak].copy()
    for near, beyond in ((peak - 1, peak - 2), (peak + 1, peak + 2)):
        if 0 <= near < len(steps) and steps[near] in (_BLANK, steps[peak]):
            mass += chances[near]
            if 0 <= beyond < len(steps):  # that share is the neighbouring character's
                mass[steps[beyond]] -= chances[near, steps[beyond]]
    mass[_BLANK] = 0
    mass /= max(float(mass.sum()), 1)
    others = sorted(np.flatnonzero(mass > _WORTH_NAMING).tolist(), key=lambda guess: -mass[guess])
    return float(mass[steps[peak]]), "".join(alphabet[guess] for guess in others if guess != steps[peak])[:_MOST_OTHERS]
