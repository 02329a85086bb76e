"""What `cmake --install` leaves, the service's main process, and the quick start."""

import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD
from lab import PATIENCE, is_alive, until

QUICK_START = Path(__file__).resolve().parents[2] / "docs" / "quick-start.md"


@pytest.fixture(scope="module")
def prefix(_place):
    first = _place.make_directory() / "first"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", first], check=True, stdout=subprocess.DEVNULL)
    return first.rename(first.with_name("moved elsewhere"))


@pytest.fixture
def user(machine, prefix):
    shell = machine()
    shell.env.update(PATH=f"{prefix}/bin:/usr/bin:/bin", SHARE=f"{prefix}/share")
    return shell


def test_the_quick_start_works_on_a_moved_tree(user):
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```$", QUICK_START.read_text(), re.M | re.S)
    try:
        output = user("set -e\n" + "".join(text for kind, text in blocks if kind == "sh"))
    finally:
        user.run("roster down --cancel --dir trial")
    shown = [line for kind, text in blocks if kind == "text" for line in text.splitlines()]
    assert shown and [line for line in output.splitlines() if line in shown] == shown


def test_the_main_component_takes_no_name_of_another_system(place):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", place.home, "--component", "roster"], check=True)
    assert [path.name for path in (place.home / "bin").iterdir()] == ["roster"]
    assert all(path.name.startswith("roster") for path in place.home.glob("share/man/*/*"))


@pytest.mark.parametrize("command, page", [("roster up", "roster-up"), ("sbatch", "sbatch"), ("qsub.pbs", "qsub")])
def test_a_page_has_every_option(user, command, page):
    options = re.findall(r"^ +(?:-., )?(-[\w-]+)", user(f"{command} --help"), re.M)
    text = user(f'MANWIDTH=200 man --warnings -l "$SHARE/man/man1/{page}.1" 2>&1')
    assert len(options) > 5 and all(option in text for option in options) and "warning:" not in text


@pytest.mark.parametrize("words, offered", [("roster imp", "import"), ("roster up --in-", "--in-allocation"),
                                            ("roster config s", "show"), ("sbatch --wr", "--wrap")])
def test_bash_completes(user, words, offered):
    command, *_, last = words.split()
    assert user(f'. "$SHARE/bash-completion/completions/{command}"; COMP_WORDS=({words}); '
                f"COMP_CWORD={len(words.split()) - 1}; $(complete -p {command} | grep -o '_roster[a-z_]*') "
                f'{command} {last}; echo "${{COMPREPLY[@]}}"') == offered


def test_the_service_keeps_its_daemons_running(machine):
    shell = machine()

    def controller():
        path = shell.cluster / "run/controller.pid"
        return int(shell.run(f"cat {path}").stdout or 0)

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(shell.dir / "notify"))
        manager.settimeout(PATIENCE)
        service = shell.start(f"NOTIFY_SOCKET={shell.dir}/notify exec roster up --foreground")
        assert manager.recv(64) == b"READY=1"
    job = shell.occupy()
    shell.kill_daemon("controller")
    assert shell.job(job)["JobState"] == "RUNNING"
    before = controller()
    service.send_signal(signal.SIGHUP)
    until(lambda: controller() not in (0, before), "a new controller")
    until(lambda: shell.run("sinfo").returncode == 0, "the agent")
    shell.release()
    shell.reach(job, "COMPLETED")
    last = controller()
    shell("roster down")
    assert service.wait(PATIENCE) == 0 and not is_alive(last)
