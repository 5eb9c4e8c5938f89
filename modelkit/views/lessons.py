"""Ready-made views. With a question and an answer, an example is a lesson."""

import os
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from modelkit.errors import InputError, choice
from modelkit.views.pages import PAGES
from modelkit.views.view import View

BUILT_IN = Path(__file__).parent.parent / "lessons.toml"
FILE_FORMAT = 1


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    view: View
    question: str = ""
    answer: str = ""


def lessons() -> dict[str, Lesson]:
    """The built-in ones, then those in the file that MODELKIT_LESSONS names. Edits show at once."""
    found: dict[str, Lesson] = {}
    for path in map(Path, filter(None, [BUILT_IN, os.environ.get("MODELKIT_LESSONS")])):
        try:
            found |= _read(path, path.stat().st_mtime_ns)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
            raise InputError(f"The lesson file {path.name} can't be used: {reason}.") from None
    return found


@lru_cache(maxsize=4)
def _read(path: Path, modified: int) -> dict[str, Lesson]:
    document = tomllib.loads(path.read_text("utf-8-sig"))
    if document.pop("format", FILE_FORMAT) != FILE_FORMAT:
        raise InputError("it is for a later version of Hidden States")
    return {name: _lesson(name, entry) for name, entry in document.items()}


def _lesson(name: str, entry: Any) -> Lesson:
    texts = ("title", "page", "question", "answer")
    if not isinstance(entry, dict) or not all(isinstance(entry.get(key, ""), str) for key in texts):
        raise InputError(f"{name} must be a table, [{name}], of quoted texts")
    for key in entry:
        choice(f"in [{name}], each key", key, (*texts, "settings"))
    page = PAGES[choice(f"in [{name}], page", entry.get("page"), PAGES)]
    settings = entry.get("settings", {})
    if not isinstance(settings, dict):
        raise InputError(f"in [{name}], settings must look like {{ sticky = 20 }}")
    query = {
        choice(f"in [{name}], each setting", key, page.settings()): (
            [str(item) for item in value] or [""] if isinstance(value, list) else [str(value)]
        )
        for key, value in settings.items()
    }
    view, refused = page.parse(query | {"lesson": [name]})
    if refused:
        raise InputError(
            f'in [{name}], the value for "{refused[0]}" is one that the page doesn\'t offer'
        )
    return Lesson(
        name, entry.get("title", name), view, entry.get("question", ""), entry.get("answer", "")
    )
