"""What a model file holds."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Weights:
    """A net's arrays, and metadata that names their inputs and credits their data."""

    architecture: str
    metadata: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
