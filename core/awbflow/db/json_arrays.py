"""The elements of a JSON array as rows, on either database."""

from typing import Any

from sqlalchemy import ColumnElement, TableValuedAlias, column
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from awbflow.db.tables.columns import Json


class _Elements(FunctionElement[Any]):
    name = "elements"
    inherit_cache = True


@compiles(_Elements)
def _compiled(elements: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    name = "jsonb_array_elements" if compiler.dialect.name == "postgresql" else "json_each"
    return f"{name}({compiler.process(elements.clauses, **options)})"


def elements_of(array: ColumnElement[Any]) -> TableValuedAlias:
    """A table with one column, `value`."""
    return _Elements(array).table_valued(column("value", Json), joins_implicitly=True)
