"""LibreOffice fetches nothing, reads none of the station's files and leaves nothing behind."""

import select
import socket
import tempfile
from contextlib import closing, contextmanager
from io import BytesIO

import psutil
import pymupdf
import pytest

from awbflow.domain.errors import Failed
from awbflow.domain.limits import Limits
from awbflow.infra.sandbox import Sandbox, landlock
from awbflow.infra.sandbox.protocol import Workspace
from awbflow.infra.sandbox.work_folder import work_folder
from awbflow_render.office import installation, odf
from awbflow_render.office.converter import Converter
from awbflow_render.office.drivers import Command
from awbflow_render.office.profile import ENVIRONMENT, write_profile
from tests.support.containers import picture
from tests.support.office_files import Converted, document, field, workbook

SECRET = "STATIONSECRET"
LINKS = 'xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
MACRO = f"""<office:scripts {LINKS} xmlns:script="urn:oasis:names:tc:opendocument:xmlns:script:1.0"
 xmlns:ooo="http://openoffice.org/2004/office" xmlns:dom="http://www.w3.org/2001/xml-events">
<office:script script:language="ooo:Basic"><ooo:libraries><ooo:library-embedded ooo:name="Standard">
<ooo:module ooo:name="M"><ooo:source-code>{{}}</ooo:source-code></ooo:module></ooo:library-embedded></ooo:libraries>
</office:script><office:event-listeners><script:event-listener script:language="ooo:script" script:event-name="dom:load"
 xlink:type="simple" xlink:href="vnd.sun.star.script:Standard.M.Main?language=Basic&amp;location=document"/>
</office:event-listeners></office:scripts>"""


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server
        assert select.select([server], [], [], 0)[0] == [], "something connected"


@pytest.fixture
def linking(listener, tmp_path):
    """Files that link to the listener and to files of ours, by their suffixes."""
    (tmp_path / "secret.csv").write_text(SECRET)
    (tmp_path / "secret.png").write_bytes(picture(50, 50))
    url, text, image = (
        f"http://127.0.0.1:{listener.getsockname()[1]}/a",
        *((tmp_path / name).as_uri() for name in ("secret.csv", "secret.png")),
    )
    frames = "".join(
        f'<draw:frame {LINKS} svg:width="1in" svg:height="1in"><draw:image xlink:href="{one}"/></draw:frame>'
        for one in (url, image)
    )
    sections = "".join(
        f'<text:section text:name="s{len(one)}"><text:section-source {LINKS} xlink:href="{one}" '
        'text:filter-name="Text"/><text:p>saved</text:p></text:section>'
        for one in (url, text)
    )
    codes = [f'{name} "{one}"' for name in ("INCLUDETEXT", "INCLUDEPICTURE") for one in (url, text, image)]

    def fill(sheet, _):
        sheet.write("A1", "saved")
        sheet.write_column("A2", [f'=WEBSERVICE("{url}")', f'=WEBSERVICE("{text}")', f'=DDE("soffice","{text}","A1")'])
        sheet.write("A5", f"=INDIRECT(\"'{text}'#$secret.A1\")")

    return {
        "fodt": odf.new_document("text", "", f"<text:p>{frames}</text:p>{sections}"),
        "docx": document("saved", *(field(one, "saved") for one in codes)),
        "xlsx": workbook(fill),
        "html": f'<html><link rel=stylesheet href="{url}"><p>saved<img src="{image}"><iframe src="{text}">'.encode(),
    }


def assert_only_its_own(pages):
    text = "".join(page.get_text() for page in pages)
    assert "saved" in text
    assert SECRET not in text
    assert (50, 50) not in [one[2:4] for page in pages for one in page.get_images()]


def test_links_are_not_followed(linking):
    for content in linking.values():
        assert_only_its_own(Converted(content).pages)


def test_nor_are_they_by_the_program_as_other_systems_run_it_with_only_its_profile(linking, tmp_path, monkeypatch):
    for name, value in (ENVIRONMENT | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    write_profile(tmp_path / "profile")
    command = Command(installation.find().program, tmp_path / "profile", 60)
    for suffix in "fodt", "xlsx":
        (source := tmp_path / f"source.{suffix}").write_bytes(linking[suffix])
        command.convert(source, tmp_path / "target.pdf")
        assert_only_its_own(pymupdf.open(tmp_path / "target.pdf"))


def test_a_macro_that_runs_on_opening_does_not_run(tmp_path):
    mark = tmp_path / "ran"
    code = f'Sub Main\nThisComponent.Text.String = "ran"\nOpen "{mark}" For Output As #1\nClose #1\nEnd Sub'
    content = odf.new_document("text", MACRO.format(code), "<text:p>saved</text:p>")
    assert (Converted(content).text, mark.exists()) == ("saved", False)


def test_a_child_with_a_workspace_reaches_nothing_else(listener, tmp_path):
    @contextmanager
    def workspace():
        with work_folder() as folder:
            yield Workspace(str(folder), [])

    (other := tmp_path / "master.key").write_text(SECRET)
    with closing(Sandbox("tests.unit.office.jobs", Limits(), workspace=workspace)) as sandbox:
        done = sandbox.run("attempts", list[str], {"other_file": str(other), "port": listener.getsockname()[1]})
    files = [] if landlock.version() else ["read another file", "write another file", "list another folder"]
    assert done == ["write in its folder", *files]


@pytest.mark.own_sandboxes
def test_no_text_stays_in_its_folder_and_no_process_or_folder_outlasts_a_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (abandoned := tmp_path / "awbflow-work-old/work").mkdir(parents=True)
    (abandoned / "source.txt").write_text(SECRET)
    before = set(psutil.Process().children(recursive=True))
    with closing(Converter(Limits())) as converter:
        for content in document(SECRET), workbook(lambda sheet, _: sheet.write("A1", SECRET)):
            converter.convert(BytesIO(content), BytesIO())
        left = [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]
        assert [one for one in left if "profile" not in one.parts and ".cache" not in one.parts] == []
        assert [one for one in left if SECRET.encode() in one.read_bytes()] == []

        converter._office[1]._child._seconds = 0.001
        with pytest.raises(Failed, match="time_limit"):
            converter.convert(BytesIO(document(SECRET)), BytesIO())
        assert list(tmp_path.iterdir()) == []
    assert set(psutil.Process().children(recursive=True)) <= before
