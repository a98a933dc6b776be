"""The least that a fork server can be: the old protocol with no options, in a script."""

import ctypes
import os
import struct

libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
edges = (ctypes.c_uint8 * 65536).from_address(libc.shmat(int(os.environ["__AFL_SHM_ID"]), None, 0))
os.write(199, struct.pack("I", 0))
while os.read(198, 4):
    child = os.fork()
    if not child:
        for byte in os.read(0, 100):
            edges[255 * byte] = 1
        os._exit(0)
    os.write(199, struct.pack("I", child))
    os.write(199, struct.pack("I", os.waitpid(child, 0)[1]))
