"""How CPU time and memory grow when an input is ten times as large."""

import random
import struct
import zlib
from collections.abc import Callable

from bench.discovery.report import Table, Verdict
from bench.discovery.setting import Setting
from support.formats.fields import encode
from support.formats.strict import Records

MAX_INPUT_BYTES = 1 << 20
SIZES = (MAX_INPUT_BYTES // 100, MAX_INPUT_BYTES // 10, MAX_INPUT_BYTES)
DEPTHS = (100, 1000, 10000)
RESOLUTION_S = 0.01  # below this, the noise of starting up swamps a difference
MEMORY_BOUND_MIB = 256
RECORD_OVERHEAD = 5


def _many_records(size: int) -> bytes:
    rng, form = random.Random(1), Records()
    return form.file([form.leaf(rng, rng.randint(1, 40)) for _ in range(size // 27)])[0]


def _random_payload(size: int) -> bytes:
    form = Records(payload="random")
    return form.file([form.leaf(random.Random(1), size - len(form.file([])[0]) - RECORD_OVERHEAD)])[0]


def _filled_record(byte: bytes) -> Callable[[int], bytes]:
    return lambda size: Records().file([Records().record(ord("A"), (byte * (size - 9), []))])[0]


def _nested(depth: int) -> bytes:
    data = b"A" + encode(5, "be", 4) + b"hello"
    for _ in range(depth):
        data = b"N" + encode(len(data), "be", 4) + data
    return b"RECS" + data


def _png_with_text(seed: bytes, size: int) -> bytes:
    body = b"tEXtComment\0" + b"some text " * 30
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    after_header = 33
    return seed[:after_header] + chunk * ((size - len(seed)) // len(chunk)) + seed[after_header:]


def _shapes(setting: Setting) -> list[tuple[str, str, Callable[[int], bytes], tuple[int, ...]]]:
    """Each has a name, a target, a generator and its arguments."""

    def png(size: int) -> bytes:
        return _png_with_text((setting.target("png").seeds / "seed.png").read_bytes(), size)

    return [
        ("many records", "be4", _many_records, SIZES),
        ("random payload", "be4", _random_payload, SIZES),
        ("payload of 0x00", "be4", _filled_record(b"\0"), SIZES),
        ("payload of 0x01", "be4", _filled_record(b"\1"), SIZES),
        ("deep nesting", "be4", _nested, DEPTHS),
        ("text chunks", "png", png, SIZES),
        ("all 0x00", "x509", bytes, SIZES),
        ("all 0x01", "x509", lambda size: b"\1" * size, SIZES),
    ]


def measure_scaling(setting: Setting) -> list[Verdict]:
    table = Table(
        "Larger inputs (CPU time is net of starting up)",
        "Shape",
        "Target",
        "Bytes",
        "Fields",
        "Executions",
        "Complete",
        "CPU ms",
        "Growth",
        "Peak MiB",
    )
    growths, peaks, cut_short = [], [], 0
    for shape, name, generate, arguments in _shapes(setting):
        if name not in setting.names:
            continue
        analyzer, previous_s = setting.analyzer(name), 0.0
        start_up_s = min(analyzer.run_alone(b"a").cpu_s for _ in range(3))
        for data in map(generate, arguments):
            run = analyzer.run_alone(data)
            (analysis,) = run.analyses.values()
            cpu_s = max(run.cpu_s - start_up_s, RESOLUTION_S)
            growths += [(cpu_s / previous_s, shape)] if previous_s else []
            peaks.append((run.peak_mib, shape))
            table.row(
                shape,
                name,
                len(data),
                len(analysis.fields),
                analysis.executions,
                "yes" if analysis.complete else "no",
                f"{1000 * cpu_s:.0f}",
                f"{growths[-1][0]:.1f}" if previous_s else "",
                f"{run.peak_mib:.0f}",
            )
            previous_s = cpu_s
            cut_short += not analysis.complete
    if not growths:
        return []
    growth, peak = max(growths), max(peaks)
    # A search that its budget ends says little about growth.
    measure = f"CPU time for ten times the input, worst ({cut_short} of {len(peaks)} cut short)"
    return [
        Verdict(measure, "%.1f (%s)" % growth, "15", growth[0] <= 15),
        Verdict("Peak memory in MiB", "%.0f (%s)" % peak, str(MEMORY_BOUND_MIB), peak[0] <= MEMORY_BOUND_MIB),
    ]
