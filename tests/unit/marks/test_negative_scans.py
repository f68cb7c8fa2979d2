"""What the readers make of a negative."""

import pytest
from PIL import Image, ImageOps

from tests.support.pdf_drawing import AWB
from tests.support.printed import invoice, picture_pages, scanned


@pytest.mark.parametrize("has_initials", [False, True])
def test_a_negative_is_read_and_its_back_is_blank_unless_it_has_a_mark(look, has_initials):
    front = ImageOps.invert(scanned(invoice(height=420, width=300), 200))
    back = Image.new("L", front.size)
    if has_initials:
        back.paste(front.crop((80, 110, 120, 145)).point(lambda tone: tone // 6), (400, 600))
    evidence = look(picture_pages(front, back, size=(300, 420)))
    assert AWB in {one.value for one in evidence.observations}
    assert [page.is_blank for page in evidence.pages] == [False, not has_initials]
