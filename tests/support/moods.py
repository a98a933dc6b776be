"""The ways to build and call tests/targets/moods.c."""

from support.afl import Afl

# Compiler flags, and the target's arguments.
MODES = {
    "libfuzzer": (("-DLIBFUZZER", "-fsanitize=fuzzer"), ()),
    "libfuzzer-file": (("-DLIBFUZZER", "-fsanitize=fuzzer"), ("@@",)),
    "shared-loop": (("-DSHARED_LOOP",), ()),
    "stdin-loop": (("-DSTDIN_LOOP",), ()),
    "deferred-file": (("-DDEFERRED",), ("@@",)),
    "fork-stdin": ((), ()),
    "fork-file": ((), ("@@",)),
}
GOOD = b"M\x06abcabcEND"


def moods(afl: Afl, mode: str = "libfuzzer", *extra_flags: str) -> list[str]:
    """The words that go after "--"."""
    flags, arguments = MODES[mode]
    return [str(afl.compile("moods.c", *flags, *extra_flags)), *arguments]
