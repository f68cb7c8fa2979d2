"""End a benchmark by saying which targets it met."""

from typing import NoReturn


def conclude(targets: dict[str, bool]) -> NoReturn:
    print()
    for figure, met in targets.items():
        print(f"{'met' if met else 'MISSED':7}{figure}")
    raise SystemExit(not all(targets.values()))
