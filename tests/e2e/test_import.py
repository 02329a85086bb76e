"""roster import, on the files in data/import."""

import shutil

import pytest

from lab import DATA, Shell


@pytest.fixture
def desk(place):
    shell = Shell(place, place.home / "cluster")
    shutil.copytree(DATA / "import", shell.dir, dirs_exist_ok=True)
    return shell


def sections(text):
    """{heading: its lines, with "; " between them}"""
    parts = [part.split("\n") for part in text.split("\n\n") if not part.startswith("#")]
    return {lines[0]: "; ".join(filter(None, lines[1:])) for lines in parts}


def omissions(desk, name):
    return [line.partition("not carried over: ")[2] for line in desk.run(f"roster import {name}").stderr.splitlines()
            if "not carried over" in line]


def test_slurm(desk):
    assert sections(desk("roster import slurm.conf")) == {
        "[cluster]": "name = vision; default_memory_per_cpu = 2000M; kill_wait = 20; licenses = matlab:2",
        "[node desk]": "sockets = 2; cores_per_socket = 4; threads_per_core = 1; memory = 63G; "
                       "gpu = 1 file=/dev/nvidia1; gpu = 0 off",
        "[node gpu[1-2]]": "sockets = 2; cores_per_socket = 4; threads_per_core = 2; memory = 64G; "
                           "features = nvlink,ib; gpu = 0-1 type=a100 cores=0-3 file=/dev/nvidia[0-1]; "
                           "gpu = 2-3 type=a100 cores=4-7 file=/dev/nvidia[2-3]; map = fpga 0-1",
        "[queue main]": "default = yes; max_time = 2-00:00:00; default_time = 01:00:00",
        "[queue urgent]": "nodes = gpu[1-2]; max_time = 00:30:00; preempts = main"}
    assert [line.split(": ")[:2] for line in omissions(desk, "slurm.conf")] == [
        ["slurm.conf:8", "TaskProlog=/etc/slurm/task.sh"], ["slurm.conf:13", "AllowGroups=staff"]]


def test_pbs(desk):
    one_socket = "sockets = 1; cores_per_socket = {}; threads_per_core = 1; "
    assert sections(desk("roster import qmgr.txt")) == {
        "[cluster]": "licenses = solver:10",
        "[node c1]": one_socket.format(8) + "memory = 16G",
        "[node g1]": one_socket.format(16) + "features = net.ib; gpu = 0-1",
        "[queue work]": "nodes = c1; default = yes; max_time = 2-00:00:00; default_time = 01:00:00; "
                        "max_running_per_user = 4",
        "[queue gpu]": "nodes = g1; default_time = 01:00:00; priority = 50; users = root,nobody; max_job_gpus = 2; "
                       "stopped = yes",
        "[resource solver]": "is = count", "[resource net]": "is = feature"}
    router, guest, arrays = omissions(desk, "qmgr.txt")
    assert "routing queue submit" in router and "[u:guest=1]" in guest and "max_array_size" in arrays


def test_grid_engine(desk):
    assert sections(desk("roster import - < qconf.txt")) == {
        "[cluster]": "licenses = solver:3; qsub_dialect = gridengine; script_prolog = root@/opt/prolog.sh; "
                     "first_job_group = 65400",
        "[node c1]": "",
        "[node g1]": "sockets = 2; cores_per_socket = 2; threads_per_core = 2; memory = 64G; features = ib; "
                     "map = cuda A:0-1 B:2-3",
        "[queue gpu.q]": "nodes = g1; max_time = 1-00:00:00; users = root,nobody",
        "[resource cuda]": "is = gpu; per = host; type = RSMAP", "[resource ib]": "is = feature; type = BOOL",
        "[resource solver]": "is = count; per = job; type = INT", "[pe four]": "slots = 4"}
    forced, memory, exception, subordinate = omissions(desk, "qconf.txt")
    assert "ib is forced" in forced and "h_vmem=60G" in memory
    assert "[g1=12:00:00]" in exception and "subordinate_list" in subordinate


@pytest.mark.parametrize("name, job, cards", [
    ("slurm.conf", "sbatch -W -p urgent -o out --gres=gpu:a100:2,fpga:1 -L matlab job", "0,1"),
    ("qmgr.txt", "qmgr -c 'set queue gpu started = True' && "
                 "qsub -W block=true -q gpu -o out -l select=1:ngpus=2:net=ib -l solver=1 job", "0,1"),
    ("qconf.txt", "qsub -sync y -cwd -o out -l cuda=1,ib=true,solver=1 job", "0")])
def test_the_result_runs_jobs(desk, machine, name, job, cards):
    shell = machine()
    shell.write("job", "#!/bin/sh", "echo $CUDA_VISIBLE_DEVICES")
    shell(f"roster import {name} | sed '/prolog/d; /^users/d; s/file=[^ ]*//' > new.conf")
    shell(f"roster up --emulate new.conf && {job}")
    assert shell.read("out") == cards


@pytest.mark.parametrize("name", ["slurm.conf", "qmgr.txt", "qconf.txt"])
def test_files_saved_on_windows_give_the_same(desk, name):
    clean = desk(f"roster import {name}")
    for path in desk.dir.iterdir():
        path.write_text("\ufeff" + path.read_text().replace("\n", " \r\n").replace(" ", "\u00a0"))
    assert desk(f"roster import {name}") == clean


@pytest.mark.parametrize("text, complaint", [
    ("NodeName=a RealMemory=lots", "bad:1: RealMemory"),
    ("NodeName=a\nPartitionName=p Nodes=b", "bad:2: no NodeName or NodeSet line has b"),
    ("Include bad", "circle"),
    ("Include /nowhere/more.conf", "put a copy beside"),
    ("NodeName=n[1-999999]", "more than 131072"),
    ("NodeName=a CPUs=9999", "at most 1024 cores"),
    ("qname q\nhostlist @lost", "qconf -shgrp @lost"),
    ("set queue q resources_max.walltime = soon", "bad:1: resources_max.walltime"),
    ("Dear all,", "--from")])
def test_bad_input_is_named_and_writes_nothing(desk, text, complaint):
    desk.write("bad", text)
    assert complaint in desk.refused("roster import bad -o new.conf")
    assert not (desk.dir / "new.conf").exists()


def test_no_file_is_overwritten(desk):
    assert "exists" in desk.refused("roster import . -o gres.conf")
    assert "NodeName" in desk.read("gres.conf")
