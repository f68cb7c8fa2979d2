"""Born-digital stacks of one-page invoices. They are not compressed, so that each consignee shows in the bytes."""

from io import BytesIO

from reportlab.pdfgen.canvas import Canvas


def invoices(*pages):
    """Each page is an AWB and a consignee. Without an AWB it shows none, and None is a blank page."""
    canvas = Canvas(pdf := BytesIO(), pageCompression=0, invariant=True)
    for page in pages:
        lines = (
            ("COMMERCIAL INVOICE", page[0] and f"Air Waybill No: {page[0]}", f"Consignee: {page[1]}") if page else ()
        )
        for at, line in enumerate(filter(None, lines)):
            canvas.drawString(72, 750 - 30 * at, line)
        canvas.showPage()
    canvas.save()
    return pdf.getvalue()


def papers(*pages):
    """Each page is a title, an AWB and an invoice number, of which the last two may be None. All have one shipper."""
    canvas = Canvas(pdf := BytesIO(), invariant=True)
    parties = "Shipper", "Kestrel Pumps GmbH", "Am Hafen 12", "", "Consignee", "Harbour Supply Inc", "220 Front Street"
    for title, number, invoice in pages:
        canvas.setFont("Helvetica-Bold", 18)
        canvas.drawString(50, 780, title)
        canvas.setFont("Helvetica", 10)
        heading = filter(None, (number and f"Air Waybill No: {number}", invoice and f"Invoice No: {invoice}"))
        for at, line in enumerate([*heading, "", *parties]):
            canvas.drawString(50, 740 - 13 * at, line)
        canvas.showPage()
    canvas.save()
    return pdf.getvalue()
