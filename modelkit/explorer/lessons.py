"""Ready-made views. With a question and an answer, an example is a lesson."""

import os
import tomllib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from modelkit.errors import InputError, choice
from modelkit.explorer.menu import PAGES
from modelkit.explorer.shell.view import LINK_FORMATS, View

BUILT_IN = Path(__file__).parent.parent / "lessons.toml"
# With another value for any of these, a page is no longer showing what its lesson asks about.
SUBJECT = ("series", "minus", "units", "frequency", "model")
# These change only how the same results are looked at.
LOOKING = ("tab", "kind", "detail", "subject", "shock", "forecaster")


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    view: View
    question: str = ""
    answer: str = ""

    def _differences(self, view: View) -> set[str]:
        return {name for name in view.settings() if view.meant(name) != self.view.meant(name)}

    def is_about(self, view: View) -> bool:
        return self._differences(view).isdisjoint(SUBJECT)

    def describes(self, view: View) -> bool:
        """Whether the figures in the answer are those of `view`."""
        return self._differences(view).issubset(LOOKING)


@dataclass(frozen=True)
class Course:
    """Lessons by name. `faults` says why an entry, or under "" a whole file, can't be used."""

    lessons: dict[str, Lesson] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def on(self, page: type[View]) -> dict[str, Lesson]:
        return {name: each for name, each in self.lessons.items() if type(each.view) is page}

    def why_missing(self, name: str) -> str:
        unknown = f'There is no lesson called "{name}". {self.faults.get("", "")}'
        return self.faults.get(name, unknown.strip())


def course() -> Course:
    """The built-in lessons, then those in the file that MODELKIT_LESSONS names, which replace any
    of the same name. Edits show at once."""
    built_in = _read(BUILT_IN, 0)
    if not (location := os.environ.get("MODELKIT_LESSONS")):
        return built_in
    path = Path(location)
    try:
        own = _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        own = Course(faults={"": f"The lesson file {path.name} can't be used: {reason}."})
    kept = {name: each for name, each in built_in.lessons.items() if name not in own.faults}
    return Course(kept | own.lessons, own.faults)


def lessons() -> dict[str, Lesson]:
    return course().lessons


@lru_cache(maxsize=4)
def _read(path: Path, modified: int) -> Course:
    document, found = tomllib.loads(path.read_text("utf-8-sig")), Course()
    version = str(document.pop("format", 1))  # that of the links which its settings come from
    if version not in LINK_FORMATS:
        raise InputError("it is for a later version of Hidden States")
    for name, entry in document.items():
        try:
            found.lessons[name] = _lesson(name, entry, version)
        except InputError as error:
            reason = str(error).rstrip(".")
            found.faults[name] = f'The lesson "{name}" in {path.name} can\'t be used: {reason}.'
    return found


def _lesson(name: str, entry: Any, version: str) -> Lesson:
    texts = ("title", "page", "question", "answer")
    if not isinstance(entry, dict) or not all(isinstance(entry.get(key, ""), str) for key in texts):
        raise InputError(f"it must be a table, [{name}], of quoted texts")
    for key in entry:
        choice("each key", key, (*texts, "settings"))
    page = PAGES[choice("page", entry.get("page"), PAGES)]
    settings = entry.get("settings", {})
    if not isinstance(settings, dict):
        raise InputError("settings must look like { sticky = 20 }")
    query = {
        choice("each setting", key, (*page.settings(), "v")): (
            [str(item) for item in value] or [""] if isinstance(value, list) else [str(value)]
        )
        for key, value in settings.items()
    }
    if query.setdefault("v", [version])[-1] not in LINK_FORMATS:
        raise InputError("its settings are from a later version of Hidden States")
    view, refused = page.parse(query | {"lesson": [name]})
    if refused:
        raise InputError(f'the value for "{refused[0]}" is one that the page doesn\'t offer')
    return Lesson(
        name, entry.get("title", name), view, entry.get("question", ""), entry.get("answer", "")
    )
