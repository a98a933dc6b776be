"""What every command does alike, and the pages that describe them."""

import re

import pytest

from support.project import BUILD, ROOT


def test_every_command_has_help_that_fits_a_terminal(processes):
    names = re.findall(r"^  ([a-z]+)  ", processes.shiftwork("--help").stdout, re.MULTILINE)
    assert {"run", "analyze", "coordinator", "worker", "analyzer", "status"} <= set(names)
    for name in names:
        text = processes.shiftwork(name, "--help").stdout
        assert text.startswith(f"usage: shiftwork {name} ") and "(null)" not in text
        assert max(map(len, text.splitlines())) <= 80
        flags = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", text, re.MULTILINE)
        spellings = [spelling for pair in flags for spelling in pair if spelling]
        assert len(spellings) == len(set(spellings)), f"{name} has a flag twice"


@pytest.mark.parametrize("words, cause, fix", [
    ("", "no command", "shiftwork run"),
    ("rnu", 'no command "rnu"', 'did you mean "run"'),
    ("--json status", "a command must come before --json", "COMMAND"),
    ("run --fuzers 2", "no flag --fuzers", "did you mean --fuzzers"),
    ("run -i a -o b", "no target", "-- TARGET"),
    ("run -i a -o b ./target", "the target goes after --", "-- TARGET"),
    ("analyze -- ./target", "needs an argument", "FILE"),
    ("status --state a -- b", "nothing after --", "shiftwork status"),
    ("worker --connect nowhere -o a", "not an endpoint", "tcp://HOST:PORT"),
    ("coordinator --state a --listen tcp://a:0", "not an endpoint", "tcp://HOST:PORT"),
    ("status --state a --connect ipc://b", "both --state and --connect", "either"),
])
def test_a_wrong_call_gets_one_message_and_changes_nothing(processes, tmp_path, words, cause, fix):
    done = processes.shiftwork(*words.split(), expect=2, cwd=tmp_path)
    message, remedy = done.stderr.splitlines()
    assert cause in message and fix in remedy
    assert done.stdout == "" and not any(tmp_path.iterdir())


def test_of_state_and_connect_the_stronger_source_wins(processes, tmp_path):
    (tmp_path / "fleet.ini").write_text("connect = ipc://away\n")
    words = "status", "--config", "fleet.ini"
    assert "no campaign in a" in processes.shiftwork(*words, "--state", "a", expect=1, cwd=tmp_path).stderr
    done = processes.shiftwork(*words, expect=1, cwd=tmp_path, env={"SHIFTWORK_STATE": "b"})
    assert "no campaign in b" in done.stderr


def test_output_that_cannot_be_written_is_a_failure(processes):
    done = processes.run("sh", "-c", '"$0" --version >/dev/full', BUILD / "shiftwork", expect=1)
    assert "No space left" in done.stderr


@pytest.mark.unsanitized
def test_the_commands_page_is_current(processes):
    generated = processes.run(BUILD / "deploy/shiftwork-manual", "markdown").stdout
    current = (ROOT / "docs/commands.md").read_text().endswith(generated)
    assert current, "regenerate it: cmake --build build --target commands-page"


@pytest.mark.unsanitized
def test_the_pages_link_to_files_that_exist():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
