"""A timeout for file system calls that may hang on a network share."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

from awbflow.domain.errors import Unavailable

T = TypeVar("T")
_SHARE_SECONDS = 10


def with_timeout(question: Callable[[], T]) -> T:
    """Calls it, or raises Unavailable if it takes too long. Nothing can end such a call, so its thread is left."""
    answer = Future[T]()

    def ask() -> None:
        try:
            answer.set_result(question())
        except Exception as error:  # noqa: BLE001
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    try:
        return answer.result(_SHARE_SECONDS)
    except TimeoutError:
        raise Unavailable(f"no answer in {_SHARE_SECONDS} seconds") from None
