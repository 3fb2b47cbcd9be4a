"""Work done in short slices, so that the engine can listen and play between them."""

from collections.abc import Generator
from typing import Generic, TypeVar

Result = TypeVar("Result")
Work = Generator[None, None, Result]


class Draft(Generic[Result]):
    """Work in progress."""

    def __init__(self, work: Work[Result]) -> None:
        self._work = work
        self.result: Result | None = None

    def advance(self) -> Result | None:
        """Do one slice, if any is left."""
        if self.result is None:
            try:
                next(self._work)
            except StopIteration as done:
                self.result = done.value
        return self.result


def finish(work: Work[Result]) -> Result:
    """Do all the slices now."""
    while True:
        try:
            next(work)
        except StopIteration as done:
            result: Result = done.value
            return result
