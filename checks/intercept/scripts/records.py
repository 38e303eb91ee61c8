"""Prints some DNS records of `db.test`, as c-ares finds them."""

import asyncio

import aiodns


async def main() -> None:
    resolver = aiodns.DNSResolver()
    services = await resolver.query("_db._tcp.db.test", "SRV")
    print(sorted((own.host, own.port) for own in services))
    print(sorted(own.text[0] + str(len(own.text)) for own in await resolver.query("db.test", "TXT")))
    zone = await resolver.query("db.test", "SOA")
    print(zone.nsname, zone.serial)
    try:
        await resolver.query("unlisted.test", "TXT")
    except aiodns.error.DNSError as error:
        print(error.args[0] == aiodns.error.ARES_ENOTFOUND)


asyncio.run(main())
