"""What a musician reads in a score, computed once for all performers."""

from melodia.analysis.attributes import Attributes

__all__ = ["Attributes"]
