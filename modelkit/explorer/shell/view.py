"""The settings of one page."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self
from urllib.parse import parse_qs, urlencode

from modelkit.explorer.shell.library import BUNDLED, Library
from modelkit.explorer.shell.memo import Memo
from modelkit.explorer.shell.settings import Setting, Text, Whole
from modelkit.explorer.shell.tabs import Tab, Tabs
from modelkit.inference.cache import Task

type Query = Mapping[str, Sequence[str]]

LINK_FORMATS = ("1", "2")  # the last is the one that is written


class View:
    """Subclasses list their settings as attributes. A view never changes, so whatever is worked
    out from it can be kept with it, and shared by everyone who opens the same link."""

    path: ClassVar[str]  # in the URL, and the name of the file in pages/
    title: ClassVar[str]
    blurb: ClassVar[str]
    icon: ClassVar[str]
    # Settings that follow the viewer to other pages that list them too.
    shared: ClassVar[tuple[str, ...]] = ()

    # A link leaves out defaults. These are each earlier format's, where they differ.
    earlier_defaults: ClassVar[dict[str, dict[str, Any]]] = {}

    tab: Tabs
    lesson = Text("Lesson", "")
    seed = Whole("Random seed", 1, 0, 9999)

    def __init__(self, library: Library = BUNDLED, **values: Any) -> None:
        settings = self.settings()
        checked = {
            name: settings[name].parse(settings[name].format(v)) for name, v in values.items()
        }
        self.defaults = {name: each.default for name, each in settings.items()}
        self.defaults |= self.implied(self.defaults | checked)
        self.values = {name: v for name, v in sorted(checked.items()) if v != self.defaults[name]}
        self.library = library
        self.memo = Memo()

    @classmethod
    def implied(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Any defaults that depend on the other settings."""
        return {}

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting[Any]]:
        attributes = {name: a for base in cls.__mro__[::-1] for name, a in vars(base).items()}
        return {name: a for name, a in attributes.items() if isinstance(a, Setting)}

    @classmethod
    def parse(cls, query: Query, library: Library = BUNDLED) -> tuple[Self, list[str]]:
        """The view that a link describes, and the labels of settings it got wrong."""
        version = query.get("v", LINK_FORMATS)[-1]
        values, refused = dict(cls.earlier_defaults.get(version, {})), []
        if version not in LINK_FORMATS:
            refused.append("Link format")
        for name, setting in cls.settings().items():
            try:
                if texts := query.get(name):
                    values[name] = setting.parse(texts)
            except (ValueError, OverflowError):
                refused.append(setting.label)
        return cls(library, **values), refused

    def from_text(self, text: str) -> Self:
        """From a link's query. With no format, it is a pin from a lesson file of the first."""
        return self.parse({"v": ["1"]} | parse_qs(text, keep_blank_values=True), self.library)[0]

    def query(self, *also: str) -> dict[str, list[str]]:
        """The settings that aren't at their defaults, and those in `also` whether or not."""
        names = [*self.values, *also]
        query = {name: self.settings()[name].format(getattr(self, name)) for name in names}
        return query | {"v": [LINK_FORMATS[-1]]}

    def link(self, *also: str) -> str:
        return urlencode(self.query(*also), doseq=True)

    def replace(self, **changes: Any) -> Self:
        return type(self)(self.library, **self.values | changes)

    def changed(self, name: str, value: Any) -> Self:
        """After a viewer sets `name`. Subclasses reset the settings that depended on it."""
        return self.replace(**{name: value})

    def resolved(self) -> Self:
        """With each series referred to as its library lists it, which a link may not do."""
        return self

    def meant(self, name: str) -> Any:
        """A setting's value, or for a blank, what the blank stands for."""
        return getattr(self, name)

    @property
    def uses_own_data(self) -> bool:
        return False

    @property
    def uses_file(self) -> bool:
        return False

    @property
    def open_tab(self) -> Tab:
        return type(self).tab.declared[self.tab]

    def tasks(self) -> list[Task[Any]]:
        """The work that must be done before this view can be drawn."""
        return [job.task for job in self.open_tab.jobs(self)]

    def sidebar(self, page: Any) -> None:
        """Draw the controls that all tabs share."""

    def notices(self, page: Any) -> None:
        """Draw anything that belongs above the tabs."""

    def around_tab(self, page: Any, draw_tab: Callable[[], None]) -> None:
        """For a page that puts something around each tab, or has its own answer to an error."""
        draw_tab()
