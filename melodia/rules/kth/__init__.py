"""The formulas of KTH's rule system at weight 1, as pure functions of one gapless line.

Each returns one value per event: milliseconds added to the time until the next onset (duration), decibels
(level), or milliseconds by which the key comes up before the next onset (off-time).
"""
