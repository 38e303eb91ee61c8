"""Serves a folder of git repositories on loopback, by git's smart protocol, and its other files as they are.

Usage: git_site.py FOLDER [CERTIFICATE KEY]. Prints its URL.
"""

import os
import ssl
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if ".git/" in self.path:
            self.do_POST()
        else:
            super().do_GET()

    def do_POST(self) -> None:
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("git-protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
        }
        request = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = subprocess.check_output(["git", "http-backend"], input=request, env=variables)
        self.send_response(200)
        self.flush_headers()
        head, _, body = answer.partition(b"\r\n\r\n")
        self.wfile.write(head + b"\r\nContent-Length: %d\r\n\r\n" % len(body) + body)


server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=sys.argv[1]))
scheme = "http"
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2], sys.argv[3])
    server.socket, scheme = context.wrap_socket(server.socket, server_side=True), "https"
print(f"{scheme}://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
