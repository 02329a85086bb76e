"""Two controllers that share a private PostgreSQL server, and a node that has joined one of them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD
from lab import Shell, is_alive, until


class Server:
    """It has only a Unix socket."""

    def __init__(self, place):
        self.shell = Shell(place, "", uid=65534 if os.geteuid() == 0 else None)
        self.shell.dir = self.dir = place.make_directory()
        self.programs, self.count = max(Path("/usr/lib/postgresql").iterdir()) / "bin", 0
        self.shell(f"{self.programs}/initdb -D data -U roster --auth=trust --no-sync")

    def control(self, verb):
        self.shell(f"{self.programs}/pg_ctl {verb} -D data -l log -o '-k {self.dir} -c listen_addresses='")

    def new_database(self):
        self.count += 1
        self.shell(f"{self.programs}/createdb -h {self.dir} -U roster store{self.count}")
        return f"postgresql://roster:secret@/store{self.count}?host={self.dir}"


@pytest.fixture(scope="module")
def server(_place):
    server = Server(_place)
    server.control("start")
    yield server
    server.control("stop -m immediate")


@pytest.fixture
def trio(server, machine):
    """The leader, the standby and the node."""
    url, first, second, node = server.new_database(), machine(), machine(), machine()
    first(f"roster up --name first --login --store '{url}'")
    assert "--key" in second.refused(f"roster up --name second --login --store '{url}'")
    second(f"roster up --name second --login --store '{url}' --key {first.cluster}/key")
    address = (first.cluster / "run/controller.address").read_text()
    node(f"roster up --name node --join {address} --key {first.cluster}/key")
    until(lambda: "," in node(f"cat {node.cluster}/spool/node/controllers"), "the node to hear of the standby")
    return first, second, node


def log_of(shell):
    return (shell.cluster / "log/controller.log").read_text()


def test_the_stores_own_tests(server, place):
    done = subprocess.run([BUILD / "tests/test_store"], capture_output=True, text=True, env={
        "TEST_STORE": server.new_database(), "TEST_STORE_2": server.new_database()})
    assert done.returncode == 0 and "SKIPPED" not in done.stdout + done.stderr, done.stdout + done.stderr


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_the_standby_takes_over_and_the_old_leader_does_no_harm(trio, fate):
    first, second, node = trio
    running = node.occupy()
    submitter = first.start("until [ -e enough ]; do sbatch --parsable -d singleton "
                            "--wrap 'echo $SLURM_JOB_ID >>ran' || exit; done", stdout=subprocess.PIPE, text=True)
    acknowledged = [submitter.stdout.readline().strip() for _ in range(5)]
    leader = int((first.cluster / "run/controller.pid").read_text())
    os.kill(leader, fate)
    try:
        until(lambda: "this controller leads" in log_of(second), "the standby to take over")
        acknowledged += [submitter.stdout.readline().strip() for _ in range(5)]
        assert node.job(running)["JobState"] == "RUNNING"
    finally:
        (first.dir / "enough").touch()
        if fate == signal.SIGSTOP:
            os.kill(leader, signal.SIGCONT)
    first("roster up")
    until(lambda: "it is a standby" in log_of(first), "the old leader to stand by")
    acknowledged += submitter.stdout.read().split()
    assert submitter.wait(60) == 0 and is_alive(node.pid_of(running))
    node.release()
    until(lambda: not first("squeue -h"), "the jobs to end")
    assert node.read("ran").split() == acknowledged
    second("roster down")
    assert first(f"sacct -nXP -j {running} -o state") == "COMPLETED"


def test_the_cluster_outlasts_its_database(trio, server):
    node = trio[2]
    running = node.occupy()
    server.control("stop -m immediate")
    try:
        submitter = node.start("sbatch --wait --wrap 'echo ran >>ran' -d afterany:" + running, stderr=subprocess.PIPE)
        assert b"still trying" in submitter.stderr.readline()
        node.release()
    finally:
        server.control("start")
    assert submitter.wait(60) == 0 and node.read("ran") == "ran" and node.job(running)["JobState"] == "COMPLETED"


def test_a_cluster_moves_over_with_its_jobs_running(server, own):
    done, running, url = own.submit("--wait --wrap true"), own.occupy(), server.new_database()
    assert "cannot open" in own.refused(f"roster move --store '{url.replace('/store', '/absent')}'")
    said = own(f"roster move --store '{url}'")
    assert "secret" not in said + log_of(own) and not (own.cluster / "state/roster.db").exists()
    assert own(f"sacct -nXP -j {done},{running} -o state").split() == ["COMPLETED", "RUNNING"]
    own("roster backup copy.db")
    assert "--store" in own.refused("roster restore copy.db")
    own(f"roster restore copy.db --store '{server.new_database()}'")
    own.release()
    own.reach(running, "COMPLETED")
