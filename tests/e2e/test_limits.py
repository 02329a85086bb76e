"""Input past a stated limit is refused, with little memory and CPU time, by commands and by the controller."""

import socket
import struct

import pytest

from lab import DATA, Shell

MIB = 1 << 20
CAP = "ulimit -t 10; export ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=400:quarantine_size_mb=16; "
HUGE = "n[1-999999999]x[1-999999999]"
DEEP = "(" * 17 + "red" + ")" * 17


@pytest.fixture(scope="module")
def _capped(_place):
    _place.home = _place.make_directory()
    shell = Shell(_place, _place.home / "cluster")
    shell(f"{CAP} roster up --emulate {DATA}/lab.conf")
    yield shell.cluster
    shell("roster down --cancel")


@pytest.fixture
def capped(place, _capped):
    """A shell on a cluster whose daemons are under the cap. Nothing may have reached its queue."""
    shell = Shell(place, _capped)
    yield shell
    assert shell("squeue -h -t all") == ""


@pytest.mark.parametrize("command, words", [
    ("yes '#!/bin/sh' | sbatch", "limit of 4 MiB"),
    ("yes | qsub.pbs", "limit of 4 MiB"),
    ("qsub.gridengine /dev/zero", "limit of 4 MiB"),
    ("yes | qmgr", "limit of 4 MiB"),
    ("roster config apply /dev/zero", "limit of 4 MiB"),
    ("sbatch --export-file /dev/zero --wrap true", "limit of 2 MiB"),
    ("ulimit -s 32768; for n in {1..20}; do printf -v V$n %110000s; export V$n; done; qsub.pbs -V <<<true",
     "the limit is 2097152"),
    ("printf -v a %100000s; sbatch /dev/stdin \"$a\" \"$a\" \"$a\" <<<'#!/bin/sh'", "the limit is 262144"),
    (f"sbatch -w {HUGE} --wrap true", "more than 131072 names"),
    (f"scontrol show hostnames {HUGE}", "more than 131072 names"),
    (f"roster config apply /dev/stdin <<<'[node {HUGE}]'", "more than 131072 names"),
    ("sbatch -x n[1-100000] --wrap true", "the limit is 4096"),
    ("sbatch -a 0-4000001 --wrap true", "4000000"),
    ("sbatch -a $(yes 0-4000000 | head -9999 | paste -sd,) --wrap true", "4000001 tasks"),
    ("qsub.pbs -J 1-99999999999 <<<true", "4000000"),
    ("qsub.gridengine -t 1-99999999999 <<<true", "4000000"),
    ("sbatch -n 16777217 --wrap true", "16777216"),
    ("sbatch -t 3651-0 --wrap true", "ten years"),
    (f"sbatch -C '{DEEP}' --wrap true", "more than 16 deep"),
    ("sbatch -C $(printf '(%.0s' {1..99999}) --wrap true", "longer than 1024"),
    ("sbatch -d afterok$(printf ':1%.0s' {0..16384}) --wrap true", "16384"),
    ("qsub.pbs -l select=$(seq -s+ -f 1:mem=%.0fmb 65) <<<true", "64"),
    ("qsub.pbs -l select=99999:mpiprocs=4096 <<<true", "1048576"),
    ("qsub.pbs -v $(seq -s, -f V%.0f=1 9999) <<<true", "at most 1024 names"),
    ("qsub.gridengine -l h=$(printf '(%.0s' {1..99999}) <<<true", "at most 8192 bytes"),
    ("qconf -mattr exechost complex_values 'gpu=2(0-999999999)' gpu1", "at most 1024 ids"),
])
def test_a_command_refuses_it(capped, command, words):
    done = capped.run(CAP + command)
    assert done.returncode not in (0, 134, 137, 139, 152) and words in done.stdout + done.stderr


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *contents):
    data = b"".join(each.encode() if isinstance(each, str) else each for each in contents)
    return varint(number << 3 | 2) + varint(len(data)) + data


def submission(*request, more=b""):
    """A Call, as proto/call.proto has it."""
    return field(11, field(1, field(9, field(1, "slurm")), *request), field(4, "token"), more)


def answer(shell, frame):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(60)
        connection.connect(str(shell.cluster / "run/socket"))
        connection.sendall(frame)
        return connection.recv(4096)


CALLS = {
    "the script has": submission(field(3), more=field(2, bytes(4 * MIB + 1))),
    "the environment has": submission(field(3), more=field(3, bytes(2 * MIB + 1))),
    "the request with its arguments has": submission(field(3), field(1, "x" * MIB)),
    "more than 131072 names": submission(field(3, field(7, HUGE))),
    "131072 names in all": submission(field(3, field(7, "n[1-100000]")) * 64),
    "more than 16 deep": submission(field(3, field(5, DEEP))),
    "from 1 to 64": submission(field(3) * 65),
    "cannot be an array": submission(field(3), field(11, field(1, varint(0), varint(2**32 - 1), varint(1)))),
}


@pytest.mark.parametrize("words", CALLS)
def test_the_controller_refuses_it_when_no_command_has(capped, words):
    assert words.encode() in answer(capped, struct.pack(">I", len(CALLS[words])) + CALLS[words])


def test_the_agent_hangs_up_on_a_message_that_is_or_would_swell_too_large(capped):
    swelling = submission(field(3) * (2 * MIB))
    assert answer(capped, struct.pack(">I", 8 * MIB + 1)) == b""
    assert answer(capped, struct.pack(">I", len(swelling)) + swelling) == b""
