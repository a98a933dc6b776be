"""The coordinator's web server, as a client sees it."""

import http.client
import json
from contextlib import closing
from typing import Any, NamedTuple

from support.waiting import PATIENCE_S

# Markup, a terminal's escape sequences, and what ends a Prometheus label.
HOSTILE = '<img src=x onerror=alert(1)>"\\\x1b]0;x\x07\n'
HOSTILE_AS_SHOWN = '<img src=x onerror=alert(1)>"\\\\x1b]0;x\\x07\\x0a'


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def request(port: int, path: str, method: str = "GET", **headers: str) -> Reply:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
