#!/usr/bin/python3
"""Decodes the DER on standard input with pyasn1."""

from forkserver import serve
from pyasn1.codec.der import decoder
from pyasn1.error import PyAsn1Error


def decode(data: bytes) -> None:
    try:
        decoder.decode(data)
    except PyAsn1Error:
        pass


serve(decode)
