"""CPU for each stage, latency, scaling and memory of the cluster form. Exits non-zero if it misses a target."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec

from awbflow.infra.telemetry import logs
from awbflow_admin import wiring
from awbflow_admin.capacity.costs import Cost, Costs
from awbflow_cli.output.tables import print_table
from benchmarks.cluster import measures
from benchmarks.cluster.paperwork import PACKET_PAGES, PACKET_SCANS, Paperwork, paperwork
from benchmarks.cluster.stack import STAGES, Stack, Usage, started
from benchmarks.memory import resident
from benchmarks.paper.fonts import require_fonts
from benchmarks.targets import conclude
from devstack.servers import Servers

MOST_PACKET_SECONDS, MOST_PLUMBING_SECONDS, MOST_LATENCY_SECONDS = 3, 0.06, 0.5
LEAST_SCALING, MOST_GROWTH = 1.7, 1.15
PACKETS, HARD_SCANS, ALONE, SCANS = 12, 4, 40, 160
Targets = dict[str, bool]


def memory(stack: Stack) -> dict[str, int]:
    return {name: resident(one.process) for name, one in stack.stages.items()}


def when_idle(stack: Stack, draw: Paperwork) -> tuple[Targets, dict[str, float]]:
    """Also how long each stage takes by the clock over one small file."""
    before = measures.seconds_on_events(stack)
    seconds = measures.latencies(stack, draw.text_files(ALONE))
    stack.settle()
    taken = {name: (after - before[name]) / ALONE for name, after in measures.seconds_on_events(stack).items()}
    median, p95 = (statistics.quantiles(seconds, n=20, method="inclusive")[at] for at in (9, 18))
    figure = (
        f"a text file is decided in {median * 1000:.0f} ms ({max(seconds) * 1000:.0f} at most), p95 {p95 * 1000:.0f}"
    )
    return {f"{figure} (target: under {MOST_LATENCY_SECONDS * 1000:.0f})": p95 < MOST_LATENCY_SECONDS}, taken


def overhead(usage: Usage) -> Targets:
    own = sum(usage.own_cpu.values())
    figure = f"the services use {own * 1000:.0f} ms a file outside their sandboxes, plumbing and all"
    return {f"{figure} (target: under {MOST_PLUMBING_SECONDS * 1000:.0f})": own < MOST_PLUMBING_SECONDS}


def under_a_flood(stack: Stack, draw: Paperwork, files: int) -> tuple[Targets, Usage]:
    few, at_first = stack.cost(draw.text_files(files)), sum(memory(stack).values())
    many, at_last = stack.cost(draw.text_files(10 * files)), sum(memory(stack).values())
    cost, size = sum(many.cpu.values()) / sum(few.cpu.values()), at_last / at_first
    growth = f"at {10 * files:,} files against {files:,}, CPU a file is {cost:.2f} times and memory {size:.2f}"
    return overhead(many) | {f"{growth} (target: {MOST_GROWTH})": max(cost, size) <= MOST_GROWTH}, many


def with_two_readers(stack: Stack, draw: Paperwork) -> Targets:
    """In turns, so that a drift in the machine's speed falls on both alike."""
    clock, cpu = defaultdict[int, float](float), defaultdict[int, float](float)
    for workers in 1, 2, 2, 1:
        seconds, used = measures.ocr_seconds(stack, draw.scans(6), draw.scans(SCANS), workers)
        clock[workers] += seconds
        cpu[workers] += used
    gain, busy = clock[1] / clock[2], " and ".join(f"{cpu[workers] / clock[workers]:.2f}" for workers in (1, 2))
    print(
        f"One and two OCR workers keep {busy} cores busy. With two, a file takes {cpu[2] / cpu[1]:.2f} times the CPU."
    )
    return {f"two OCR workers read {gain:.2f} times as fast as one (target: {LEAST_SCALING})": gain >= LEAST_SCALING}


def costs_of(usages: tuple[Usage, Usage, Usage, Usage], taken: dict[str, float]) -> Costs:
    """From a one-page file, a text packet, a packet with scans and a hard scan."""

    def fitted(of: Callable[[Usage], dict[str, float]]) -> dict[str, Cost]:
        costs = {}
        for name in of(usages[0]):
            file, text, mixed, hard = (of(usage)[name] for usage in usages)
            parts = file, (text - file) / (PACKET_PAGES - 1), (mixed - text) / PACKET_SCANS, hard * (name == "ocr-deep")
            costs[name] = Cost(*(float(f"{max(0, part):.3g}") for part in parts))
        return costs

    stages = fitted(lambda usage: usage.cpu)
    waiting = {name: round(max(0, taken[name] - cost.file), 3) for name, cost in stages.items()}
    model = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    machine = f"{wiring.cores()} cores of {model.partition(':')[2].strip()}"
    return Costs(machine, stages, waiting, fitted(lambda usage: usage.server_cpu), fitted(lambda usage: usage.stored))


def show(small: Usage, packet: Usage, sizes: dict[str, int]) -> None:
    def row(name: str, *seconds: float, size: str = "") -> tuple[str, ...]:
        return name, *(f"{one * 1000:.1f}" for one in seconds), size

    columns = small.cpu, small.own_cpu, packet.cpu, packet.own_cpu
    rows = [row(name, *(one[name] for one in columns), size=f"{sizes[name] / 1e6:.0f}") for name in STAGES]
    rows.append(row("all", *(sum(one.values()) for one in columns), size=f"{sum(sizes.values()) / 1e6:.0f}"))
    print_table(("CPU MS", "ONE PAGE", "NOT IN SANDBOXES", "PACKET", "NOT IN SANDBOXES", "MEMORY, MB"), rows)
    servers = [row(name, small.server_cpu[name], packet.server_cpu[name]) for name in small.server_cpu]
    print_table(("\nCPU MS", "ONE PAGE", "PACKET", ""), servers)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--files", type=int, default=100, help="in the small flood; the large has ten times as many")
    parser.add_argument("--costs", type=Path, default=Path("build/bench/costs.json"), help="written for awbflow plan")
    parser.add_argument("--overhead", action="store_true", help="measure only that, in the large flood")
    args, draw = parser.parse_args(), paperwork()
    require_fonts()
    logs.configure("warning", as_json=False)
    with (
        tempfile.TemporaryDirectory(prefix="bench-cluster-") as folder,
        Servers.start() as servers,
        started(servers, Path(folder)) as stack,
    ):
        if args.overhead:
            stack.cost(draw.text_files(20))
            usage = stack.cost(draw.text_files(10 * args.files))
            print_table(
                ("CPU MS", "NOT IN SANDBOXES"), [(name, f"{one * 1000:.1f}") for name, one in usage.own_cpu.items()]
            )
            conclude(overhead(usage))
        stack.send([*draw.text_files(50), *draw.packets(2), *draw.hard_scans(1)])  # starts every sandbox
        stack.settle()
        targets, taken = when_idle(stack, draw)
        flooded, small = under_a_flood(stack, draw, args.files)
        text, packet = stack.cost(draw.packets(PACKETS, scans=0)), stack.cost(draw.packets(PACKETS))
        hard = stack.cost(draw.hard_scans(HARD_SCANS), "needs_review")
        show(small, packet, memory(stack))
        seconds = sum(packet.cpu.values())
        figure = f"a packet of {PACKET_PAGES} pages, {PACKET_SCANS} of them scans, costs {seconds:.2f} CPU seconds"
        targets |= {f"{figure} (target: under {MOST_PACKET_SECONDS})": seconds < MOST_PACKET_SECONDS} | flooded
        args.costs.parent.mkdir(parents=True, exist_ok=True)
        costs = msgspec.json.encode(costs_of((small, text, packet, hard), taken))
        args.costs.write_bytes(msgspec.json.format(costs) + b"\n")
        print(f"\nTo size a cluster by these costs: awbflow plan FILES_A_DAY --costs {args.costs}", flush=True)
        targets |= with_two_readers(stack, draw)
    conclude(targets)


if __name__ == "__main__":
    main()
