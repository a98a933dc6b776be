"""One real analyzer, and the stand-in coordinator that gives it jobs."""

import pytest

from support.job_giver import JobGiver


@pytest.fixture
def giver(short_tmp):
    giver = JobGiver(short_tmp / "socket")
    yield giver
    giver.close()


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def start(giver, processes, tmp_path, scratch):
    def start_analyzer(target, *flags, env=None, **options):
        return processes.start_shiftwork(
            "analyzer",
            "--connect",
            giver.endpoint,
            "--state",
            tmp_path,
            *(flags or ("--jobs", 1)),
            "--",
            *target,
            env={"TMPDIR": scratch, **(env or {})},
            **options
        )

    yield start_analyzer
    giver.close()
