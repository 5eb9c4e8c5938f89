"""A server on loopback that answers as FRED's API does, and fails in its ways on request."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from modelkit import data

KEY = "0123456789abcdef0123456789abcdef"
TITLES = {"GDPC1": ("Real Gross Domestic Product", "Q"), "CPIAUCSL": ("Consumer Price Index", "M")}


def error(message, status=400):
    return status, f'<error code="{status}" message="Bad Request.  {message}" />'


def series_element(name):
    title, frequency = TITLES[name]
    return (
        f'<series id="{name}" realtime_start="2026-08-20" realtime_end="2026-08-20" title="{title}"'
        f' observation_start="1947-01-01" observation_end="2026-04-01" frequency="Often"'
        f' frequency_short="{frequency}" units="Index" units_short="Index" popularity="90"'
        ' seasonal_adjustment="Adjusted" seasonal_adjustment_short="SA" notes=""'
        ' last_updated="2026-07-30 07:50:00-05"/>'
    )


def answer(path, query):
    if query.get("api_key") != KEY:
        return error("The value for variable api_key is not registered.")
    if path == "/series/search":
        found = [n for n, (title, _) in TITLES.items() if query["search_text"] in title.lower()]
        return 200, f'<seriess count="{len(found)}">{"".join(map(series_element, found))}</seriess>'
    if path == "/release/sources":
        return 200, '<sources><source id="18" name="The Statistics Agency"/></sources>'
    if (name := query.get("series_id")) not in TITLES:
        return error("The series does not exist.")
    if path == "/series":
        return 200, f"<seriess>{series_element(name)}</seriess>"
    if path == "/series/release":
        return 200, '<releases><release id="53"/></releases>'
    values = data.load(name)
    if vintage := query.get("realtime_start"):
        assert query["realtime_end"] == vintage
        if vintage < "1990":
            return error("The series does not exist in ALFRED but may exist in FRED.")
        values = values[values.index.end_time < vintage].iloc[:-1] * 0.9
    rows = (f'<observation date="{p.start_time:%Y-%m-%d}" value="{v}"/>' for p, v in values.items())
    return (
        200,
        f'<observations count="{len(values)}">{"".join(rows).replace("nan", ".")}</observations>',
    )


class FredMock:
    """Put (status, body) pairs in `faults` to have them sent first. A status of None stalls."""

    def __init__(self):
        self.faults, self.requests, self._closing = [], [], threading.Event()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                mock.requests.append((url.path, query := dict(parse_qsl(url.query))))
                status, body = mock.faults.pop(0) if mock.faults else answer(url.path, query)
                if status is None:
                    mock._closing.wait(30)
                    return
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
