"""Time Office files from their bytes to PDF: LibreOffice's start, small files, a long sheet and a refusal."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from io import BytesIO

import docx
import psutil
import xlsxwriter  # type: ignore[import-untyped]

from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow_render.office.converter import Converter
from benchmarks.targets import conclude
from devstack.samples import awb

SMALL_FILES, MOST_SECONDS, MOST_SECONDS_TO_REFUSE = 10, 0.4, 2


def _sheet(rows: int) -> bytes:
    with xlsxwriter.Workbook(file := BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row in range(rows):
            sheet.write_row(row, 0, [awb(1), f"Ball valve {row}", 4, 120.5])
    return file.getvalue()


def _letter() -> bytes:
    document = docx.Document()
    for line in range(20):
        document.add_paragraph(f"{line}. Ball valves under AWB {awb(1)}")
    document.save(file := BytesIO())
    return file.getvalue()


def _cpu_of(task: Callable[[], object]) -> float:
    def so_far() -> float:
        return time.process_time() + sum(sum(one.cpu_times()[:2]) for one in psutil.Process().children())

    before = so_far()
    task()
    return so_far() - before


def main() -> None:
    files = {
        "a small xlsx": (_sheet(20), SMALL_FILES),
        "a small docx": (_letter(), SMALL_FILES),
        "a small CSV": (f"{awb(1)};Ball valve;4\n".encode() * 20, SMALL_FILES),
        "5,000 rows": (_sheet(5000), 1),
        "refusing 50,000 rows": (_sheet(50_000), 1),
    }
    with closing(Converter(Limits())) as converter:

        def convert(content: bytes) -> None:
            with suppress(BadDocument):
                converter.convert(BytesIO(content), BytesIO())

        seconds = {"the first file": _cpu_of(lambda: convert(files["a small xlsx"][0]))}
        for name, (content, times) in files.items():
            seconds[name] = sum(_cpu_of(lambda: convert(content)) for _ in range(times)) / times  # noqa: B023
        memory = sum(one.memory_info().rss for one in psutil.Process().children()) // MEGABYTE
    for name, cpu in seconds.items():
        print(f"{name:22}{cpu:6.2f} CPU seconds")
    print(f"The two children then hold {memory} MB.")
    slowest = max(cpu for name, cpu in seconds.items() if "small" in name)
    conclude(
        {
            f"a small file in {MOST_SECONDS} s": slowest <= MOST_SECONDS,
            f"a refusal in {MOST_SECONDS_TO_REFUSE} s": seconds["refusing 50,000 rows"] <= MOST_SECONDS_TO_REFUSE,
        }
    )


if __name__ == "__main__":
    main()
