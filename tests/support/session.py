"""A viewer with no browser, who speaks Streamlit's protocol over the websocket."""

import time
from contextlib import asynccontextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect


@asynccontextmanager
async def session(url, cookie=""):
    """Gives `show(page, query)`, which returns the seconds until the page was wholly sent."""
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    async with connect(
        address,
        subprotocols=["streamlit"],
        additional_headers={"Cookie": cookie},
        max_size=None,
        proxy=None,
        open_timeout=60,
        ping_interval=None,
    ) as socket:

        async def show(page, query):
            request, began, drawn = BackMsg(), time.perf_counter(), 0
            request.rerun_script.page_name, request.rerun_script.query_string = page, query
            await socket.send(request.SerializeToString())
            while (message := ForwardMsg.FromString(await socket.recv())).WhichOneof(
                "type"
            ) != "script_finished":
                element = message.delta.new_element
                kind = element.WhichOneof("type")
                if kind == "exception" or (
                    kind == "alert" and element.alert.format == element.alert.ERROR
                ):
                    raise RuntimeError(f"{page}?{query}: {element}")
                drawn += kind == "vega_lite_chart"
            if not drawn:
                raise RuntimeError(f"{page}?{query} drew no chart")
            return time.perf_counter() - began

        yield show
