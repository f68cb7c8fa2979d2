"""What the Makefile calls, from the root of the checkout."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devstack import chromium, demo, libreoffice, ollama, releases, stack
from devstack.errors import StackError
from devstack.install import install

DEMO = Path("build/demo")
STACK = Path("build/stack")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m devstack")
    parser.add_argument("command", choices=["install", "draw", "up", "down"])
    match parser.parse_args().command:
        case "install":
            # Conda's installs share a cache of packages, so they take turns. So do Debian's, meanwhile.
            with ThreadPoolExecutor(1) as pool:
                programs = [pool.submit(one.install) for one in (chromium, libreoffice)]
                install()
                ollama.install()
                for version in releases.RELEASES:
                    releases.install(version)
                for one in programs:
                    one.result()
        case "draw":
            demo.draw(DEMO)
        case "up":
            services = stack.up(STACK.resolve(), DEMO / "awbs.xlsx")
            print(stack.how_to_try(services, STACK, DEMO / "documents"))
        case "down":
            stopped = stack.down(STACK)
            print(f"Stopped {stopped} processes. Their data stays in {STACK}." if stopped else "Nothing was running.")


if __name__ == "__main__":
    try:
        main()
    except StackError as error:
        sys.exit(str(error))
