"""The web page over time: through outages, on a phone, and by keyboard."""

import sqlite3
import struct
import time
from contextlib import closing

from selenium.webdriver import Keys

from support.waiting import wait_for
from support.web import request
from support.wire import BUILD, Coordinator, digest, pack_length

CRASH = 1


def use_a_phone(page):
    page.driver.command_executor._commands["cdp"] = "POST", "/session/$sessionId/goog/cdp/execute"
    command(page, "Emulation.setDeviceMetricsOverride", width=375, height=667, deviceScaleFactor=1,
            mobile=True)
    command(page, "Emulation.setTouchEmulationEnabled", enabled=True)


def command(page, name, **parameters):
    page.driver.execute("cdp", {"cmd": name, "params": parameters})


def script(page, text):
    return page.driver.execute_script(text)


def report(worker, executions, speed=900):
    instance = {"name": "one", "mutator_loaded": True, "executions_per_second": speed}
    worker.send("worker_report", totals={"executions": executions}, instances=[instance])
    assert worker.settle()


def crash(worker, analyzer, content):
    worker.upload(content, outcome=CRASH)
    job = analyzer.expect("job")
    analyzer.send("replay", job=job["id"], input=digest(content), build=BUILD, runs=3, crashes=3,
                  signature="a", title="abort in parse")
    assert analyzer.settle()


def test_updates_keep_the_scroll_the_focus_and_the_selection(coordinator, port, page):
    worker = coordinator.worker(name="steady")
    report(worker, 111, speed=0)
    use_a_phone(page)
    page.driver.get(f"http://127.0.0.1:{port}/")
    page.wait_for_text("not known yet1 fuzzer; 111 in all", ".tile")
    script(page, """document.querySelector('[data-key=Fuzzers] .scrolls').scrollLeft = 90;
                    document.querySelector('.tile a').focus();
                    getSelection().selectAllChildren(document.querySelector('[data-key=Hosts] td'))""")
    report(worker, 222)
    page.wait_for_text("9001 fuzzer; 222 in all", ".tile")
    assert page.collect("[data-key=Fuzzers] .scrolls", "node.scrollLeft") == [90]
    assert script(page, "return [document.activeElement.hash, `${getSelection()}`]") == ["#crashes", "steady"]
    assert script(page, "return document.documentElement.scrollWidth") == 375
    page.assert_clean()


def test_every_view_comes_back_after_an_outage(coordinator, port, page):
    worker = coordinator.worker()
    crash(worker, coordinator.analyzer(), b"boom")
    worker.upload(b"calm", name="the calm one")
    page.driver.get(f"http://127.0.0.1:{port}/")
    page.wait_for_text("connected", "td")
    for view, wanted in ("crash?id=1", "abort in"), ("input?id=1", "no known field"), ("inputs?q=calm",
                                                                                       "calm one"):
        coordinator.process.kill()
        page.wait_for_text("start it again", "#trouble")
        page.wait_for_text("What is shown here is from 20", "#trouble")
        assert page.collect("main", "getComputedStyle(node).filter") == ["grayscale(1)"]
        script(page, f"location.hash = '{view}'")
        page.wait_for_text("does not answer")
        coordinator.start()
        page.wait_for_text(wanted)
        wait_for(lambda: page.collect("#trouble", "node.hidden") == [True], "the warning to go")
        assert page.collect("main", "getComputedStyle(node).filter") == ["none"]


def test_charts_leave_gaps_work_by_keyboard_and_let_a_finger_scroll(coordinator, port, page):
    assert coordinator.process.stop() == 0
    began_ms = int(time.time() - 3600) * 1000
    samples = [(began_ms + second * 1000, speed) for second, speed in
               [(0, 0), (10, 500), (20, 510), (30, 520), (900, 530), (910, 540)]]
    with closing(sqlite3.connect(coordinator.state / "campaign.db")) as database, database:
        database.executemany("INSERT INTO history VALUES (?, 5, 0, 0, 0, 0, 0, ?)", samples)
    coordinator.start()
    use_a_phone(page)
    page.driver.get(f"http://127.0.0.1:{port}/")
    page.wait_for_text("to zoom", ".hint")
    speed = ".charts .card:nth-child(2)"
    page.find(f"{speed} canvas")
    readings = []
    for key in [Keys.HOME] + [Keys.RIGHT] * 5:
        page.find(f"{speed} .chart").send_keys(key)
        readings += page.collect(f"{speed} small", "node.textContent.split(' at ')[0]")
    assert readings == ["not known", "500", "510", "520", "not known", "530"]

    def times():
        return page.collect(".charts .card:first-child .dygraph-axis-label-x", "node.textContent")

    whole = times()
    page.find(f"{speed} .chart").send_keys("+++")
    assert times() != whole
    page.find(f"{speed} .chart").send_keys("0")
    assert times() == whole

    script(page, f"document.querySelector('{speed}').scrollIntoView({{block: 'center'}})")
    before = script(page, "return scrollY")
    for kind, y in ("touchStart", 360), *(("touchMove", y) for y in range(340, 200, -20)):
        command(page, "Input.dispatchTouchEvent", type=kind, touchPoints=[{"x": 200, "y": y}])
    command(page, "Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    wait_for(lambda: script(page, "return scrollY") > before + 50, "the page to scroll")
    page.assert_clean()


def test_the_list_of_inputs_keeps_its_place_and_takes_in_new_ones(coordinator, port, page):
    worker = coordinator.worker(name="far")
    worker.upload(*(b"%d" % number for number in range(160)), instance="away")
    for text, found in ("far / away", 50), (digest(b"77").hex()[:4], 1):
        assert len(request(port, f"/api/inputs?q={text.replace(' ', '%20')}").json()["inputs"]) == found
    page.driver.get(f"http://127.0.0.1:{port}/#inputs")
    page.wait_for_text("50 found")
    page.find(".controls button").click()
    page.wait_for_text("100 found")
    row = page.find('[data-key="80"] a')
    script(page, "document.querySelector('[data-key=\"80\"]').scrollIntoView({block: 'center'})")
    place = script(page, "return scrollY")
    row.click()
    page.find(".hex")
    page.driver.back()
    page.wait_for_text("100 found")
    assert script(page, "return [scrollY, document.activeElement.hash]") == [place, "#input?id=80"]
    worker.upload(b"late", name="the late one")
    script(page, "document.activeElement.blur(); scrollTo(0, 0)")
    page.wait_for_text("the late one", "tbody tr:first-child")
    assert page.collect("tbody tr", "Number(node.dataset.key)") == list(range(161, 60, -1))
    page.assert_clean()


def test_a_link_to_a_crash_gives_the_bytes_that_it_names(coordinator, port, page):
    worker, analyzer = coordinator.worker(), coordinator.analyzer()
    crash(worker, analyzer, b"a long crash")
    page.driver.get(f"http://127.0.0.1:{port}/#crash?id=1")
    page.wait_for_text("(12 B)")
    (old,) = page.collect("a[download]", "node.getAttribute('href')")
    crash(worker, analyzer, b"tiny")
    page.wait_for_text("tiny", ".text")
    ((new, name),) = page.collect("a[download]", "[node.getAttribute('href'), node.download]")
    assert [request(port, f"/{link}").body for link in (old, new)] == [b"a long crash", b"tiny"]
    assert digest(b"tiny").hex()[:8] in name


def chunk(at, size):
    """The relation of a chunk of PNG's shape."""
    return struct.pack("<4B5I", 0, 0, 4, 1, at, at + 8, at + 8 + size, at, at + 8 + size)


def test_the_format_leads_to_an_example_that_a_phone_can_read(coordinator, port, page):
    head, body = b"\0\0\0\2HEADhi", b"\0\0\0\1<im>x"
    relations = {
        head + body + body: chunk(0, 2) + chunk(10, 1) + chunk(19, 1),
        head + b"\3abc" + bytes(4000): chunk(0, 2) + pack_length(10, 11, 14),
    }
    coordinator.worker().upload(*relations)
    analyzer = coordinator.analyzer()
    for _ in relations:
        job = analyzer.expect("job")
        analyzer.finish(job, relations=relations[job["content"]])
    use_a_phone(page)
    page.driver.get(f"http://127.0.0.1:{port}/#format")
    page.wait_for_text("From 2 of the 2 inputs")
    assert page.collect("tbody tr", "[...node.cells].map((cell) => cell.textContent)") == [
        ["HEAD", "4 bytes, big-endian", "2", "2 (100%)", head.hex(" ")],
        ["<im>", "4 bytes, big-endian", "2", "1 (50%)", body.hex(" ")],
        ["length", "1 byte", "1", "1 (50%)", "03"],
    ]
    page.find('[data-key="Other structure"] a').send_keys(Keys.ENTER)
    page.wait_for_text("length = 3", ".caption")
    assert page.offsets(".marked") == [10]
    before = script(page, "return scrollY")
    page.find('.bytes [data-offset="1"]').click()
    page.wait_for_text("length = 2", ".caption")
    assert script(page, "return scrollY") == before
    assert page.collect(".caption", "node.getBoundingClientRect().bottom <= innerHeight + 1") == [True]
    assert page.collect(".window", "node.scrollWidth - node.clientWidth") == [0]
    page.find(".hex input").send_keys("zz\n")
    page.wait_for_text("“zz” is not an offset", ".caption")
    page.find(".hex input").send_keys(Keys.BACKSPACE * 2, "0xf00\n")
    wait_for(lambda: page.offsets(".marked") == [0xF00], "the mark")
    page.assert_clean()


def test_a_token_with_a_plus_works_from_another_site_and_a_changed_one_is_asked_for(
    processes, short_tmp, port, page
):
    flags = "--http", f"127.0.0.1:{port}", "--http-token"
    hub = Coordinator(processes, short_tmp / "state", *flags, "a+b/c=")
    page.driver.get(f"http://127.0.0.1:{port}/?token=a+b/c=")
    page.wait_for_text("Edges", ".tile")
    page.driver.get(f'data:text/html,<a href="http://127.0.0.1:{port}/">the campaign</a>')
    page.find("a").click()
    page.wait_for_text("Edges", ".tile")
    hub.flags = *flags, "changed"
    hub.restart()
    page.wait_for_text("needs a token", "#health")
    page.find("#token input").send_keys("wrong\n")
    page.wait_for_text("That is not the token.", "#token")
    page.find("#token input").send_keys(Keys.BACKSPACE * 5, "changed\n")
    wait_for(lambda: page.collect("#token, #trouble", "node.hidden") == [True, True], "the page to go on")
