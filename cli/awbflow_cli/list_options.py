"""Options that say how a list's file is laid out."""

from typing import Annotated

from typer import Option

from awbflow.domain.shipment_list import DateOrder

PriorityColumn = Annotated[
    str | None, Option(help="The list's priority column, by header or letter, if its header is unusual. '' for none.")
]
CutOffColumn = Annotated[
    str | None, Option(help="The list's cut-off column, by header or letter, if its header is unusual. '' for none.")
]
Order = Annotated[
    DateOrder | None, Option("--date-order", help="How to read a cut-off such as 01/02/2031 or 31-01-02.")
]
