"""Makes the next release's migrations."""

import shutil

from awbflow.db import migrations
from awbflow.db.migrations import runner

NEXT = f"{int(migrations.HEAD) + 1:04}"


def next_release(folder, *statements, more=""):
    shutil.copytree(runner.FOLDER, folder, ignore=shutil.ignore_patterns("__pycache__"))
    head = f"from alembic import op\nrevision, down_revision = {NEXT!r}, {migrations.HEAD!r}\n{more}\n"
    body = "".join(f"    op.execute({one!r})\n" for one in statements) or "    pass\n"
    (folder / "versions" / f"{NEXT}_next.py").write_text(f"{head}def upgrade():\n{body}")
    return folder
