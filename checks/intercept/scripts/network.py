"""The outside world of the `intercept` checks. Usage: network.py serve CERTIFICATE KEY | watch LOG

`serve` answers DNS, HTTP and WebSockets. `watch` takes the same ports, and logs whatever arrives.
"""

import base64
import hashlib
import json
import select
import socket
import socketserver
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# `.ci/steps/intercept` gives loopback this address, in a namespace of its own.
ADDRESS = "192.0.2.1"
TCP_PORTS = [53, 80, 443, 2525, 5080, 5443]
UDP_PORTS = [53, 8125]
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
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
    """Gives ADDRESS for every name but `unlisted.test` and those of the search domain."""

    def handle(self) -> None:
        query, server = self.request
        question = query[12 : query.index(0, 12) + 5]
        is_listed = b"unlisted" not in question and b"corp" not in question
        has_address = is_listed and question[-4:-2] == b"\0\1"
        header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, has_address, 0, 0, 0, 0])
        record = bytes.fromhex("c00c 0001 0001 0000003c 0004") + socket.inet_aton(ADDRESS)
        server.sendto(header + question + record * has_address, self.client_address)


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
