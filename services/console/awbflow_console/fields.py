"""Form field types that several routes take."""

from typing import Annotated

from fastapi import Form
from pydantic import AfterValidator

from awbflow.domain.filenames import as_text

FormText = Annotated[str, Form(max_length=2000), AfterValidator(lambda typed: as_text(typed).strip())]
"""Free text, fit to be stored."""
Secret = Annotated[str, Form(max_length=1024)]
