"""Write sheets as a born-digital PDF, with real text in embedded typefaces."""

import io
from functools import cache
from itertools import pairwise
from pathlib import Path

from PIL import Image
from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from benchmarks.paper.sheet import Box, Picture, Sheet, Stroke, Text

rl_config.useA85 = 0  # ASCII85 is encoded in pure Python, and would be most of the cost


def pdf(sheets: list[Sheet]) -> bytes:
    buffer = io.BytesIO()
    canvas = Canvas(buffer, invariant=True)
    for sheet in sheets:
        canvas.setPageSize((sheet.width, sheet.height))
        for mark in sheet.marks:
            match mark:
                case Text():
                    _write(canvas, sheet, mark)
                case Box():
                    canvas.setFillColorRGB(*_colour(sheet, mark.tone, mark.spot))
                    canvas.rect(mark.x, sheet.height - mark.y, mark.width, -mark.height, stroke=0, fill=1)
                case Stroke():
                    canvas.setStrokeColorRGB(*_colour(sheet, 1, mark.spot))
                    canvas.setLineWidth(mark.width)
                    points = [(x, sheet.height - y) for x, y in mark.points]
                    canvas.lines([(*start, *end) for start, end in pairwise(points)])
                case Picture():
                    _paste(canvas, sheet, mark)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


@cache
def _embed(face: str) -> str:
    name = Path(face).stem.replace(" ", "")
    pdfmetrics.registerFont(TTFont(name, face))
    return name


def _colour(sheet: Sheet, tone: float, spot: bool) -> tuple[float, float, float]:
    red, green, blue = (1 - tone * (1 - level / 255) for level in (sheet.spot_colour if spot else (0, 0, 0)))
    return red, green, blue


def _write(canvas: Canvas, sheet: Sheet, line: Text) -> None:
    canvas.setFillColorRGB(*_colour(sheet, 0 if line.white else 1, line.spot))
    canvas.setFont(_embed(line.face), line.size)
    canvas.saveState()  # the render mode would outlive the line
    canvas.drawString(line.x, sheet.height - line.baseline, line.text, mode=3 if line.invisible else None)
    canvas.restoreState()


def _paste(canvas: Canvas, sheet: Sheet, picture: Picture) -> None:
    box, image = picture.box, ImageReader(Image.fromarray(~picture.ink))
    # The mask makes bare paper transparent.
    canvas.drawImage(image, box.x, sheet.height - box.y - box.height, box.width, box.height, mask=[255] * 6)
