from io import BytesIO

import pymupdf
import pytest

from awbflow.documents.pages.copy_pages import copy_pages
from awbflow.documents.pages.pdf import save_pdf


@pytest.mark.parametrize("pages_share_it", [True, False], ids=["pages", "forms"])
def test_an_excerpt_lacks_other_pages_pictures_though_one_list_has_them_all(pages_share_it):
    source, excerpt = pymupdf.open(), pymupdf.open()

    def add(entries, stream=None):
        source.update_object(number := source.get_new_xref(), entries)
        if stream:
            source.update_stream(number, stream.encode())
        return f"{number} 0 R"

    shared, listed = add("<<>>"), ""
    for at, pixels in enumerate(("OURS..", "THEIRS")):
        picture = add("<</Subtype/Image/Width 6/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray>>", pixels)
        form = add(f"<</Subtype/Form/BBox[0 0 500 500]/Resources {shared}>>", f"/I{at} Do")
        page, listed = source.new_page().xref, f"{listed}/I{at} {picture}/F{at} {form}"
        source.xref_set_key(page, "Contents", add("<<>>", f"/F{at} Do"))
        source.xref_set_key(page, "Resources", shared if pages_share_it else f"<</XObject<</F{at} {form}>>>>")
    source.update_object(int(shared.split()[0]), f"<</XObject<<{listed}>>>>")

    copy_pages(source, [1], excerpt)
    save_pdf(excerpt, saved := BytesIO())
    with pymupdf.open(stream=saved.getvalue()) as opened:
        streams = {opened.xref_stream(one) for one in range(1, opened.xref_length()) if opened.xref_is_stream(one)}
    assert streams & {b"OURS..", b"THEIRS"} == {b"OURS.."}
