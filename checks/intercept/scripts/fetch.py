"""Prints a URL's body or a WebSocket's messages, with aiohttp.

Usage: fetch.py ThreadedResolver|AsyncResolver URL
"""

import asyncio
import sys

import aiohttp


async def main(resolver: str, url: str) -> None:
    connector = aiohttp.TCPConnector(resolver=getattr(aiohttp, resolver)())
    async with aiohttp.ClientSession(connector=connector) as session:
        if url.startswith("wss:"):
            async with session.ws_connect(url) as socket:
                async for message in socket:
                    print(message.data, end="")
        else:
            async with session.get(url) as response:
                print(await response.text(), end="")


asyncio.run(main(*sys.argv[1:]))
