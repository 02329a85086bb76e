"""roster up --in-allocation, with a stand-in for the host's srun. scripts/check-allocation uses a real Slurm."""

import os
import signal

import pytest

from conftest import BUILD
from lab import PROGRAMS, is_alive, until

UP = "roster up --in-allocation --listen 127.0.0.1"
ENTER = 'eval "$(roster env)"; '


@pytest.fixture
def guest(machine):
    shell = machine(uid=65534 if os.geteuid() == 0 else None)
    (shell.dir / "host").mkdir()
    shell.write("host/srun", (PROGRAMS / "host_srun.sh").read_text())
    (shell.dir / "host/libnvidia-ml.so.1").write_bytes((BUILD / "tests/doubles/libnvidia-ml.so.1").read_bytes())
    del shell.env["ROSTER_DIR"]
    shell.cluster = shell.dir / ".local/state/roster/slurm-77"
    shell.env.update(PATH=shell.env["PATH"].replace(":", f":{shell.dir}/host:", 1), LD_LIBRARY_PATH=f"{shell.dir}/host",
                     HOST_GPUS="1", SLURM_JOB_ID="77", SLURM_JOB_NUM_NODES="2", SLURM_NTASKS="64",
                     SLURM_MEM_PER_CPU="500", SBATCH_PARTITION="theirs", CUDA_VISIBLE_DEVICES="0,1")
    return shell


def processes(guest):
    return [int(path.read_text()) for path in guest.cluster.glob("**/run/*.pid")]


def test_only_what_was_allocated_is_used(guest):
    assert "2 nodes, 2 cores, 1 GPU" in guest(UP)
    shapes = "east 1 500 gpu:1\nwest 1 500 (null)"
    assert guest(ENTER + "sinfo -hN -o '%N %c %m %G' | sed -E 's/gpu:.*:1.*/gpu:1/'") == shapes
    assert guest(ENTER + "srun --gres=gpu:0.5 printenv CUDA_VISIBLE_DEVICES SLURM_NTASKS SLURM_JOB_ID") == "1\n1\n1"
    assert guest(ENTER + "srun -N2 printenv SLURMD_NODENAME | sort") == "east\nwest"
    until((guest.cluster / "nodes/east/spool/east/gpus").exists, "the watcher to have seen every card")
    assert guest.refused(ENTER + "sbatch -G2 --wrap true")
    guest(ENTER + "sbatch -W -o out --wrap 'eval \"$(roster env)\"; echo $SLURM_JOB_PARTITION'")
    assert guest.read("out") == "all"


@pytest.mark.parametrize("ending", ["down", "allocation"])
def test_everything_ends_and_the_queue_is_kept(guest, ending):
    guest(UP)
    guest(ENTER + "sbatch -o pid --wrap 'setsid sleep 600 & echo $!; wait'; sbatch --hold -J kept --wrap true")
    running = [int(guest.read("pid")), int(guest.read("srun.pid")), *processes(guest)]
    assert len(running) == 7
    if ending == "down":
        guest("roster down")
    else:
        os.kill(running[1], signal.SIGTERM)
    until(lambda: not any(map(is_alive, running)), "every process to end")
    guest(UP)
    assert "kept" in guest(ENTER + "squeue -h -o %j")


def test_daemons_that_are_killed_come_back(guest):
    guest(UP)
    guest.kill_daemon("controller")
    guest(ENTER + UP)
    guest.kill_daemon("../nodes/west/run/west")
    assert guest(ENTER + "srun -w west echo again") == "again"


def test_refusals_say_why_and_leave_nothing(guest):
    assert "Invalid job id" in guest.refused(f"HOST_REFUSES='Invalid job id' {UP}")
    assert not any(map(is_alive, processes(guest)))
    assert "not a Slurm allocation" in guest.refused(f"env -u SLURM_JOB_ID {UP}")
    assert "srun is not on PATH" in guest.refused(f"PATH=${{PATH%%:*}} {UP}")
