"""The outside world of the `intercept` checks. Usage: network.py serve CERTIFICATE KEY | watch LOG

`serve` answers DNS, HTTP and WebSockets. `watch` takes the same ports, and logs whatever arrives.
"""

import base64
import hashlib
import json
import random
import select
import socket
import socketserver
import ssl
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# `.ci/steps/intercept` gives loopback this address, in a namespace of its own.
ADDRESS = "192.0.2.1"
TCP_PORTS = [53, 80, 443, 2525, 5080, 5443]
UDP_PORTS = [53, 8125]
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
# By type: A, SOA, TXT and SRV. The texts are too long for one datagram of a stub's.
RECORDS: dict[int, list[bytes]] = {
    1: [socket.inet_aton(ADDRESS)],
    6: [b"\x02ns\xc0\x0c\x04root\xc0\x0c" + struct.pack("!5I", 7, 1, 2, 3, 4)],
    16: [b"\xc8" + letter * 200 for letter in (b"a", b"b", b"c")],
    33: [struct.pack("!3H", 1, 2, port) + b"\x03api\x04test\0" for port in (80, 443)],
}
DOCUMENTS: dict[str, object] = {
    "/repos/acme/widgets/languages": {"Rust": 7},
    "/api/v1/crates/widgets/owners": {"users": [{"id": 1, "login": "acme", "url": "none"}]},
}


class Web(BaseHTTPRequestHandler):
    """Answers with a document, or with the host and the path that were asked for."""

    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.headers["Upgrade"]:
            self.greet_over_websocket()
            return
        document = DOCUMENTS.get(self.path)
        body = json.dumps(document) if document else self.headers["Host"] + self.path
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if document else "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def greet_over_websocket(self) -> None:
        """Sends the host and the path as one text frame, and then a close frame."""
        key = self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        self.send_header("Sec-WebSocket-Accept", accept.decode())
        self.end_headers()
        text = (self.headers["Host"] + self.path).encode()
        self.wfile.write(bytes([0x81, len(text)]) + text + bytes([0x88, 0]))
        self.rfile.read(1)
        self.close_connection = True


class Names(socketserver.BaseRequestHandler):
    """Gives ADDRESS or RECORDS for a name, unless a word in it says otherwise."""

    def handle(self) -> None:
        query, server = self.request
        question = query[12 : query.index(0, 12) + 5]
        code = 3 if b"unlisted" in question or b"corp" in question else 0
        code = 2 if b"broken" in question else code
        kind = int.from_bytes(question[-4:-2], "big")
        records = [] if code or b"bare" in question else RECORDS.get(kind, [])
        reply = query[:2] + bytes([0x81, 0x80 | code, 0, 1, 0, len(records), 0, 0, 0, 0]) + question
        for data in random.sample(records, len(records)):
            reply += struct.pack("!HHHIH", 0xC00C, kind, 1, random.randrange(9, 60), len(data)) + data
        server.sendto(reply, self.client_address)


class Greeter(socketserver.BaseRequestHandler):
    """Speaks first, as a mail server does."""

    def handle(self) -> None:
        self.request.sendall(b"220 ready")


def serve(certificate: str, key: str) -> None:
    socketserver.TCPServer.request_queue_size = 1024
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    names = socketserver.UDPServer((ADDRESS, 53), Names)
    # An HTTP server looks up its own name as it starts.
    threading.Thread(target=names.serve_forever).start()
    secure = ThreadingHTTPServer((ADDRESS, 443), Web)
    secure.socket = context.wrap_socket(secure.socket, True, do_handshake_on_connect=False)
    socketserver.TCPServer.allow_reuse_address = True
    greeter = socketserver.TCPServer((ADDRESS, 2525), Greeter)
    for server in [secure, greeter, ThreadingHTTPServer((ADDRESS, 80), Web)]:
        threading.Thread(target=server.serve_forever).start()
    threading.Event().wait()


def watch(log: str) -> None:
    sockets = [socket.create_server((ADDRESS, port)) for port in TCP_PORTS]
    for port in UDP_PORTS:
        sockets.append(socket.socket(type=socket.SOCK_DGRAM))
        sockets[-1].bind((ADDRESS, port))
    with open(log, "w", buffering=1) as file:
        while True:
            for ready in select.select(sockets, [], [])[0]:
                print(ready.type.name, ready.getsockname()[1], file=file)
                if ready.type == socket.SOCK_STREAM:
                    ready.accept()[0].close()
                else:
                    ready.recv(512)


{"serve": serve, "watch": watch}[sys.argv[1]](*sys.argv[2:])
