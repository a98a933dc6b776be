"""The web page, in headless Chromium."""

import struct
import zlib

from support import every_kind
from support.campaign import figure, make_seeds, process_with, three_sizes
from support.processes import command_line
from support.sample_bugs import BY_RANK, MARKUP, MINIMIZED, NUMBERS, ORIGINAL, add_sample_bugs
from support.waiting import wait_for
from support.web import HOSTILE, HOSTILE_AS_SHOWN, request
from support.wire import pack_length


def test_a_real_campaign_with_a_hostile_host_name(afl, processes, short_tmp, port, page):
    target, out, seed = afl.compile("three_sizes.c"), short_tmp / "out", three_sizes()
    seeds = make_seeds(short_tmp / "seeds", seed)
    flags = "--fuzzers", 1, "--http", f"127.0.0.1:{port}", "--http-token", "sesame"
    run = processes.start_shiftwork("run", "-i", seeds, "-o", out, *flags, "--", target)
    run.wait_for(lambda: figure(processes, out, "relations"), "relations")
    run.wait_for_output(f"the web page is at http://127.0.0.1:{port}/")
    assert request(port, "/").status == 401
    assert "sesame" not in command_line(process_with(processes, " coordinator "))
    endpoint = f"ipc://{out}/.shiftwork/coordinator.sock"
    processes.start_shiftwork("worker", "--connect", endpoint, "--name", HOSTILE, "-o", short_tmp / "other")
    make_seeds(short_tmp / "other/main/queue").joinpath("id:000000,orig:<img src=x>").write_bytes(
        b"<img src=x>"
    )

    page.driver.get(f"http://127.0.0.1:{port}/?token=sesame")
    page.wait_for_text(HOSTILE_AS_SHOWN, "table")
    page.wait_for_text(f"{HOSTILE_AS_SHOWN} has no running fuzzer", ".finding")
    page.wait_for_text("degraded", "#health")
    wait_for(lambda: len(page.collect(".chart:has(canvas)", "1")) == 3, "three charts")
    assert "sesame" not in page.driver.current_url
    page.assert_clean()

    run.wait_for(
        lambda: request(port, "/api/inputs?q=img&token=sesame").json()["inputs"], "the hostile input"
    )
    page.find('nav [href="#inputs"]').click()
    page.find("[type=search]").send_keys("<IMG")
    page.wait_for_text("1 found in all")
    page.wait_for_text("orig:<img src=x>", "tbody")
    page.assert_clean()

    page.driver.get(f"http://127.0.0.1:{port}/#inputs?q=orig:seed0&relations=1")
    page.wait_for_text("orig:seed0", "tbody")
    page.find("tbody tr:last-child a").click()
    page.point_at(7)
    assert page.offsets(".span") == list(range(8, 8 + len(b"shiftwork")))
    page.assert_clean()

    run.stop()
    page.wait_for_text("unreachable", "#health")


def test_the_groups_of_crashes_in_every_state(coordinator, port, page, tmp_path):
    add_sample_bugs(coordinator, tmp_path)
    page.driver.get(f"http://127.0.0.1:{port}/")
    page.wait_for_text("Crash groups6", ".tile")
    page.wait_for_text("1\xa0regressed, 3\xa0open, 1\xa0known, 1\xa0fixed", ".tile")
    page.wait_for_text(f"{HOSTILE_AS_SHOWN}address", "tr")
    assert page.collect("progress", "[node.value, node.max]") == [[2, 3]]

    page.find('nav [href="#crashes"]').click()
    page.wait_for_text("7 crashes in 6 groups")
    rows = page.collect("tbody tr", "[...node.cells].map((cell) => cell.textContent)")
    assert [int(row[0]) for row in rows] == BY_RANK
    assert [row[1:3] for row in rows[:2]] == [["regressed", "medium"], ["open", "high"]]
    page.wait_for_text(f"Note: {MARKUP}", "tbody")
    page.wait_for_text("Group 7 was merged into group 1.")

    page.find(f'[href="#crash?id={NUMBERS["write"]}"]').click()
    for said in "writes outside a buffer", "Accesswrite", "(2 B, minimized)", "first seen in", "#1 put_glyph":
        page.wait_for_text(said)
    assert page.shown_bytes() == MINIMIZED
    links = page.collect("a[download]", "node.getAttribute('href')")
    assert [request(port, f"/{link}").body for link in links] == [MINIMIZED, ORIGINAL]

    for name, said in ("hostile", MARKUP), ("fixed", ", fixed in"), ("merged", "was merged into group 1"):
        page.driver.get(f"http://127.0.0.1:{port}/#crash?id={NUMBERS[name]}")
        page.wait_for_text(said)
        page.assert_clean()


def test_the_hex_view_of_a_mebibyte_with_nested_fields_and_a_checksum(coordinator, port, page):
    size, record = 1 << 20, bytes([6, 0, 2]) + b"hi" + b"!!"
    start = size - len(record) - 4
    content = bytes(start) + record + struct.pack(">I", zlib.crc32(record))
    outer, inner = pack_length(start, start + 1, start + 7), pack_length(start + 2, start + 3, start + 5)
    checksum = struct.pack("<4B5I", 1, 0, 4, 1, start + 7, start, start + 7, 0, 0)
    coordinator.worker().upload(content)
    analyzer = coordinator.analyzer()
    analyzer.finish(analyzer.expect("job"), relations=outer + inner + checksum)

    page.driver.get(f"http://127.0.0.1:{port}/#input?id=1")
    page.find(".hex input").send_keys(f"{size - 1:x}\n")
    page.point_at(start)
    assert page.offsets(".span") == list(range(start + 1, start + 7))
    assert page.offsets(".span.field") == [start + 2]
    page.point_at(start + 2)
    assert page.offsets(".span") == [start + 3, start + 4]
    assert page.offsets(".outer") == [start, *range(start + 7, size)]
    page.point_at(size - 1)
    assert page.offsets(".span") == list(range(start, start + 7))
    page.wait_for_text(f"crc32 = 0x{zlib.crc32(record):08x}", ".caption")
    assert len(page.offsets("span")) < 2000
    page.assert_clean()


def test_the_hex_view_shows_every_kind_and_the_inside_of_a_region(coordinator, port, page):
    coordinator.worker().upload(every_kind.CONTENT)
    analyzer = coordinator.analyzer()
    analyzer.finish(analyzer.expect("job"), relations=every_kind.PACKED)

    page.driver.get(f"http://127.0.0.1:{port}/#input?id=1")
    page.wait_for_text("5 fields", ".caption")
    kinds = ["count", "rows", "length", "offset", "length", "crc32", "zlib"]
    assert page.collect(".list .field", "node.textContent") == kinds
    page.point_at(0)
    assert page.offsets(".span") == list(range(1, 7))
    page.wait_for_text("of rows of 3 bytes", ".caption")
    page.point_at(7)
    for said in "length = 5", "bits 4 to 7", "with 2 added", "multiple of 4", "size is fixed", "supported":
        page.wait_for_text(said, ".caption")
    page.point_at(13)
    page.wait_for_text("in the decoded bytes of region 1", ".caption")
    assert page.offsets(".span") == []
    assert page.offsets(".encoded") == list(range(18, len(every_kind.CONTENT)))

    page.find(".layers a").click()
    page.wait_for_text("1 field.", ".caption")
    assert page.shown_bytes() == every_kind.DECODED
    page.point_at(0)
    assert page.offsets(".span") == list(range(1, 7))
    page.wait_for_text("length = 6", ".caption")
    page.assert_clean()
    for region in 2, 257:
        assert request(port, f"/api/input/content?id=1&region={region}").status == 404
