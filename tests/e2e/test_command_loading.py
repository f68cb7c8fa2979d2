"""A command is imported when it is asked for, and at its top imports only what every image has."""

import pkgutil
import subprocess
import sys

from typer.main import get_command

from awbflow_cli import commands
from awbflow_cli.main import app

IN_SOME_IMAGES = [
    *("aiohttp", "anyio", "argon2", "authlib", "charset_normalizer", "cv2", "fastapi", "faust", "filelock", "httpx"),
    *("imapclient", "jinja2", "numpy", "olefile", "onnxruntime", "openpyxl", "PIL", "pymupdf", "pytesseract"),
    *("python_calamine", "rapidfuzz", "reportlab", "starlette", "uvicorn"),
]


def run_without(absent, *words):
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); from awbflow_cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    return done.returncode, done.stderr


def test_every_module_is_a_listed_command():
    modules = {one.name.replace("_", "-") for one in pkgutil.iter_modules(commands.__path__)}
    assert set(get_command(app).commands) == modules | {"resume"}


def test_help_lists_the_commands_in_any_image():
    assert run_without(IN_SOME_IMAGES, "--help") == (0, "")


def test_a_command_imports_no_other():
    assert run_without(["awbflow_cli.commands.serve", "sqlalchemy"], "--version") == (0, "")
    assert run_without(["awbflow_cli.commands.serve"], "holds", "--help") == (0, "")
