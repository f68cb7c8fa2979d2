"""The line finder: a small U-shaped network that marks lines, barcodes and the height of the letters."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from awbflow.readers import conventions
from awbflow.readers.conventions import USUAL_HEIGHT, page_input
from training import examples
from training.fitting import begin, export, fit, layer

STEPS, BATCH = 7000, 8
_CROP = 192


class Finder(nn.Module):
    """Widths are multiples of eight, which onnxruntime's AVX2 kernels need to run at full speed."""

    def __init__(self) -> None:
        super().__init__()
        self.quarter = nn.Sequential(layer(1, 24, 6, 4), layer(24, 16))
        self.eighth = nn.Sequential(layer(16, 32, stride=2), layer(32, 32))
        self.sixteenth = nn.Sequential(
            layer(32, 40, stride=2), layer(40, 40, padding=2, dilation=2), layer(40, 32, 1, padding=0)
        )
        self.eighth_again = nn.Sequential(layer(32, 24), layer(24, 16, 1, padding=0))
        self.quarter_again = layer(16, 24)
        self.maps = nn.Conv2d(24, 16, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Four maps, each folded: a cell's two by two answers lie in four channels."""
        quarter = self.quarter(x)
        eighth = self.eighth(quarter)
        eighth = self.eighth_again(eighth + functional.interpolate(self.sixteenth(eighth), scale_factor=2))
        maps: torch.Tensor = self.maps(self.quarter_again(quarter + functional.interpolate(eighth, scale_factor=2)))
        return maps


def train(shards: Path, seed: int) -> None:
    begin(seed)
    files = [np.load(path) for path in sorted(shards.glob("*.npz"))]
    pages, answers = (np.concatenate([file[name] for file in files]) for name in ("pages", "answers"))
    chance, network = np.random.default_rng(seed), Finder()

    def example() -> tuple[np.ndarray, np.ndarray]:
        index, turns = chance.integers(len(pages)), chance.choice([0, 0, 1, 2, 3])
        y, x = chance.integers((pages.shape[1] - _CROP) // 2 + 1, size=2)
        page = np.rot90(pages[index, 2 * y : 2 * y + _CROP, 2 * x : 2 * x + _CROP], turns)
        answer = np.rot90(answers[index, :, y : y + _CROP // 2, x : x + _CROP // 2], turns, (1, 2))
        core, nothing = answer[examples.CORE], np.zeros_like(answer[0])
        cores = (nothing, core) if turns % 2 else (core, nothing)
        return page_input(page), np.stack([*cores, *answer[[examples.BARS, examples.HEIGHT, examples.IGNORE]]])

    def loss() -> torch.Tensor:
        inputs, wanted = (
            torch.from_numpy(np.stack(part)) for part in zip(*(example() for _ in range(BATCH)), strict=True)
        )
        maps = functional.pixel_shuffle(network(inputs[:, None]), 2)
        marks, heights, counted = wanted[:, :3] / 255, wanted[:, 3] / 2, 1 - wanted[:, 4:] / 255
        weights = counted * torch.tensor([1, 1, 0.4])[:, None, None]
        marking = functional.binary_cross_entropy_with_logits(maps[:, :3], marks, weights, pos_weight=torch.tensor(1.5))
        on_lines = marks[:, :2].sum(1) * (heights > 0)
        error = (maps[:, conventions.LOG_HEIGHT] - (heights.clamp(min=1) / USUAL_HEIGHT).log()).abs()
        return 10 * marking + (error * on_lines).sum() / (on_lines.sum() + 1)

    fit(network, loss, STEPS, rate=0.006)
    export(network, "finder", (1, 1, 256, 256), {2: 16 * torch.export.Dim("rows"), 3: 16 * torch.export.Dim("columns")})
