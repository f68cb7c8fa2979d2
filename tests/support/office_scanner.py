"""Rescans a PDF with grain and skew, as an office's scanner or fax does."""

import cv2
import numpy as np
import pymupdf

DEVICES = ("grey", "colour", "bilevel", "fax")


def through(device, pdf, *, turn=0):
    """The PDF as a device gives it back. "digital" leaves it as it is."""
    if device == "digital":
        return pdf
    scanned, rng = pymupdf.open(), np.random.default_rng(1)
    for page in pdf:
        pixmap = page.get_pixmap(dpi=200, colorspace=pymupdf.csRGB if device == "colour" else pymupdf.csGRAY)
        pixels = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, -1)[..., ::-1]
        skew = cv2.getRotationMatrix2D((pixmap.width / 2, pixmap.height / 2), turn + 0.6, 1)
        pixels = cv2.warpAffine(pixels, skew, (pixmap.width, pixmap.height), borderValue=(255,) * 3)
        pixels = cv2.add(cv2.GaussianBlur(pixels, (3, 3), 0.6) // 16 * 15, rng.integers(0, 12, pixels.shape, np.uint8))
        if device == "fax":
            pixels = cv2.resize(pixels, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
            pixels[rng.integers(len(pixels), size=300), rng.integers(pixmap.width, size=300)] = 0
            pixels[:, pixmap.width * 4 // 5] = 0
        if device in ("bilevel", "fax"):
            image = cv2.imencode(".png", cv2.threshold(pixels, 165, 255, cv2.THRESH_BINARY)[1])[1]
        else:
            image = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
        sheet = scanned.new_page(width=page.rect.width, height=page.rect.height)
        sheet.insert_image(sheet.rect, stream=image.tobytes(), keep_proportion=False)
    return scanned
