import pytest

from support.browser import chromium
from support.page import Page
from support.ports import free_port
from support.wire import Coordinator


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def coordinator(processes, short_tmp, port):
    return Coordinator(processes, short_tmp / "state", "--http", f"127.0.0.1:{port}")


@pytest.fixture
def page(processes, tmp_path):
    with chromium(processes, tmp_path) as driver:
        yield Page(driver)
