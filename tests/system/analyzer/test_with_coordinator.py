"""A real analyzer and a real coordinator."""

import json

import pytest

from support.moods import GOOD, moods
from support.waiting import wait_for


class Campaign:
    def __init__(self, processes, folder):
        self.processes, self.state, self.out = processes, folder / "state", folder / "out"
        self.endpoint = f"ipc://{folder}/socket"

    def add(self, name, content):
        path = self.out / "one" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def coordinator(self):
        return self.processes.start_shiftwork(
            "coordinator", "--state", self.state, "--watch", self.out, "--listen", self.endpoint
        )

    def analyzer(self, target):
        return self.processes.start_shiftwork(
            "analyzer", "--connect", self.endpoint, "--state", self.out.parent, "--jobs", 2, "--", *target
        )

    def wait_until(self, condition, what):
        def check():
            shown = self.processes.shiftwork("status", "--json", "--state", self.state, expect=None).stdout
            return shown and condition(json.loads(shown))

        wait_for(check, what)


@pytest.fixture
def campaign(processes, short_tmp):
    return Campaign(processes, short_tmp)


def test_it_may_start_first_and_outlives_the_coordinator(afl, campaign):
    analyzer = campaign.analyzer(moods(afl))
    campaign.add("queue/id:000000", GOOD)
    coordinator = campaign.coordinator()
    campaign.wait_until(
        lambda status: status["relations"] and status["inputs"]["unique"] > 1, "a result and a find"
    )
    coordinator.kill()
    campaign.add("crashes/id:000000", b"crash")
    campaign.coordinator()
    campaign.wait_until(lambda status: status["crashes"]["groups"] == 1, "the crash to be replayed")
    assert analyzer.stop() == 0


def test_an_input_that_kills_the_fork_server_is_set_aside_and_no_other(afl, campaign):
    campaign.add("queue/id:000000", b"parricide")
    campaign.add("queue/id:000001", GOOD)
    campaign.coordinator()
    campaign.analyzer(moods(afl))
    campaign.wait_until(
        lambda status: status["relations"]
        and (status["inputs"]["set_aside"], status["inputs"]["pending"]) == (1, 0),
        "one input to be set aside",
    )


def test_another_build_is_refused_with_both_named(afl, campaign):
    campaign.coordinator()
    first = campaign.analyzer(moods(afl))
    campaign.wait_until(lambda status: status["analyzers"], "the first analyzer")
    second = campaign.analyzer(moods(afl, "fork-stdin"))
    refusal = second.wait_for_output(r"refuse.*\n.*fix: .*")[0]
    for analyzer in (first, second):
        assert analyzer.wait_for_output(r"\(build (\w{8})")[1] in refusal
