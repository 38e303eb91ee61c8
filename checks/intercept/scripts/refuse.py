"""Runs a command with one system call refused. Usage: refuse.py pidfd_getfd|seccomp COMMAND...

Docker's default profile refuses `pidfd_getfd`. Without `seccomp`, there is no filter.
"""

import ctypes
import errno
import os
import struct
import sys

CALLS = {"pidfd_getfd": 438, "seccomp": 317 if os.uname().machine == "x86_64" else 277}
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
LOAD, SKIP_UNLESS_EQUAL, RETURN = 0x20, 0x15, 0x06
FAIL, ALLOW = 0x00050000, 0x7FFF0000

instructions = [
    (LOAD, 0, 0, 0),
    (SKIP_UNLESS_EQUAL, 0, 1, CALLS[sys.argv[1]]),
    (RETURN, 0, 0, FAIL | errno.EPERM),
    (RETURN, 0, 0, ALLOW),
]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
program = struct.pack("HP", len(instructions), ctypes.addressof(code))
libc = ctypes.CDLL(None)
assert libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0
os.execvp(sys.argv[2], sys.argv[2:])
