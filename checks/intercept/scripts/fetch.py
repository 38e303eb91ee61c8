"""Prints a URL's body, with aiohttp. Usage: fetch.py ThreadedResolver|AsyncResolver URL"""

import asyncio
import sys

import aiohttp


async def main(resolver: str, url: str) -> None:
    connector = aiohttp.TCPConnector(resolver=getattr(aiohttp, resolver)())
    async with aiohttp.ClientSession(connector=connector) as session:
        async with session.get(url) as response:
            print(await response.text(), end="")


asyncio.run(main(*sys.argv[1:]))
