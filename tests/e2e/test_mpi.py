"""MPI programs across two machines. A broken launch says "rank 0 of 1" and exits 0, so sizes are checked.

Debian's two libraries are always tried. scripts/check-mpi adds three, through ROSTER_MORE_MPI."""

import os
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

from lab import PATIENCE, PROGRAMS, until

pytestmark = pytest.mark.root
Library = namedtuple("Library", "compiler launcher protocol variables")
LIBRARIES = {
    "mpich": Library("mpicc.mpich", "mpiexec.mpich", "pmi2", {}),
    "openmpi": Library("mpicc.openmpi", "mpiexec.openmpi", "pmix", {}),
}
if more := os.environ.get("ROSTER_MORE_MPI"):
    LIBRARIES |= {
        "mpich-5": Library(f"MPICH_CC=gcc {more}/mpich/bin/mpicc", f"{more}/mpich/bin/mpiexec", "pmi2",
                           {"LD_LIBRARY_PATH": f"{more}/mpich/lib"}),
        "openmpi-5": Library(f"OMPI_CC=gcc {more}/openmpi/bin/mpicc", f"{more}/openmpi/bin/mpiexec", "pmix", {}),
        # It has no headers there, but shares MPICH's binary interface.
        "intel": Library(f"gcc $(pkg-config --cflags mpich) -Wl,--no-as-needed {more}/intel/lib/libmpi.so.12",
                         f"{more}/intel/bin/mpiexec", "pmi2",
                         {"I_MPI_ROOT": f"{more}/intel", "LD_LIBRARY_PATH": f"{more}/intel/lib", "FI_PROVIDER": "tcp"}),
    }

# For root, and for more ranks than this machine has cores.
CROWDING = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none", "PRTE_MCA_hwloc_default_binding_policy": "none",
    "I_MPI_WAIT_MODE": "1", "I_MPI_PIN": "0",
}


@pytest.fixture(params=LIBRARIES)
def mpi(request, pair):
    """A shell on the machine without the controller, with ./world built by one library."""
    shell = pair.on("west")
    shell.library = LIBRARIES[request.param]
    shell(f"{shell.library.compiler} -o world {PROGRAMS}/world.c")
    shell.env |= CROWDING | shell.library.variables
    return shell


def hosts_of(output, size):
    """Checks that the ranks made one world and know who is beside them."""
    rows = sorted(line.split() for line in output.splitlines())
    assert [row[:3] for row in rows] == [[str(n), str(size), str(sum(range(size)))] for n in range(size)], output
    hosts = [row[3] for row in rows]
    assert [int(row[4]) for row in rows] == [hosts.count(host) for host in hosts], output
    return " ".join(hosts)


def shared_memory():
    return set(Path("/dev/shm").iterdir())


def test_plain_srun(mpi):
    before = shared_memory()
    assert hosts_of(mpi("srun -N2 -n4 ./world"), 4) == "east east west west"
    assert shared_memory() == before


def test_its_own_protocol_alone_and_cyclic(mpi):
    assert hosts_of(mpi(f"srun -N2 -n4 -m cyclic --mpi={mpi.library.protocol} ./world"), 4) == "east west east west"


def test_uneven_nodes(mpi):
    assert hosts_of(mpi("srun -m arbitrary -w east,east,east,west ./world"), 4) == "east east east west"


def test_its_own_launcher_in_salloc(mpi):
    assert hosts_of(mpi(f"salloc -N2 -n4 {mpi.library.launcher} -n 4 ./world"), 4).count("east") == 2


def test_its_own_launcher_in_a_batch_job_gets_all_the_gpus(mpi):
    output = mpi.output_of(f"-N2 -n4 --gpus-per-task=1 -e errors --wrap '{mpi.library.launcher} ./world'")
    assert hosts_of(output, 4) == "east east west west"
    assert {line.split()[5] for line in output.splitlines()} == {"0,1"}


@pytest.mark.parametrize("fate, status", [("die", 137), ("abort", 17)])
def test_a_dead_rank_ends_the_step(mpi, fate, status):
    done = mpi.run(f"srun -N2 -n4 ./world {fate}")
    finished = [line for line in done.stdout.splitlines() if line[:1].isdigit()]  # UCX complains there too
    assert (done.returncode, finished) == (status, []), done.stderr
    assert "Terminating StepId" in done.stderr and "task 1 " in done.stderr


@pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
def test_pmix_data_can_be_fetched_on_demand(mpi):
    lazily = "OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0"
    assert hosts_of(mpi(f"{lazily} srun -N2 -n4 ./world"), 4) == "east east west west"


@pytest.mark.parametrize("mpi", ["mpich"], indirect=True)
def test_a_rank_that_never_starts_ends_the_step(mpi):
    done = mpi.run("srun -N2 -n2 sh -c 'test $SLURM_PROCID = 0 || exit 9; exec ./world'")
    assert done.returncode == 9 and "task 1 ended without finalising MPI" in done.stderr


def test_a_lone_task_can_run_one_program_after_another(mpi):
    assert hosts_of(mpi("srun sh -c './world >/dev/null && ! ./world abort && ./world'"), 1) == "east"


def test_its_own_launcher_inside_a_task(mpi):
    """As in a shell from srun --pty, whose other tasks end at once."""
    launch = f"test $SLURM_PROCID != 0 || {mpi.library.launcher} -n 4 ./world"
    assert hosts_of(mpi(f"srun -N2 -n4 sh -c '{launch}'"), 4).count("east") == 2


def test_it_goes_on_through_restarts_of_every_daemon(mpi, pair):
    step = mpi.start("srun -N2 -n4 ./world until finish", stdout=subprocess.PIPE, text=True)
    until(lambda: len(list(mpi.dir.glob("started.*"))) == 4, "the ranks to start")
    for machine, daemon in [("east", "controller"), ("west", "west"), ("east", "east")]:
        pair.on(machine).kill_daemon(daemon)
        pair.on(machine)("roster up")
    job_id = mpi("squeue -h -o %i -t R")
    mpi("touch finish")
    assert hosts_of(step.communicate(timeout=PATIENCE)[0], 4) == "east east west west"
    assert step.returncode == 0 and mpi.reach(job_id, "COMPLETED")["Restarts"] == "0"


def test_pmi_2(pair):
    output = pair.on("east")(f"srun -N2 -n4 -m cyclic /usr/bin/python3 {PROGRAMS}/pmi2_client.py")
    assert sorted(output.splitlines()) == [
        f"{rank} {keeper} a;b={(rank + 1) % 4} (vector,(0,2,1),(0,2,1))" for rank, keeper in enumerate([0, 3, 0, 3])]


def test_a_lone_tasks_pmi_port_needs_its_password(pair):
    shell = pair.on("east")
    shell.write("knock", "#!/bin/bash", "exec 3<>/dev/tcp/${PMI_PORT/://}",
                "echo cmd=initack pmiid=$((PMI_ID + $1)) >&3", "head -1 <&3")
    assert (shell("srun ./knock 0"), shell("srun ./knock 1")) == ("cmd=initack", "")


def test_a_step_without_mpi_starts_no_pmix_server(pair):
    children = "cat /proc/$PPID/task/*/children"
    assert len(pair.on("east")(f"srun sh -c '{children}; true'").split()) == 1
    assert pair.on("east")("srun --mpi=none env | grep -c ^PMI || true") == "0"


def test_its_own_launcher_in_a_pbs_job(mpi):
    job = mpi("qsub -V -W block=true -o out -l select=2:ncpus=2:mpiprocs=2,place=scatter",
              f"cd $PBS_O_WORKDIR; {mpi.library.launcher} -n 4 ./world\n")
    assert hosts_of(mpi.read("out"), 4) == "east east west west", mpi(f"cat STDIN.e{job.split('.')[0]}")


def test_its_own_launcher_in_a_grid_engine_job(mpi):
    slots = int(mpi("sinfo -h -N -n east -o %c | head -1")) + 1
    mpi(f"qsub -V -cwd -sync y -o out -pe mpi {slots}", f"{mpi.library.launcher} -n $NSLOTS ./world\n")
    assert set(hosts_of(mpi.read("out"), slots).split()) == {"east", "west"}


def test_cleo_starts_its_ranks(mpi):
    job = mpi("cleo-submit -as single -np 2 ./world").split("=")[1].rstrip(")")
    assert "Exit code: 0" in mpi.read(f"world.rep-{job}")
    assert hosts_of(mpi.read(f"world.out-{job}"), 2) == "east west"
