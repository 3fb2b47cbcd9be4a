"""Work done in short slices, so that the engine can listen and play between them."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Work = Generator[None, None, Result]


def finish(work: Work[Result]) -> Result:
    """Do all the slices now."""
    while True:
        try:
            next(work)
        except StopIteration as done:
            result: Result = done.value
            return result
