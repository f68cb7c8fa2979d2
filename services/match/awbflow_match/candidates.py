"""Finds the numbers that could be an AWB, in a file's name and in what was read on its pages."""

import re
from collections.abc import Iterator, Sequence

from awbflow.domain.decisions import Observation, Source
from awbflow.domain.reading import Reading

VERSION = "1"
_TWELVE = r"(?<![0-9])([0-9]{12}|(?<![0-9]{4}[ _-])[0-9]{4}[ _-][0-9]{4}[ _-][0-9]{4}(?![ _-][0-9]{4}))(?![0-9])"
_IN_NAME = re.compile(_TWELVE)
_ON_PAGE = re.compile(rf"(?<![A-Za-z]){_TWELVE}(?![A-Za-z])")  # letters on either side make it another code


def observe(name: str, readings: Sequence[Reading]) -> list[Observation]:
    in_name = [Observation(value, Source.FILE_NAME, "name", VERSION) for value in _numbers(_IN_NAME, name)]
    return in_name + [seen for reading in readings for seen in _on_pages(reading)]


def _on_pages(reading: Reading) -> Iterator[Observation]:
    for page in reading.pages:
        for line in page.lines:
            source = Source.TEXT if line.reader == "text" else Source.OCR
            for value in _numbers(_ON_PAGE, " ".join(line.text.split())):
                version = reading.readers[line.reader]
                yield Observation(value, source, line.reader, version, page.page, line.box, line.confidence)


def _numbers(pattern: re.Pattern[str], text: str) -> list[str]:
    return [re.sub("[ _-]", "", found) for found in pattern.findall(text)]
