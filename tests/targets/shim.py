"""The least that a fork server can be: the old protocol with no options, in a script."""

import ctypes
import os
import struct
import traceback
from typing import Any, NoReturn


def parse(data: bytes, edges: Any) -> int:
    for byte in data:
        edges[255 * byte] = 1
    if data == b"!":
        return data[1]
    if data == b"?":
        return int(data)
    return 0


def run_once(edges: Any) -> NoReturn:
    try:
        parse(os.read(0, 100), edges)
    except Exception:
        traceback.print_exc()
        os.abort()
    os._exit(0)


if "__AFL_SHM_ID" not in os.environ:
    run_once({})
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
shared = (ctypes.c_uint8 * 65536).from_address(libc.shmat(int(os.environ["__AFL_SHM_ID"]), None, 0))
os.write(199, struct.pack("I", 0))
while os.read(198, 4):
    child = os.fork()
    if not child:
        run_once(shared)
    os.write(199, struct.pack("I", child))
    os.write(199, struct.pack("I", os.waitpid(child, 0)[1]))
