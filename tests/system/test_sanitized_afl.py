"""The sanitized pass would prove nothing about the mutator if ASan could not see inside afl-fuzz."""

import pytest

from support.project import MUTATOR, is_sanitized

OVERFLOWING_MUTATOR = """
#include <stdlib.h>
void *afl_custom_init(void *afl, unsigned seed) { char *block = malloc(8); block[8] = 1; return block; }
void afl_custom_deinit(void *block) {}
"""


@pytest.mark.skipif(not is_sanitized(), reason="only for the sanitized build")
def test_a_heap_overflow_in_a_mutator_is_caught(processes, afl, tmp_path):
    assert b"__asan_report_" in MUTATOR.read_bytes()
    library = tmp_path / "overflowing.so"
    processes.run(
        "gcc", "-shared", "-fPIC", "-fsanitize=address", "-o", library, "-xc", "-", input=OVERFLOWING_MUTATOR
    )
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/seed").write_bytes(b"RECS")
    done = processes.run(
        "afl-fuzz",
        "-i",
        "seeds",
        "-o",
        "out",
        "-E",
        1,
        "--",
        afl.compile("strict/records.c"),
        cwd=tmp_path,
        env={"AFL_CUSTOM_MUTATOR_LIBRARY": library},
        expect=None,
    )
    assert "heap-buffer-overflow" in done.stderr
