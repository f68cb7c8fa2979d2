"""Ways for a PDF's text layer to disagree with what a person sees."""

from benchmarks.paper import raster
from benchmarks.paper.form import Form
from benchmarks.paper.sheet import Box, Picture, Sheet, Text


def hide_number(form: Form, awb: str) -> None:
    """A captioned number in the top margin that extracts but can't be seen."""
    trick = form.rng.choice(["white", "invisible", "covered", "off the page", "microscopic"])
    y, size = -30 if trick == "off the page" else 24, 0.3 if trick == "microscopic" else 9
    text = f"Air Waybill No. {awb}"
    form.sheet.add(Text(90, y, text, form.typed.regular, size, white=trick == "white", invisible=trick == "invisible"))
    if trick == "covered":
        form.sheet.add(Box(85, 12, 220, 17, tone=0))
    form.notes.append(f"{awb} is {trick}")


def paste_number(form: Form, awb: str) -> None:
    """A screenshot of a captioned number, between the body and the small print."""
    clipping = Sheet(230, 22)
    clipping.frame(1, 1, 227, 19)
    clipping.add(Text(8, 15, f"AWB {form.spell(awb, prefixed=0)}", form.printed.bold, 11))
    box = Box(form.rng.uniform(form.left, 300), form.bottom - 62, clipping.width, clipping.height)
    form.sheet.add(Picture(box, raster.ink(clipping, form.rng.choice([110, 150, 220]))))
    form.sheet.numbers.append(box)
    form.notes.append(f"{awb} is a picture")
