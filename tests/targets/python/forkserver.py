"""A small AFL++ fork server for Python code, whose edges are the steps from one line to the next."""

import ctypes
import os
import struct
import sys
import traceback
import zlib
from collections.abc import Callable
from types import FrameType
from typing import Any

COMMAND_FD, STATUS_FD = 198, 199
MAP_SIZE = 1 << 16
HELLO = 0xC0000001 | (MAP_SIZE - 1) << 1  # the older handshake, which every version takes, with a map size


def _attach_map() -> memoryview:
    shmat = ctypes.CDLL(None).shmat
    shmat.restype = ctypes.c_void_p
    address = shmat(int(os.environ["__AFL_SHM_ID"]), None, 0)
    return memoryview((ctypes.c_ubyte * MAP_SIZE).from_address(address)).cast("B")


def _trace_into(counts: memoryview) -> None:
    def on_call(frame: FrameType, _event: str, _argument: Any) -> Any:
        function = zlib.crc32(os.fsencode(frame.f_code.co_filename))  # hash() differs from run to run
        previous = frame.f_lineno

        def on_line(frame: FrameType, _event: str, _argument: Any) -> Any:
            nonlocal previous
            edge = (function + previous * 40503 + frame.f_lineno) % MAP_SIZE
            counts[edge] = min(counts[edge] + 1, 255)
            previous = frame.f_lineno
            return on_line

        return on_line

    sys.settrace(on_call)


def _run_once(test: Callable[[bytes], None], counts: memoryview) -> None:
    data = sys.stdin.buffer.read()
    _trace_into(counts)
    try:
        test(data)
    except Exception:
        traceback.print_exc()
        os.abort()
    os._exit(0)


def serve(test: Callable[[bytes], None]) -> None:
    """Runs `test` on standard input: once, or as often as a fuzzer asks. An exception is a crash."""
    if "__AFL_SHM_ID" not in os.environ:
        return test(sys.stdin.buffer.read())
    counts = _attach_map()
    os.write(STATUS_FD, struct.pack("I", HELLO))
    while os.read(COMMAND_FD, 4):
        if not (child := os.fork()):
            _run_once(test, counts)
        os.write(STATUS_FD, struct.pack("i", child))
        os.write(STATUS_FD, struct.pack("i", os.waitpid(child, 0)[1]))
