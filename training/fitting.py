"""The training loop that both networks share, and their export."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

WEIGHTS = Path(__file__).parents[1] / "core" / "awbflow" / "documents" / "readers" / "weights"
_REPORTS = 40


def begin(seed: int) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # sums in a fixed order, and leaves a core for the other network
    torch.set_flush_denormal(True)


def layer(
    inputs: int, outputs: int, kernel: Any = 3, stride: Any = 1, padding: Any = 1, dilation: Any = 1
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def fit(network: nn.Module, loss_of_next_batch: Callable[[], torch.Tensor], steps: int, rate: float) -> None:
    """Muon for the inner layers, which learns in far fewer steps than Adam alone."""
    network.to(memory_format=torch.channels_last)
    _, *inner, _ = (weight for weight in network.parameters() if weight.ndim == 4)
    rest = [weight for weight in network.parameters() if all(weight is not one for one in inner)]
    adam = torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0.01)
    momenta = [torch.zeros_like(weight) for weight in inner]
    total, started = 0.0, time.process_time()
    for step in range(1, steps + 1):
        now = rate * min(step / 60, 1, 0.01 + (1 - step / steps) / 0.7)
        adam.param_groups[0]["lr"] = now
        network.zero_grad()
        loss = loss_of_next_batch()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        adam.step()
        with torch.no_grad():
            for weight, momentum in zip(inner, momenta, strict=True):
                _muon_step(weight, momentum, now)
        total += loss.item()
        if step % (steps // _REPORTS) == 0:
            print(
                f"{step}/{steps} loss {total / (steps // _REPORTS):.4f} {time.process_time() - started:.0f} s",
                flush=True,
            )
            total = 0
    network.eval()


def _muon_step(weight: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Momentum, made near orthogonal by Newton-Schulz steps. torch's own takes no convolutions."""
    assert weight.grad is not None
    momentum.lerp_(weight.grad, 0.08)
    update = weight.grad.lerp(momentum, 0.92).reshape(len(weight), -1)
    update = update / (update.norm() + 1e-7)
    for _ in range(4):
        square = update @ update.T
        update = 3.4445 * update + (-4.775 * square + 2.0315 * square @ square) @ update
    weight.mul_(1 - rate * 0.05).sub_(update.view(weight.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5)


def export(network: nn.Module, name: str, shape: tuple[int, ...], varying: dict[int, Any]) -> None:
    network.to(memory_format=torch.contiguous_format)
    program = torch.onnx.export(
        network, (torch.zeros(shape),), input_names=["x"], dynamic_shapes=[varying], verbose=False
    )
    assert program is not None
    model = program.model_proto
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del part.metadata_props[:]  # stack traces, with the trainer's paths in them
    del model.graph.value_info[:]
    onnx.save(model, WEIGHTS / f"{name}.onnx")
