"""Which shipments a list marks as priority."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from awbflow.domain.shipment_list import Layout
from awbflow.lists.parse.cells import BLANKS, folded, text_of
from awbflow.lists.parse.columns import Column, by_name_or_header
from awbflow.lists.parse.report import RowWarnings

_HEADER = re.compile(
    r"""(?:is|high|shipment)?
    (?: prio | priority | priorite | prioritaire | prioritaria? | prioridade? | prioritat | prioritaet | priorita
      | prioriteit | oncelik | urgente? | urgency | urgence | urgencia | urgenza | dringend | dringlichkeit | eilig
      | spoed | rush | perishables? | perissables? | perecedero | perecivel | deperibile | verderblich
      | shc | sph | specialhandling(?:codes?)? | приоритет | срочно | [优優]先[级級度]? | 加急 | [紧緊]急 | 우선순위
    )(?:flag|level|yn|yesno)?""",
    re.VERBOSE,
)
_YES = re.compile(
    r"""y|yes|x|1|p|p1|true|t|h|high|highest|highpriority|top|urgent|priority|prio|rush|hot|critical|express|asap
    |perishables?|oui|vrai|haute?|elevee?|prioritaire|perissable|ja?|wahr|hoch|dringend|eilig|si|sim|verdadero
    |verdadeiro|vero|alt[ao]|urgente|hoog|spoed|waar|evet|да|высокий|срочно|是|高|加急|[紧緊]急|[优優]先|はい|예""",
    re.VERBOSE,
)
_NO = re.compile(
    r"""n|no|0|false|f|l|low|m|medium|normal[e]?|standard|regular|routine|general|economy|(?:not|non)urgente?
    |non|faux|basse|moyenne|nein|falsch|niedrig|mittel|nao|falso|baj[ao]|baix[ao]|bass[ao]|media|nee|laag|normaal
    |onwaar|hayir|нет|низкий|обычный|否|低|中|普通|いいえ|아니오""",
    re.VERBOSE,
)
_TICKS = frozenset("✓✔☑✅√*!+")
_HANDLING_CODES = re.compile(r"[A-Z]{3}(?:[ ,;/]+[A-Z]{3})*")
_CANNOT_WAIT = re.compile(r"\b(?:PE[RFMPS]|AVI|LHO|AOG)\b", re.IGNORECASE)  # perishables, animals, organs, spares


def priority_columns(beside: Sequence[Column], layout: Layout) -> list[Column]:
    return by_name_or_header(_HEADER, layout.priority_column, beside, "--priority-column")


def priorities(numbers: Mapping[int, str], columns: Sequence[Column], troubles: RowWarnings) -> Iterator[str]:
    meaning = cache(is_priority)
    for column in columns:
        for row, number in numbers.items():
            if (said := meaning(column.cell(row))) is None:
                trouble = f"kept without priority, as column {column} says neither yes nor no"
                troubles.note(trouble, column.sheet.name, row)
            elif said:
                yield number


def is_priority(cell: object) -> bool | None:
    """Whether a cell marks a priority. None if it cannot be told."""
    text = text_of(cell)
    word = folded(text)
    if not word and _TICKS.intersection(text):
        return True
    if word in BLANKS or _NO.fullmatch(word):
        return False
    if _YES.fullmatch(word) or _CANNOT_WAIT.fullmatch(word):
        return True
    return bool(_CANNOT_WAIT.search(text)) if _HANDLING_CODES.fullmatch(text) else None
