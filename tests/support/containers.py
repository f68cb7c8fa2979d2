"""Builds ZIP files, portfolios and mail."""

import struct
import zipfile
from email.message import EmailMessage
from email.policy import SMTP
from io import BytesIO

import msgforge
import pymupdf
from PIL import Image


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return file.getvalue()


def portfolio(*members, cover="For the best experience, open this PDF portfolio in Acrobat X or Adobe Reader X."):
    with pymupdf.open() as document:
        document.new_page().insert_text((40, 100), cover)
        for position, (name, content) in enumerate(members):
            document.embfile_add(str(position), content, filename=name, ufilename=name)
        document.xref_set_key(document.pdf_catalog(), "Collection", "<</View/D>>")
        return document.tobytes()


def picture(width, height, kind="PNG"):
    file = BytesIO()
    Image.new("L", (width, height), 255).save(file, kind)
    return file.getvalue()


def message(*attachments, subject="Documents", sender="Ana <ana@shipper.example>", **headers):
    mail = EmailMessage(policy=SMTP)
    mail["From"], mail["To"], mail["Date"] = sender, "docs@example.com", "Mon, 07 Dec 2026 09:00:00 +0000"
    if subject is not None:
        mail["Subject"] = subject
    for name, value in headers.items():
        mail[name.replace("_", "-")] = value
    mail.set_content("Please find the documents attached.")
    for name, content in attachments:
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    return mail


def eml(*attachments, **headers):
    return message(*attachments, **headers).as_bytes()


def winmail(*attachments, subject="Documents", forwarded=None, properties=()):
    """TNEF, as MS-OXTNEF lays it out. An attachment is a name, its bytes and perhaps a content id."""

    def attribute(level, tag, data):
        return struct.pack("<BII", level, tag, len(data)) + data + struct.pack("<H", sum(data) % 65536)

    def value(kind, number, data):
        return struct.pack("<HHII", kind, number, 1, len(data)) + data + bytes(-len(data) % 4)

    def text(number, words):
        return value(0x1F, number, f"{words}\0".encode("utf-16-le"))

    def attachment(content, *properties):
        method = struct.pack("<HHI", 3, 0x3705, 1)
        parts = [(0x69002, bytes(14)), (0x18010, b"SHORT~1.DAT\0"), *([(0x6800F, content)] if content else [])]
        parts.append((0x69005, struct.pack("<I", len(properties) + 1) + method + b"".join(properties)))
        return b"".join(attribute(2, *part) for part in parts)

    data = struct.pack("<IH", 0x223E9F78, 1) + attribute(1, 0x89006, struct.pack("<I", 0x10000))
    data += attribute(1, 0x69007, struct.pack("<II", 1252, 0)) + attribute(1, 0x18004, f"{subject}\0".encode("cp1252"))
    values = [text(tag, one) if isinstance(one, str) else value(0x102, tag, one) for tag, one in properties]
    data += attribute(1, 0x69003, struct.pack("<I", len(values)) + b"".join(values))
    for name, content, *content_id in attachments:
        data += attachment(content, text(0x3707, name), *(text(0x3712, one) for one in content_id))
    if forwarded:
        data += attachment(None, value(0x0D, 0x3701, bytes.fromhex("0703020000000000c000000000000046") + forwarded))
    return data


def msg(*attachments, subject="Documents"):
    mail = msgforge.Message(subject, text_body="Attached.", sender=("ana@shipper.example", "Ana"), sent=True)
    for name, content, *content_id in attachments:
        mail.attach_bytes(name, content, content_id=next(iter(content_id), None))
    return mail.as_bytes()
