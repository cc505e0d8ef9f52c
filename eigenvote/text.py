"""Users' text, made fit to show."""

import unicodedata


def printable(text: object) -> str:
    """`text` on one line, with escapes for control characters and for bytes of a path that are not text."""
    return "".join(
        repr(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") else letter
        for letter in str(text)
    )


def counted(count: int, noun: str) -> str:
    """Such as "1 box" or "1,200 boxes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('x', 's')) else 's'}"
