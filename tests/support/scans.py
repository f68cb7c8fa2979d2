"""Draws forms and scans them."""

import io

import pymupdf
from PIL import Image


def form(number="9865 7878 8855", *, on_black=False, ruled=False):
    page = pymupdf.open().new_page(width=420, height=300)
    page.insert_text((20, 40), "Fresh cut flowers, keep cool and upright", fontsize=11)
    page.insert_text((20, 60), "Account 604712339081", fontsize=11)
    page.insert_text((20, 100), "Air waybill no.", fontsize=11)
    if on_black:
        page.draw_rect((110, 85, 240, 107), fill=0)
    page.insert_text((120, 100), number, fontsize=12, color=(on_black,) * 3)
    if ruled:
        page.draw_line((10, 99), (400, 99), width=0.8)
    return page


def scan(*pages, turn=0, skew=0, dpi=(200, 200)):
    pdf = pymupdf.open()
    for page in pages:
        image = page.get_pixmap(dpi=200, colorspace=pymupdf.csGRAY).pil_image()
        image = image.rotate(skew - turn, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
        sheet = pdf.new_page(width=image.width * 0.36, height=image.height * 0.36)
        image.resize((image.width * dpi[0] // 200, image.height * dpi[1] // 200)).save(png := io.BytesIO(), "PNG")
        sheet.insert_image(sheet.rect, stream=png.getvalue(), keep_proportion=False)
    return io.BytesIO(pdf.tobytes())
