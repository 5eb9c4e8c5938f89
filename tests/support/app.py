"""The app run headless, from its entry point."""

from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from modelkit.explorer.shell import script, share
from support import ROOT


def ran(widget):
    app = widget.run()
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace[-2:])
    return app


def home(library=None):
    app = ran(AppTest.from_file(str(ROOT / "app.py"), default_timeout=600))
    if library:
        app.session_state["viewer"].library = library
    return app


def follow(app, page, **query):
    app.switch_page(f"pages/{page}.py")
    app.query_params.clear()
    app.query_params.update(query)
    return ran(app)


def show(view):
    return follow(home(view.library), view.path, **view.query())


def script_of(view):
    """The script that the page's Share menu offers."""
    app = home(view.library)
    with patch.object(share, "offer") as offer:
        app.session_state["share"] = True
        follow(app, view.path, **view.query())
    return script.write(offer.call_args.args[1])


def in_view(app, page):
    """The view that the app's address now describes."""
    query = {k: v if isinstance(v, list) else [v] for k, v in app.query_params.items()}
    return page.parse(query, app.session_state["viewer"].library)[0]


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def click(app, label):
    return ran(labelled(app.button, label).click())


def text(app):
    """What the page says, without Markdown's escapes."""
    parts = (*app.markdown, *app.caption, *app.error, *app.warning, *app.info)
    words = " ".join(part.value for part in parts)
    return words.translate({ord(mark): None for mark in "\\*\u2060"})
