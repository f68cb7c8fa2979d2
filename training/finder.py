"""The line finder: a small U-shaped network that marks lines, barcodes and the height of the letters."""

from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from awbflow.documents.readers import model_spec
from awbflow.documents.readers.model_spec import USUAL_HEIGHT, page_input
from awbflow.documents.readers.regions import Grey
from training import examples, typefaces, wording
from training.fitting import begin, export, fit, layer

STEPS, BATCH = 8000, 8
_CROP = 192
_SLANTED_SHARE = 0.3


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
        self.maps = nn.Conv2d(24, 4 * len(model_spec.MAPS), 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """The maps, each folded: a cell's two by two answers lie in four channels."""
        quarter = self.quarter(x)
        eighth = self.eighth(quarter)
        eighth = self.eighth_again(eighth + functional.interpolate(self.sixteenth(eighth), scale_factor=2))
        maps: torch.Tensor = self.maps(self.quarter_again(quarter + functional.interpolate(eighth, scale_factor=2)))
        return maps


def _overprint(page: Grey, slanted: Grey, heights: Grey, chance: Random) -> None:
    """Add a line at an angle. Near an axis only its paleness tells it from an ordinary line."""
    line = typefaces.set_line(wording.line(chance), typefaces.choose(chance), 1, 1, chance.randint(0, 2), boxed=False)
    height, angle = 7 * 4 ** chance.random(), chance.uniform(0, 360)
    is_steep = 17 < angle % 90 < 73
    scale = height / typefaces.CAPITAL
    line = np.asarray(cv2.resize(line, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
    middle = line.shape[1] / 2, (typefaces.BASELINE - typefaces.CAPITAL / 2) * scale
    x, y = chance.uniform(0, _CROP), chance.uniform(0, _CROP)
    placing = cv2.getRotationMatrix2D(middle, -angle, 1) + np.array([[0, 0, x - middle[0]], [0, 0, y - middle[1]]])
    strength = chance.uniform(0.4, 1) if is_steep else chance.uniform(0.25, 0.55)
    if is_steep or height > 14:
        page[:] = page * (1 - cv2.warpAffine(line, placing, (_CROP, _CROP)) * (strength / 255))
        for target, share, value in ((slanted, 0.6, 255), (heights, 0.8, round(4 * height))):
            box = ((x / 2 - 0.25, y / 2 - 0.25), (line.shape[1] / 2, height * share / 2 - 0.8), angle)
            cv2.fillConvexPoly(target, np.round(cv2.boxPoints(box) * 16).astype(np.int32), value, shift=4)


def train(shards: Path, seed: int) -> None:
    begin(seed)
    files = [np.load(path) for path in sorted(shards.glob("*.npz"))]
    pages, answers = (np.concatenate([file[name] for file in files]) for name in ("pages", "answers"))
    chance, lettering, network = np.random.default_rng(seed), Random(seed), Finder()

    def example() -> tuple[np.ndarray, np.ndarray]:
        index, turns = chance.integers(len(pages)), chance.choice([0, 0, 1, 2, 3])
        y, x = chance.integers((pages.shape[1] - _CROP) // 2 + 1, size=2)
        page = np.rot90(pages[index, 2 * y : 2 * y + _CROP, 2 * x : 2 * x + _CROP], turns)
        answer = np.rot90(answers[index, :, y : y + _CROP // 2, x : x + _CROP // 2], turns, (1, 2))
        core, nothing = answer[examples.CORE], np.zeros_like(answer[0])
        cores = (nothing, core) if turns % 2 else (core, nothing)
        page, slanted, heights = page.copy(), nothing.copy(), answer[examples.HEIGHT].copy()
        if chance.random() < _SLANTED_SHARE:
            _overprint(page, slanted, heights, lettering)
        return page_input(page), np.stack([*cores, slanted, answer[examples.BARS], heights, answer[examples.STAMP]])

    def loss() -> torch.Tensor:
        inputs, wanted = (
            torch.from_numpy(np.stack(part)) for part in zip(*(example() for _ in range(BATCH)), strict=True)
        )
        maps = functional.pixel_shuffle(network(inputs[:, None]), 2)
        marks, heights = wanted[:, :4] / 255, wanted[:, 4] / 2
        weights = torch.ones_like(marks) * torch.tensor([1, 1, 1, 0.4])[:, None, None]
        # A tile's own stamps must not join the lines that they touch. Whether they count as slanted is left open.
        weights[:, model_spec.SLANTED] *= 1 - wanted[:, 5] / 255
        marking = functional.binary_cross_entropy_with_logits(maps[:, :4], marks, weights, pos_weight=torch.tensor(1.5))
        on_lines = marks[:, :3].sum(1) * (heights > 0)
        error = (maps[:, model_spec.LOG_HEIGHT] - (heights.clamp(min=1) / USUAL_HEIGHT).log()).abs()
        return 13 * marking + (error * on_lines).sum() / (on_lines.sum() + 1)

    fit(network, loss, STEPS, rate=0.006)
    export(network, "finder", (1, 1, 256, 256), {2: 16 * torch.export.Dim("rows"), 3: 16 * torch.export.Dim("columns")})
