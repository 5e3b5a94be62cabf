"""Text from a model or the web, made safe for a terminal."""


def printable(text: str) -> str:
    """Control characters could move the cursor, and so rewrite what the user is approving."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
