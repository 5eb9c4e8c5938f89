import os
import tempfile

import pytest
from hypothesis import settings

# No test reads the user's cache or key, and FRED is never anything but a mock on loopback.
_cache = tempfile.TemporaryDirectory()
os.environ["MODELKIT_CACHE_DIR"] = _cache.name
os.environ["MODELKIT_FRED_URL"] = "http://127.0.0.1:0"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
for name in ("FRED_API_KEY", "MODELKIT_LESSONS"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def fred_server(monkeypatch):
    from support.fred_mock import FredMock

    with FredMock() as server:
        monkeypatch.setenv("MODELKIT_FRED_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("modelkit.data.fred.PAUSE", 0.0)
        yield server
