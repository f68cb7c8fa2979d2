"""Send paperwork through a real cluster while breaking it, and check what comes out."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from devstack import network
from devstack.errors import StackError
from devstack.install import install
from devstack.ports import Host
from devstack.servers import Servers
from ops.chaos.run import run
from ops.chaos.schedule import HOSTS
from ops.chaos.workload import FEWEST, FEWEST_IN_FULL


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ops.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="chooses the files and the faults")
    parser.add_argument("--submissions", type=int, default=2500, help="how many files to send (default: 2500)")
    parser.add_argument("--short", action="store_true", help="the short form: one broker, and no test hosts")
    parser.add_argument("--keep", action="store_true", help="keep the logs and delivered files of a run that passes")
    options = parser.parse_args()
    if options.submissions < (fewest := FEWEST if options.short else FEWEST_IN_FULL):
        parser.error(f"--submissions must be at least {fewest}, so that every fault has files to meet")
    if not options.short:
        install()  # while registries can be reached
        try:
            network.enter_private_network()
        except StackError as error:
            sys.exit(f"{error}\nThe full run needs them for its partitions, so nothing was run. --short needs none.")

    (parent := Path("build/chaos").resolve()).mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(prefix=f"seed-{options.seed}-", dir=parent))
    say(f"Starting the servers and drawing {options.submissions} files. Logs are in {root}.")
    joined = nullcontext(dict[str, Host]()) if options.short else network.joined_hosts(HOSTS)
    with joined as hosts, Servers.start(hosts) as servers:
        try:
            report = run(servers, hosts, root, options.seed, options.submissions, say)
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that nothing is left running, or frozen
    try:
        sys.exit(main())
    except StackError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
