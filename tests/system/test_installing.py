"""Follows the README in a fresh clone, packages it, deletes it, and uses what was installed."""

import gzip
import json
import os
import re
import shutil
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.processes import Processes, descendants
from support.project import ROOT

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.xdist_group("installing"),
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout to clone"),
]

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
AS_ORDINARY_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
# The README leaves its campaign to Ctrl-C.
SHORT_CAMPAIGN = {"SHIFTWORK_TIME": 1, "SHIFTWORK_FUZZERS": 1}


@dataclass
class Installed:
    home: Path
    deb: Path
    readme_output: str


def commands_on(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL))


def follow_readme(processes, clone, home):
    (clone / "seeds").mkdir()
    (clone / "seeds/seed").write_bytes(b"RECSA\0\0\0\5helloB\0\0\0\5world")
    processes.run(
        "afl-clang-fast", "-fsanitize=fuzzer", "-o", "target", "tests/targets/strict/records.c", cwd=clone
    )
    # tests/run is what started this test.
    commands, left_out = re.subn(r"^tests/run\b.*\n", "", commands_on("README.md"), flags=re.MULTILINE)
    assert left_out == 1
    done = processes.run(
        "bash", "-ec", commands, cwd=clone, env={"HOME": home, **SHORT_CAMPAIGN}, timeout=900
    )
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def installed():
    with tempfile.TemporaryDirectory(prefix="shiftwork ", dir="/tmp") as scratch:
        home = Path(scratch)
        home.chmod(0o755)
        clone = home / "clone"
        processes = Processes(home, {"PATH": SYSTEM_PATH})
        try:
            processes.run("git", "clone", "-q", ROOT.as_uri(), clone)
            output = follow_readme(processes, clone, home)
        finally:
            processes.close()
        assert "cmocka" not in (clone / "build/CMakeCache.txt").read_text().lower()
        (deb,) = (clone / "build").glob("*.deb")
        deb = Path(shutil.move(deb, home))
        shutil.rmtree(clone)
        yield Installed(home, deb, output)


def run_first_campaign(processes, prefix, folder):
    folder.chmod(0o777)
    env = {"PATH": f"{prefix}/bin:{SYSTEM_PATH}", "HOME": folder, "SHIFTWORK_FUZZERS": 1}
    as_user = {"cwd": folder, "env": env, **AS_ORDINARY_USER}
    reader = processes.start("bash", "-ec", commands_on("docs/first-campaign.md"), **as_user)

    def has_mutated_and_found_the_bug():
        text = processes.run("shiftwork", "status", "--json", "--state", "out", expect=None, **as_user).stdout
        status = json.loads(text) if text else None
        return status and status["mutator"]["executions"] and status["crashes"]["groups"]

    reader.wait_for((folder / "out").exists, "the campaign to start", timeout_s=300)
    reader.wait_for(has_mutated_and_found_the_bug, "the mutator to work, and a group", timeout_s=300)
    os.kill(descendants(reader.pid)[0], signal.SIGINT)
    assert reader.wait() == 0
    assert any((folder / "results/corpus").iterdir())
    assert "width <= 64" in (folder / "report/group-1.md").read_text()


def test_the_demo_shows_what_it_learned(installed):
    assert re.search(r"\blength +\d+ (der|be)\b", installed.readme_output)


def test_an_installed_copy_runs_the_first_campaign(installed, processes, short_tmp):
    run_first_campaign(processes, installed.home / ".local", short_tmp)


def test_the_package_installs_and_runs_the_first_campaign(installed, processes, short_tmp):
    root = installed.home / "root"
    database = root / "var/lib/dpkg"
    for folder in "info", "updates":
        (database / folder).mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)  # so that dpkg checks the dependencies
    processes.run(
        "dpkg",
        f"--root={root}",
        f"--log={root}/log",
        "--force-not-root",
        "--force-script-chrootless",
        "--install",
        installed.deb,
        env={"PATH": f"{SYSTEM_PATH}:/usr/sbin:/sbin"},
    )
    run_first_campaign(processes, root / "usr", short_tmp)


def test_the_package_is_named_and_depends_on_its_libraries(installed, processes):
    version = processes.shiftwork("--version").stdout.split()[1]
    architecture = processes.run("dpkg", "--print-architecture").stdout.strip()
    assert installed.deb.name == f"shiftwork_{version}_{architecture}.deb"
    depends = processes.run("dpkg-deb", "--field", installed.deb, "Depends").stdout
    for library in "zmq5", "uv1", "sqlite3-0", "sodium", "msgpack", "inih1", "jansson4", "brotli1":
        assert f"lib{library}" in depends


def test_the_man_page_formats_without_warnings(installed, processes):
    source = gzip.decompress((installed.home / ".local/share/man/man1/shiftwork.1.gz").read_bytes()).decode()
    done = processes.run("groff", "-ww", "-man", "-Tascii", "-P-cbou", input=source)
    assert done.stderr == ""
    assert "--fuzzers N" in done.stdout


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("anal", ["analyze", "analyzer"]),
        ("run --fuzzer", ["--fuzzers"]),
        ("analyze --search p", ["paper"]),
        ("analyze --search = p", ["paper"]),
        ("keys re", ["revoke"]),
        ("run -- ./target --fuzzer", []),
    ],
)
def test_bash_completion(installed, processes, typed, offered):
    script = """source "$0"; COMP_WORDS=(shiftwork "$@") COMP_CWORD=$#; _shiftwork; echo "${COMPREPLY[@]}" """
    completion = installed.home / ".local/share/bash-completion/completions/shiftwork"
    assert sorted(processes.run("bash", "-c", script, completion, *typed.split()).stdout.split()) == offered
