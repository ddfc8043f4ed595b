"""Numbers with their nouns, for messages."""


def counted(number: int, noun: str) -> str:
    """Return `1 word`, or `1,200 words`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
