"""Pianists' takes: aligning them to scores, measuring them and comparing performances with them."""

from melodia.takes.alignment import Alignment, align, match_notes
from melodia.takes.averaging import Targets, targets
from melodia.takes.comparing import Comparison, compare, summarise
from melodia.takes.folder import PieceFiles, find_pieces
from melodia.takes.loading import Loaded, load_piece, load_pieces
from melodia.takes.measuring import measure
from melodia.takes.piece import Piece, Take, held_out_names, split_pieces, work_name

__all__ = [
    "Alignment",
    "Comparison",
    "Loaded",
    "Piece",
    "PieceFiles",
    "Take",
    "Targets",
    "align",
    "compare",
    "find_pieces",
    "held_out_names",
    "load_piece",
    "load_pieces",
    "match_notes",
    "measure",
    "split_pieces",
    "summarise",
    "targets",
    "work_name",
]
