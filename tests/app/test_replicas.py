import asyncio
from urllib.request import ProxyHandler, build_opener

import psutil
from support import ROOT
from support.server import free_port, program, running, serving
from support.session import session


def test_two_servers_behind_nginx_keep_their_viewers_and_share_one_cache(tmp_path):
    nginx, traces = program("nginx", "/usr/sbin/nginx"), tmp_path / "cache" / "traces"
    shared = {"MODELKIT_CACHE_DIR": str(traces.parent)}

    async def view(url, sticky):
        async with session(url) as show:
            await show("regimes", f"sticky={sticky}&v=1")

    async def views(pairs):
        await asyncio.gather(*(view(*pair) for pair in pairs))

    def new_cookie():
        with build_opener(ProxyHandler({})).open(proxy) as response:
            return response.headers["Set-Cookie"].partition(";")[0]

    def connections(server):
        return {c.raddr for c in psutil.Process(server.pid).net_connections() if c.raddr}

    async def replica_for(cookie):
        before = connections(one), connections(two)
        async with session(proxy, cookie):
            gained = [bool(connections(s) - old) for s, old in zip((one, two), before, strict=True)]
        return gained.index(True)

    with serving(**shared) as one, serving(**shared) as two:
        proxy = f"http://127.0.0.1:{free_port()}"
        config = (ROOT / "deploy" / "nginx.conf").read_text()
        for port, url in {8501: one.url, 8502: two.url, 8080: proxy}.items():
            config = config.replace(f"127.0.0.1:{port};", f"{url.removeprefix('http://')};")
        scratch = "".join(
            f"{kind}_temp_path {tmp_path}/{kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(config.replace("http {", "http {" + scratch))
        options = f"daemon off; master_process off; pid {tmp_path}/pid;"
        with running([nginx, "-c", tmp_path / "nginx.conf", "-e", "stderr", "-g", options], proxy):
            asyncio.run(views([(one.url, 7), (two.url, 7), (one.url, 8)]))
            written = {file: file.stat().st_ino for file in traces.iterdir()}
            asyncio.run(views([(two.url, 8), *[(proxy, 8)] * 10]))
            assert {file: file.stat().st_ino for file in traces.iterdir()} == written
            assert len(written) == 2
            cookies = [new_cookie() for _ in range(24)]
            reached = [{asyncio.run(replica_for(each)) for _ in range(3)} for each in cookies]
            assert {len(replicas) for replicas in reached} == {1}  # a viewer keeps to one
            assert set.union(*reached) == {0, 1}  # and one address's viewers spread over both
            one.terminate()
            one.wait()
            asyncio.run(views([(proxy, 7)] * 4))
