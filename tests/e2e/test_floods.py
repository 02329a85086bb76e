"""Clients that stall or flood, long queues, and the limits on both."""

import json
import socket
import struct

import pytest

from lab import DATA, until
from test_limits import MIB, field

LISTING = field(12, field(1))


def connect(shell, sent=b""):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(60)
    connection.connect(str(shell.cluster / "run/socket"))
    if sent:  # even sending nothing fails on a connection that has been refused
        connection.sendall(sent)
    return connection


def framed(call):
    return struct.pack(">I", len(call)) + call


@pytest.mark.root
def test_a_user_who_hoards_connections_leaves_some_for_others(machine):
    shell = machine()
    shell(f"ulimit -n 300; roster up --emulate {DATA}/lab.conf")
    hoard = [connect(shell) for _ in range(200)]
    assert "as many commands waiting" in shell.refused("squeue")
    shell.as_user(4001)("sbatch --wait --wrap true")
    for connection in hoard:
        connection.close()
    until(lambda: shell.run("squeue").returncode == 0, "the agent to serve its user again")


@pytest.mark.root
def test_stalled_and_flooding_clients_hold_up_nobody_else(own):
    stalled = [connect(own, struct.pack(">I", 8 * MIB) + b"x") for _ in range(9)]
    assert b"64 MiB of calls" in stalled[-1].recv(4096)
    own.as_user(4001)("sbatch --wait --wrap true")
    for connection in stalled:
        connection.close()
    flood = [connect(own, framed(LISTING)) for _ in range(300)]
    for connection in flood[::2]:
        connection.close()
    own.as_user(4001)("sbatch --wait --wrap true")
    assert all(b"testlab" in connection.recv(65536) for connection in flood[1::2])
    assert connect(own, framed(LISTING) * 2).recv(1) == b""


def test_the_limits_on_jobs_and_their_rate(own):
    own.configure("[cluster]\nmax_submit_rate = 1\n")
    done = own.run("while sbatch --hold --wrap true; do :; done")
    assert "max_submit_rate" in done.stderr and len(done.stdout.splitlines()) >= 10
    own.configure("[cluster]\nmax_submit_rate = 1000\nmax_jobs = 5\n")
    assert "max_jobs" in own.refused("sbatch --wrap true")
    own("scancel --me && sbatch --wait --wrap true")


def test_a_brief_listing_is_the_same_as_a_full_one(sh):
    sh.occupy("-w gpu1 --gres=gpu:4")
    sh("for i in {1..24}; do sbatch -w gpu1 --gres=gpu:$((i % 2 + 1)) -t $((i % 3 + 1))00 -J run$((i % 5)) "
       "--comment $i --wrap true; done")
    columns = "%i %j %P %t %r %D %C %b %l"
    assert sh(f"squeue -h -o '{columns}'") == sh(f"squeue -h -o '%k|{columns}' | cut -d'|' -f2")
    assert len({job["comment"] for job in json.loads(sh("squeue -t PD --json"))["jobs"]}) == 24


def test_a_listing_longer_than_memory_holds_is_still_sorted(sh):
    sh.submit("--hold --array=1-150000 --wrap true")
    assert sh("squeue -hr -S-K -o '%K %80j' | cut -d' ' -f1").split() == [str(i) for i in range(150000, 0, -1)]
