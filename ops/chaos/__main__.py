"""Send paperwork through a real cluster while breaking it, and check what comes out."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from devstack.errors import StackError
from devstack.servers import Servers
from ops.chaos.run import run
from ops.chaos.workload import FEWEST


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ops.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="chooses the files and the faults")
    parser.add_argument("--submissions", type=int, default=2000, help="how many files to send (default: 2000)")
    parser.add_argument("--keep", action="store_true", help="keep the logs and delivered files of a run that passes")
    options = parser.parse_args()
    if options.submissions < FEWEST:
        parser.error(f"--submissions must be at least {FEWEST}, so that every fault has files to meet")

    (parent := Path("build/chaos").resolve()).mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(prefix=f"seed-{options.seed}-", dir=parent))
    say(f"Starting the servers and drawing {options.submissions} files. Logs are in {root}.")
    with Servers.start() as servers:
        try:
            report = run(servers, root, options.seed, options.submissions, say)
        finally:
            for server in servers:
                shutil.copy(server.log, root)
    print(f"\n{report}")
    if report.has_passed and not options.keep:
        shutil.rmtree(root)
    else:
        findings = [*(f"{one.breach}: {one.what}" for one in report.findings), *report.mishaps]
        (root / "findings.txt").write_text("".join(f"{line}\n" for line in findings), encoding="utf-8")
        print(f"Every finding, the logs and the delivered files are in {root}.")
    return 0 if report.has_passed else 1


def say(text: str) -> None:
    """With the time as the services' logs give it."""
    print(time.strftime("%H:%M:%S", time.gmtime()), text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except StackError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
