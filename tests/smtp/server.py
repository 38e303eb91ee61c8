"""aiosmtpd with a login, on one port with STARTTLS and on one with TLS from the start.

Usage: server.py CERTIFICATE KEY PASSWORD. It prints both ports, and then a line for each mail.
"""

import asyncio
import secrets
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

CERTIFICATE, KEY, PASSWORD = sys.argv[1:]


class Handler:
    async def handle_RCPT(
        self, server: SMTP, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        if address.endswith("@unknown.test"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        print("mail to", *envelope.rcpt_tos, flush=True)
        return f"250 2.0.0 Ok: queued as {secrets.token_hex(5).upper()}"


def check(
    server: SMTP, session: Session, envelope: Envelope, mechanism: str, login: LoginPassword
) -> AuthResult:
    return AuthResult(success=login == (b"app", PASSWORD.encode()), handled=False)


async def serve() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CERTIFICATE, KEY)
    common = {"hostname": secrets.token_hex(4), "authenticator": check, "enable_SMTPUTF8": True}

    def upgrading() -> SMTP:
        return SMTP(Handler(), tls_context=context, require_starttls=True, auth_required=True, **common)

    def secure() -> SMTP:
        return SMTP(Handler(), auth_require_tls=False, **common)

    loop = asyncio.get_running_loop()
    servers = [
        await loop.create_server(upgrading, "127.0.0.1", 0),
        await loop.create_server(secure, "127.0.0.1", 0, ssl=context),
    ]
    print("ports", *(server.sockets[0].getsockname()[1] for server in servers), flush=True)
    await asyncio.Event().wait()


asyncio.run(serve())
