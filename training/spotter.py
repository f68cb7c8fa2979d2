"""The spotter: a small convolutional CTC reader of whole lines, taught mostly digits."""

from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from awbflow.documents.readers.model_spec import ALPHABET, FRAMING, GAP, STEP, line_input
from training.fitting import begin, export, fit, layer

STEPS = 16_000
_STRIP = 6400  # columns a batch; a fixed shape spares oneDNN compiling new kernels
_WIDTH = 112
_DIGIT_WEIGHT = 2


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.columns = nn.Sequential(
            layer(1, 16, 5, 2, 2),
            layer(16, 40, stride=2),
            layer(40, 48, stride=(2, 1)),
            layer(48, _WIDTH, (3, 1), padding=0),
        )
        self.context = nn.ModuleList(layer(_WIDTH, _WIDTH, (1, 3), 1, (0, reach), (1, reach)) for reach in (1, 2, 3))
        self.characters = nn.Conv2d(_WIDTH, len(ALPHABET) + 1, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.columns(x)
        for wider in self.context:
            x = x + wider(x)
        scores: torch.Tensor = self.characters(x)
        return scores


def train(shards: Path, seed: int) -> None:
    begin(seed)
    lines: list[tuple[np.ndarray, list[int]]] = []
    for file in map(np.load, sorted(shards.glob("*.npz"))):
        cuttings = np.split(file["strip"], np.cumsum(file["widths"])[:-1], axis=1)
        lines += [
            (cutting, [ALPHABET.index(c) for c in label])
            for cutting, label in zip(cuttings, file["labels"], strict=True)
        ]
    chance, network = np.random.default_rng(seed), Spotter()
    order = (lines[index] for _ in count() for index in chance.permutation(len(lines)))

    def loss() -> torch.Tensor:
        batch, room = [], _STRIP
        while (room := room - (line := next(order))[0].shape[1] - GAP) >= 0:
            batch.append(line)
        steps = torch.tensor([cutting.shape[1] // STEP for cutting, _ in batch])
        starts = (steps + GAP // STEP).cumsum(0) - steps
        strip = np.zeros((FRAMING.rows, _STRIP), np.float32)  # end to end, as the product gives them
        for (cutting, _), start in zip(batch, starts.tolist(), strict=True):
            strip[:, start * STEP :][:, : cutting.shape[1]] = line_input(np.ascontiguousarray(cutting))
        scores = network(torch.from_numpy(strip)[None, None])[0, :, 0].T
        frames = torch.arange(int(steps.max()))[:, None]
        by_line = scores[(starts + frames).clamp(max=len(scores) - 1)]

        lengths = torch.tensor([len(label) for _, label in batch])
        targets = torch.tensor([character for _, label in batch for character in label])
        each = functional.ctc_loss(
            by_line[..., :-1].log_softmax(2), targets, steps, lengths, reduction="none", zero_infinity=True
        )
        weights = torch.tensor([_DIGIT_WEIGHT if sum(c <= 10 for c in label) > 6 else 1 for _, label in batch]) * (
            lengths > 0
        )
        # Some lines are worn past reading. The square root keeps them from drowning the rest.
        reading = (weights * 2 * ((each + 4).sqrt() - 2)).sum() / weights.sum()
        lean = (by_line[..., -1] * (frames < steps)).sum(0) / steps
        return reading + functional.binary_cross_entropy_with_logits(lean, (lengths == 0).float())

    fit(network, loss, STEPS, rate=0.005)
    export(network, "spotter", (1, 1, FRAMING.rows, 256), {3: STEP * torch.export.Dim("steps", min=4)})
