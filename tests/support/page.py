"""The web page, as a test looks at it."""

from typing import Any

from support.browser import webdriver
from support.waiting import wait_for


class Page:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def collect(self, selector: str, expression: str) -> Any:
        script = f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})"
        return self.driver.execute_script(script, selector)

    def wait_for_text(self, text: str, selector: str = "main") -> None:
        wait_for(
            lambda: text in "".join(self.collect(selector, "node.textContent")), f"{text!r} in {selector}"
        )

    def find(self, selector: str) -> Any:
        return wait_for(lambda: list(self.driver.find_elements("css selector", selector)), selector)[0]

    def point_at(self, offset: int) -> None:
        webdriver.ActionChains(self.driver, duration=0).move_to_element(
            self.find(f'.bytes [data-offset="{offset}"]')
        ).perform()

    def shown_bytes(self) -> bytes:
        self.find(".bytes span")  # the rows are drawn a frame after the caption
        return bytes(self.collect(".bytes span", "parseInt(node.textContent, 16)"))

    def offsets(self, style: str) -> Any:
        self.find(".bytes span")
        return self.collect(f".bytes {style}", "Number(node.dataset.offset)")

    def assert_clean(self) -> None:
        """No name became markup, nothing came from elsewhere, and nothing went wrong."""
        assert not self.collect("main img", "node.src")
        script = (
            "return performance.getEntriesByType('resource').map((entry) => new URL(entry.name).hostname)"
        )
        assert set(self.driver.execute_script(script)) == {"127.0.0.1"}
        assert [entry for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"] == []
