"""Small pieces of text that commands, plots and the studio all show."""


def plain(text: str) -> str:
    """One line, with control characters and undecodable bytes spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def minutes_and_seconds(seconds: float) -> str:
    """A length of time, as 3:07."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def counted(count: int, noun: str) -> str:
    """Such as "1 take" or "2,000 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
