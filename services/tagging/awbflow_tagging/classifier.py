"""Gets a document's type, correspondent and tags from the model. Only its text is ever cut to fit the context."""

from collections.abc import Callable

import structlog

from awbflow.domain.errors import Unavailable
from awbflow.domain.tagging import Tagged, Tagging
from awbflow_tagging.llm import ModelReply, TooLong
from awbflow_tagging.prompt import Prompt, prompt_for
from awbflow_tagging.vocabulary import Vocabulary

log = structlog.get_logger()
_LEAST_CHARACTERS = 250


def tag(text: str, vocabulary: Vocabulary, tagging: Tagging, ask: Callable[[Prompt], ModelReply]) -> Tagged:
    """Asks the model, halving the text while it is too long. Raises BadReply or Unavailable."""
    budget = tagging.max_characters
    while True:
        if len(text) > budget:
            log.info("tagging_text_cut", characters=len(text), kept=budget)
        try:
            said = ask(prompt_for(text[:budget], vocabulary, tagging))
        except TooLong:
            if (budget := min(budget, len(text)) // 2) < _LEAST_CHARACTERS:
                advice = "raise --context-tokens, or use a model with a longer context"
                raise Unavailable(f"The instructions and vocabulary leave no room for a document: {advice}.") from None
        else:
            log.info("model_answered", model=tagging.model, prompt_tokens=said.prompt_tokens)
            return vocabulary.resolve(said.answer(), tagging)
