"""Fit the shipped calibrator, from what `awbflow evaluate --json` made of a corpus from benchmarks.corpus."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from awbflow.domain.calibration import Calibrator
from awbflow.sites import calibrators
from awbflow_admin.evaluation.report import Report
from awbflow_admin.evaluation.scoring import Document


def fit(documents: Sequence[Document], seed: int) -> Calibrator:
    """Without the channel: all of these came by one, which says nothing of how channels differ."""
    wrong: dict[tuple[str, str, str], bool] = defaultdict(bool)
    for one in documents:
        if one.weighing:  # a number counts once for a file, as in `awbflow calibrate`
            wrong[one.file, one.weighing.awb, one.weighing.slice.rpartition("/")[0]] |= one.has_wrong_candidate
    outcomes = [(name, is_wrong) for (_, _, name), is_wrong in wrong.items()]
    return Calibrator.fit(outcomes, f"{len({one.file for one in documents}):,} synthetic documents (seed {seed})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibrator", description=__doc__)
    parser.add_argument("evaluation", type=Path, metavar="EVALUATION")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--seed", type=int, required=True, help="the corpus's, for the label")
    args = parser.parse_args()
    report = msgspec.json.decode(args.evaluation.read_bytes(), type=Report)
    calibrator, policy = fit(report.documents, args.seed), report.policy
    args.out.write_text(calibrators.to_json(calibrator))
    for name, tally in calibrator.slices.items():
        estimate = calibrator.estimate(name, policy.automation.gate)
        fate = policy.loss.choice(estimate.q) if estimate.passes_gate else "FAILS ITS GATE"
        print(f"{name:18}{tally.wrong:3} wrong of {tally.total:<6} q = {estimate.q:.5f} by {estimate.basis:14}{fate}")


if __name__ == "__main__":
    main()
