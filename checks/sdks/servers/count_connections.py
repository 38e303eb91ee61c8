"""Usage: count_connections.py REPORT PORT,PORT... COMMAND...

Runs the command while listening on the loopback ports. Writes to REPORT a line for each connection, which is its
port, and exits as the command did.
"""

import select
import socket
import subprocess
import sys


def main(report: str, ports: str, *command: str) -> int:
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",")]
    with open(report, "w") as lines, subprocess.Popen(command) as child:
        while True:
            ended = child.poll() is not None
            waiting, _, _ = select.select(listeners, [], [], 0.1)
            for listener in waiting:
                listener.accept()[0].close()
                print(listener.getsockname()[1], file=lines)
            if ended and not waiting:
                return child.returncode


sys.exit(main(*sys.argv[1:]))
