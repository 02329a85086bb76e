"""A node whose packets nftables drops, so that neither side is told."""

import contextlib

import pytest

from lab import is_alive, until
from network import CONFIGURATION

pytestmark = pytest.mark.root
# It prefers the node that is cut off. Two attempts at once would not both get the lock.
ATTEMPTS = ("--prefer=far --gres=gpu:2 --wrap 'exec 3>lock; flock -n 3 || echo overlap >>attempts; "
            "echo $$ $SLURMD_NODENAME >>attempts; [ $SLURM_RESTART_COUNT ] || sleep 600'")


@pytest.fixture
def east(pair):
    shell = pair.on("east")
    yield shell
    shell("roster config apply -", CONFIGURATION)


def start_on_west(east, settings):
    east.configure(f"[cluster]\n{settings}\n[node west]\nfeatures = far\n")
    until(lambda: east("sinfo -h -o %t") == "idle", "both nodes")
    job_id = east.submit(ATTEMPTS)
    pid, node = east.read("attempts").split()
    assert node == "west"
    return job_id, int(pid)


@contextlib.contextmanager
def partition(pair):
    west = pair.on("west")
    west("nft -f -", "table inet cut {\n" + "".join(
        f"chain {hook} {{ type filter hook {hook} priority 0; {side}ifname cable drop; }}\n"
        for hook, side in (("input", "i"), ("output", "o"))) + "}\n")
    try:
        until(lambda: pair.on("east")("sinfo -h -R -o '%N %E'") == "west Not responding", "the node to be marked down")
        yield
    finally:
        west("nft delete table inet cut")
    until(lambda: not pair.on("east")("sinfo -h -R -o %N"), "the node to return")


def test_without_a_lease_the_job_ends_and_is_killed_on_the_nodes_return(pair, east):
    job_id, pid = start_on_west(east, "node_timeout = 1")
    with partition(pair):
        east.reach(job_id, "NODE_FAIL")
        waiting = east.submit("-w west --gres=gpu:1 --wrap true")
        assert is_alive(pid) and east.job(waiting)["JobState"] == "PENDING"
    east.reach(waiting, "COMPLETED")
    assert not is_alive(pid) and east.read("attempts") == f"{pid} west"


def test_with_a_lease_it_is_killed_there_before_it_runs_elsewhere(pair, east):
    job_id, pid = start_on_west(east, "job_lease = 3")
    with partition(pair):
        assert east.reach(job_id, "COMPLETED")["Restarts"] == "1" and not is_alive(pid)
    assert east.read("attempts").split()[1::2] == ["west", "east"] and "overlap" not in east.read("attempts")


def test_an_operator_can_say_that_it_is_dead(pair, east):
    job_id, pid = start_on_west(east, "node_timeout = 600")
    pair.on("west").kill_daemon("west")
    until(lambda: east("sinfo -h -R -o %N") == "west", "the node to be missed")
    east("scontrol update nodename=west state=down reason=burnt")
    assert east.reach(job_id, "COMPLETED")["Restarts"] == "1"
    pair.on("west")("roster up")
    east("scontrol update nodename=west state=resume")
    until(lambda: not is_alive(pid) and east("sinfo -h -o %t") == "idle", "the node to kill what was given up")
