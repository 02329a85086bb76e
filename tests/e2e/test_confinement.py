"""Cores, memory, devices, freezing and temporary files."""

import os
import shutil
from pathlib import Path

import pytest

from lab import DATA, until

ALLOWED = "sh -c 'echo $SLURM_PROCID $CUDA_VISIBLE_DEVICES $(grep Cpus_allowed_list /proc/self/status | cut -f2)'"
HOG = "/usr/bin/python3 -c 'bytearray(b\"x\") * 2**30'"


def needs(shell, ability):
    if ability not in shell("roster doctor"):
        pytest.skip(f"on this machine nothing is {ability}")


@pytest.fixture
def box(machine):
    """This machine's own cores, with a GPU next to each of the first two."""
    shell = machine()
    shell("roster up --name box")
    if int(shell("sinfo -h -o %X")) * int(shell("sinfo -h -o %Y")) < 2:
        pytest.skip("needs two cores")
    shell("roster config apply /dev/stdin", "[node box]\ngpu = 0 cores=1\ngpu = 1 cores=0\n")
    shell.cores = shell(f"srun -n2 --hint=nomultithread --cpu-bind=cores {ALLOWED} | sort | cut -d' ' -f2").split()
    return shell


def test_tasks_are_pinned_to_real_cores(box):
    first, second = box.cores
    assert first != second and {int(first), int(second)} <= os.sched_getaffinity(0)
    run = f"srun -n2 --hint=nomultithread {{}} {ALLOWED} | sort | xargs"
    assert box(run.format("--gpus-per-task=1")) == f"0 0 {second} 1 1 {first}"
    assert box(run.format(f"--cpu-bind=map_cpu:{second},{first}")) == f"0 {second} 1 {first}"
    assert box(run.format("")).split()[1] in (f"{first}-{second}", f"{first},{second}")


@pytest.mark.root
def test_a_job_cannot_leave_its_cores(box):
    needs(box, "bound by a cpuset")
    escape = f"taskset -c {','.join(box.cores)} grep Cpus_allowed_list /proc/self/status | cut -f2"
    assert box(f"srun --hint=nomultithread {escape}") in box.cores


@pytest.mark.root
def test_a_job_over_its_memory_ends_as_such(sh):
    needs(sh, "limited to what a job has booked")
    sh.write("job", "#!/bin/sh", HOG, "echo carrying on")
    sh.write("far", "#!/bin/sh", f"srun -r1 -N1 {HOG}")
    for arguments in ("job", "-N2 far"):
        job_id = sh.submit(f"--mem=200M {arguments}")
        sh.reach(job_id, "OUT_OF_MEMORY")
        assert "ran out of memory: it may use 200M" in sh.read(f"slurm-{job_id}.out")
    assert "task 0: Out Of Memory" in sh.refused(f"srun --mem=200M {HOG}")
    sh.reach(int(job_id) + 1, "OUT_OF_MEMORY")
    assert sh.output_of("--mem=2G job") == "carrying on"


@pytest.mark.root
@pytest.mark.parametrize("only_version_1", [False, True])
def test_a_task_cannot_open_another_jobs_gpu(machine, only_version_1):
    if only_version_1 and not Path("/sys/fs/cgroup/devices").is_dir():
        pytest.skip("needs the devices controller of cgroup version 1")
    shell = machine()
    shell("for n in 0 1 2; do mknod -m 666 card$n c 60 $n; done")  # no driver has this number
    shell.write("box.conf", "[node box]", "cores_per_socket = 4", f"gpu = 0-2 file={shell.dir}/card[0-2]")
    shell(f"unshare --mount sh -c '{'umount -a -t cgroup2;' * only_version_1} roster up --emulate box.conf'")
    shell.occupy("-G1")
    script = "echo $CUDA_VISIBLE_DEVICES $SLURM_STEP_GPUS $(cat card? 2>&1 | cut -d: -f3)"
    assert shell(f"srun -n2 --gpus-per-task=1 sh -c '{script}' | sort").split("\n") == [
        f"{gpus} Operation not permitted No such device or address No such device or address"
        for gpus in ("0 1", "1 2")]


@pytest.mark.root
def test_grid_engines_ids_and_the_gpu_file_are_right_inside_the_fence(machine):
    shell = machine()
    shell("for n in 0 1 2; do mknod -m 666 card$n c 60 $n; done")
    shell.write("box.conf", "[node box]", "cores_per_socket = 4", f"gpu = 0-2 file={shell.dir}/card[0-2]")
    shell("roster up --emulate box.conf")
    shell.occupy("-G1")
    shell("qsub -W block=true -o pbs -l ngpus=2", "cat $PBS_GPUFILE\n")
    script = "echo $SGE_HGR_gpu/$CUDA_VISIBLE_DEVICES/$(cat card? 2>&1 | grep -c permitted)\n"
    shell("qsub -sync y -o ge -l gpu=2", script)
    shell.empty_queue()
    shell("qconf -mattr exechost complex_values 'gpu=3(A B C)' box")
    shell.occupy("-G2")
    shell("qsub -sync y -o ge -l gpu=1", script)
    assert (shell.read("pbs"), shell.read("ge")) == ("box-gpu0\nbox-gpu1", "0 1/0,1/1\nC/0/2")


@pytest.mark.parametrize("uid", [None, pytest.param(61001, marks=pytest.mark.root)])
def test_a_suspended_job_is_frozen_and_its_clock_stops(machine, uid):
    shell = machine(uid=uid)
    shutil.copy(DATA / "lab.conf", shell.dir)
    shell("roster up --emulate lab.conf")
    shell.write("task", "#!/bin/sh", "until [ -e release ]; do echo >>ticks; sleep 0.01; done")
    job_id = shell.submit("-N2 -t 0:03 --wrap 'srun ./task'")
    shell.read("ticks")
    shell(f"scontrol suspend {job_id}")
    assert shell("squeue -h -t S -o '%i %t'") == f"{job_id} S"
    shell.run("srun -t 0:01 sleep 600")
    ticks = shell("wc -l <ticks")
    shell.run("srun -t 0:03 sleep 600")  # which outlasts the suspended job's limit
    assert shell("wc -l <ticks") == ticks
    shell.release()
    shell(f"scontrol resume {job_id}")
    shell.reach(job_id, "COMPLETED")


def test_a_suspended_job_can_be_cancelled_and_only_operators_suspend(sh):
    job_id = sh.occupy()
    if os.geteuid() == 0:
        assert "Access/permission denied" in sh.as_user(61001).refused(f"scontrol suspend {job_id}")
    sh(f"scontrol suspend {job_id} && scancel {job_id}")
    assert sh.reach(job_id, "CANCELLED")["ExitCode"] == "0:15"


def test_each_job_has_a_private_directory_that_goes_with_it(sh):
    shell = sh.as_user(61001) if os.geteuid() == 0 else sh
    shell("mkdir precious && touch precious/file")
    shell.write("job", "#!/bin/sh", "stat -c %a:%u $TMPDIR", "srun printenv TMPDIR", "TMPDIR=/own srun printenv TMPDIR",
                "cd $TMPDIR && mkdir -p a/b && ln -s ~/precious a/b/link && chmod 0 a/b a")
    mode, path, same, own, _ = shell.output_of("-N2 job").split()
    assert (mode, same, own) == (f"700:{shell('id -u')}", path, "/own")
    assert not Path(path).exists() and (shell.dir / "precious/file").exists()
    assert shell("srun printenv TMPDIR") not in (path, "/tmp")


def test_a_dead_shepherds_directory_goes_too(sh):
    job_id = sh.submit("--wrap 'touch $TMPDIR/file; echo $TMPDIR; kill -9 $PPID; sleep 600'")
    until(lambda: not Path(sh.read(f"slurm-{job_id}.out")).exists(), "the directory to go")


@pytest.mark.parametrize("interpreter", ["/bin/bash -eu", "/bin/sh -e", "/usr/bin/env sh"])
@pytest.mark.parametrize("before", ["", ". /etc/profile.d/modules.sh;"])
def test_modules_load(sh, interpreter, before):
    sh("mkdir modules")
    sh.write("modules/tool", "#%Module", "setenv TOOL loaded")
    sh.write("job", f"#!{interpreter}", "module use modules", "module load tool", 'srun echo "$TOOL" "$1"')
    assert sh(f"{before} sbatch -Q -W -o out job 'a b'; cat out") == "loaded a b"
