"""LibreOffice's settings, which hold on systems where the sandbox cannot keep it from files and the network."""

from pathlib import Path

from awbflow.documents.pages.spare_fonts import spare_fonts

_SETTINGS: dict[str, dict[str, bool | int]] = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": True,
        "MacroSecurityLevel": 3,
        "DisableActiveContent": True,
        "BlockUntrustedRefererLinks": True,
    },
    "Writer/Content/Update": {"Link": 2, "Field": False, "Chart": False},  # never
    "Calc/Content/Update": {"Link": 1},  # never, which Calc numbers otherwise
    "Calc/Formula/Load": {"OOXMLRecalcMode": 1, "ODFRecalcMode": 1},  # never
    "Common/Misc": {"UseLocking": False, "UseOpenCL": False, "CrashReport": False},
    "Common/History": {"PickListSize": 0},
    "Common/Save/Document": {"CreateBackup": False, "GenerateThumbnail": False},
    "Recovery/RecoveryInfo": {"Enabled": False},
    "Recovery/AutoSave": {"Enabled": False},
    "Jobs/Jobs/org.openoffice.Office.Jobs:Job['UpdateCheck']/Arguments": {"AutoCheckEnabled": False},
    "Common/Filter/PDF/Export": {
        "ExportNotes": True,  # as a PDF's notes, which are printed and read as any others are
        "ExportFormFields": False,
        "ExportBookmarks": False,
        "UseTaggedPDF": False,
        "UseLosslessCompression": True,  # a pasted picture may be a barcode
        "ReduceImageResolution": False,
    },
}
ENVIRONMENT = {
    "SAL_USE_VCLPLUGIN": "svp",
    "SAL_DISABLE_CUPS": "1",
    "SAL_DISABLE_PRINTERLIST": "1",
    "SAL_DISABLE_DEFAULTPRINTER": "1",
    "SAL_DISABLE_OPENCL": "1",
    "MAX_CONCURRENCY": "1",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
}


def write_profile(folder: Path) -> None:
    items = (
        f'<item oor:path="/org.openoffice.Office.{path}"><prop oor:name="{name}" oor:op="fuse">'
        f"<value>{str(value).lower()}</value></prop></item>"
        for path, values in _SETTINGS.items()
        for name, value in values.items()
    )
    (fonts := folder / "user" / "fonts").mkdir(parents=True)
    # Without a font, words print as boxes, and a resend in which they are amended looks like a repeat.
    for number, font in enumerate(spare_fonts()):
        (fonts / f"{number}.{'otf' if font.startswith(b'OTTO') else 'ttf'}").write_bytes(font)
    (folder / "user" / "registrymodifications.xcu").write_text(
        f'<?xml version="1.0"?><oor:items xmlns:oor="http://openoffice.org/2001/registry">{"".join(items)}</oor:items>'
    )
