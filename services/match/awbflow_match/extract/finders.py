"""The finders of captions and of numbers for a site's rules. They are costly to make, so they are kept."""

from functools import lru_cache

from awbflow.domain.house_numbers import formats_to_read
from awbflow.domain.policy import Rules
from awbflow_match.extract.digit_runs import RunFinder
from awbflow_match.extract.field_labels import LabelFinder


@lru_cache(maxsize=64)
def finders(rules: Rules) -> tuple[LabelFinder, RunFinder]:
    return LabelFinder(rules), RunFinder(formats_to_read(rules.formats))
