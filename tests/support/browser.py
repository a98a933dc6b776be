"""Headless Chromium, which can reach nothing but loopback."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.ports import free_port, is_listening
from support.processes import Processes

# Selenium's own annotations differ from one release to the next.
webdriver: Any = importlib.import_module("selenium.webdriver")

FLAGS = [
    "--headless",
    "--no-sandbox",
    "--no-zygote",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,1000",
]


@contextmanager
def chromium(processes: Processes, home: Path) -> Iterator[Any]:
    port = free_port()
    server = processes.start("chromedriver", f"--port={port}", env={"HOME": home})
    server.wait_for(lambda: is_listening(port), "chromedriver to listen")
    options = webdriver.ChromeOptions()
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    driver = webdriver.Remote(f"http://127.0.0.1:{port}", options=options)
    try:
        yield driver
    finally:
        driver.quit()
