"""LibreOffice for the tests of Office files: the packages that the render image has. Conda-forge has none."""

from awbflow_render.office.installation import find
from devstack import debian
from devstack.errors import StackError

PACKAGES = ("libreoffice-writer", "libreoffice-calc", "fonts-liberation", "fonts-dejavu-core")


def install() -> None:
    if find():
        return
    if not debian.may_install():
        raise StackError(
            f"Install LibreOffice with Writer and Calc. On Debian: sudo apt-get install {' '.join(PACKAGES)}"
        )
    debian.install(PACKAGES)
