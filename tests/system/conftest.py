"""Fixtures for the system tests. docs/contributing.md describes them."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.afl import afl_versions, newest_afl
from support.processes import Processes


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("all_afl_versions"):
        metafunc.parametrize("afl", afl_versions(), ids=lambda afl: afl.version)


def pytest_collection_modifyitems(config, items):
    """Groups share a slow fixture, so they start first instead of holding up the end."""
    if "libafl" not in config.option.markexpr:
        items[:] = [item for item in items if not item.get_closest_marker("libafl")]
    items.sort(key=lambda item: not item.get_closest_marker("xdist_group"))


@pytest.fixture
def afl():
    return newest_afl()


@pytest.fixture
def processes(afl, tmp_path_factory):
    """Starts programs with the test's AFL++ first in PATH, and fails the test if one is left behind."""
    started = Processes(tmp_path_factory.mktemp("logs"), {"PATH": f"{afl.bin}:{os.environ['PATH']}"})
    yield started
    started.close()


@pytest.fixture(scope="session")
def removed_at_the_end():
    """Not at the end of each test, when its processes may still be writing there."""
    folders = []
    yield folders
    for folder in folders:
        shutil.rmtree(folder)


@pytest.fixture
def short_tmp(removed_at_the_end):
    """A scratch folder whose path leaves room for a Unix socket's name."""
    folder = Path(tempfile.mkdtemp(prefix="sw", dir="/tmp"))
    removed_at_the_end.append(folder)
    return folder
