"""Putting other people's words on a page."""

import re


def literal(text: object) -> str:
    """Markdown that shows `text` as it is. The invisible joiner stops it being taken for a web
    address, an emoji code or an icon, which a backslash doesn't."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"(\\:|\\@|www)(?=\S)", "\\1\u2060", escaped, flags=re.IGNORECASE)
