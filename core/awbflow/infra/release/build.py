"""Makes the manifest that is to be signed."""

import re
from importlib.metadata import version

from awbflow.domain.errors import Refused
from awbflow.infra.release import artifacts, installed
from awbflow.infra.release.manifest import Manifest


def manifest(requirements: str | None = None) -> Manifest:
    """This installation's manifest, with the libraries' versions that it has, or those that `requirements` pins."""
    plain = installed.unsigned()
    plain.check(installed.Needs.NOTHING_ELSE)  # or a damaged model would be signed
    if requirements is None:
        libraries = {name: [one] for name, one in artifacts.libraries().items()}
    else:
        libraries = {name: re.findall(rf"(?m)^{name}==([^\s;\\]+)", requirements) for name in artifacts.LIBRARIES}
    if unknown := [name for name in artifacts.LIBRARIES if not libraries.get(name)]:
        where = "installed" if requirements is None else "pinned in the requirements"
        raise Refused(f"A manifest names the version of each reading library. Not {where}: {', '.join(unknown)}.")
    return Manifest(
        version("awbflow"), dict(sorted((plain.manifest.artifacts | artifacts.models()).items())), libraries
    )
