"""Names whoever runs a command, warns them, and quotes paths for the commands suggested to them."""

import getpass
import os
import shlex
import sys
from pathlib import Path

from awbflow.domain.filenames import as_text


def command_actor(given: str | None = None) -> str:
    """The audit actor for a command. Its user can reach the database, so the name is taken on trust."""
    if name := " ".join(as_text(given or "").split())[:100]:
        return f"command ({name})"
    try:
        return f"command ({getpass.getuser()})"
    except (KeyError, OSError):  # a container's user may have no name
        return "command"


def warn(text: object) -> None:
    print(f"awbflow: {text}", file=sys.stderr)


def shell_quote(path: Path) -> str:
    """Quotes a path for the shell, as one word of a suggested command."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))
