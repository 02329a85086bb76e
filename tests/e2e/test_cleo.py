"""Cleo's commands."""

import re

import pytest

from lab import until

SHOW = "sh -c 'echo $PMI_RANK $(head -$((PMI_RANK + 1)) $CLEO_NODEFILE | tail -1) $CUDA_VISIBLE_DEVICES'"


def queue(sh, command):
    return re.fullmatch(r"Using queue \w+\nSuccessfully added to queue \w+ \(ID=(\d+)\)", sh(command))[1]


def ranks(sh, options):
    job = queue(sh, f"cleo-submit {options} {SHOW}")
    assert "Exit code: 0" in sh.read(f"sh.rep-{job}")
    sh.reach(job, "COMPLETED")
    return sorted(sh.read(f"sh.out-{job}").split("\n"))


def test_ranks_fill_nodes_in_blocks_and_see_all_their_gpus(sh):
    assert ranks(sh, "-np 6") == [f"{n} gpu1 0,1,2,3" for n in range(4)] + ["4 gpu2 0,1", "5 gpu2 0,1"]
    assert ranks(sh, "-np 2 -as single") == ["0 gpu1 0,1,2,3", "1 gpu2 0,1,2,3"]


def test_files_and_the_report(sh):
    sh.write("in", "fed")
    job = queue(sh, "cleo-submit -np 2 -stdin in -stdout 'o$id' sh -c 'cat; echo $CLEO_JOBID >&2; exit 3'")
    report = sh.read(f"sh.rep-{job}")
    assert "Nproc    : 2\nExit code: 3\n" in report and report.endswith("Nodes    : gpu1:1,gpu1:2")
    assert (sh.read(f"o{job}"), sh.read(f"sh.out-{job}").split()) == ("fed", [job, job])


def test_listing_and_deleting(sh):
    running = queue(sh, "cleo-submit -np 12 sh -c 'echo; exec sleep 600'")
    queued = queue(sh, f"cleo-submit -np 1 -maxtime 90 -p 5 -Y {running} true")
    sh.read(f"sh.out-{running}")
    rows = sh("tasks").split("\n")
    assert rows[1] == "Running: 1; Queued: 1; Pre-runned: 0; Free: 0 of 12+0 (0 blocked)" and rows[-1] == "=" * 39
    assert re.fullmatch(rf"{queued} *: +\w+:  1:  5:.{{15}}:   0:01:30:00: B:dependency# true", rows[7])
    assert sh(f"tasks -d {running}") == f"Del {running}\n 1 task(s) deleted"
    assert "Note     : Deleted" in sh.read(f"sh.rep-{running}")
    until(lambda: "Running: 0; Queued: 0" in sh("tasks"), "the job that depended on it to go")


@pytest.mark.parametrize("command, status, words", [
    ("cleo-submit true", 1, "Usage: cleo-submit -np <np>"),
    ("cleo-submit -np 1", 2, "No program"),
    ("cleo-submit -np 13 true", 5, "Error: Illegal number of processes requested (13). Maximum 12 allowed"),
    ("cleo-submit -np 1 -q nowhere true", 5, "Error: Queue nowhere does not exists"),
    ("cleo-submit -np 1 -q short -l 601 true", 5, "Allowed Maximum is 600"),
    ("tasks -d 999999", 5, "No such task(s) found."),
    ("tasks -d", 2, "No task is specified!"),
])
def test_refusals(sh, command, status, words):
    done = sh.run(command)
    assert done.returncode == status and words in done.stdout


def test_mpirun_queues_on_request_and_hands_over_inside_a_job(sh):
    sh.write("mpirun", "#!/bin/sh", "echo the real one, $*")
    setup = 'PATH=$PWD:$PATH; eval "$(roster env {})"; '
    assert sh(setup.format("") + "mpirun -np 1 x") == "the real one, -np 1 x"
    job = queue(sh, setup.format("--cleo-mpirun") + "mpirun -np 1 mpirun -np 2 x")
    assert sh.read(f"mpirun.out-{job}") == "the real one, -np 2 x"
