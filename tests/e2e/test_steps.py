"""Steps inside a job: what they book, when they wait, and what they survive."""

import subprocess

import pytest

from lab import PATIENCE, is_alive, until

PIPES = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def allocate(shell, options):
    shell.env["SLURM_JOB_ID"] = shell(f"salloc --no-shell {options} 2>&1").split()[-1]
    return shell.env["SLURM_JOB_ID"]


def hold(shell, options, name="held"):
    """Starts a step that runs until `release` is called; returns once it runs."""
    script = f"echo $$ >{name}; until [ -e release ]; do sleep 0.05; done"
    step = shell.start(f"exec srun {options} sh -c '{script}'", **PIPES)
    shell.read(name)
    return step


@pytest.mark.parametrize("job, steps, show, expected", [
    ("-N1 -n4 --gres=gpu:4 --mem=8G", ["-n1 --gres=gpu:1"] * 4, "$CUDA_VISIBLE_DEVICES", "0 1 2 3"),
    ("-N1 -n2 --gres=gpu:2", ["-n1"] * 2, "$CUDA_VISIBLE_DEVICES", "0,1 0,1"),
    ("-N1 -n2 --gpus-per-task=1", ["-n1"] * 2, "$CUDA_VISIBLE_DEVICES", "0 1"),
    ("-N1 -n2 -c2", ["-n1 --exact"] * 2, "$ROSTER_CPU_IDS", "0-1 2-3"),
    ("-N1 -n2 -c2", ["-n1"] * 2, "$ROSTER_CPU_IDS", "0-3 0-3"),
    ("-N2 --exclusive", ["-N1 -n1"] * 2, "$SLURMD_NODENAME", "gpu1 gpu2"),
    ("-n20", ["-n5", "-n10", "-n5"], "x", " ".join("x" * 20)),
])
def test_steps_run_side_by_side(sh, job, steps, show, expected):
    count = len(expected.split())
    sh.write("task", "#!/bin/sh", f"echo {show} >>seen", f"until [ $(wc -l <seen) = {count} ]; do sleep 0.1; done")
    sh.write("job", "#!/bin/sh", *(f"srun {options} ./task &" for options in steps), "wait", "echo done")
    assert sh.output_of(f"{job} job") == "done"
    assert sh("sort seen | xargs") == expected


def test_steps_in_series_say_nothing(sh):
    assert sh.output_of("-N2 --wrap 'for n in 1 2 3; do srun printenv SLURM_STEP_ID; done'").split() == list("001122")


def test_a_step_larger_than_its_job_shares_the_cores_and_warns(sh):
    allocate(sh, "-N2 -n4")
    done = sh.run("srun -n4 -c2 printenv SLURMD_NODENAME | sort | xargs")
    assert done.stdout == "gpu1 gpu1 gpu2 gpu2\n" and "more CPUs than the job holds" in done.stderr


@pytest.mark.parametrize("options, words", [
    ("-N3", "asks for 3 nodes; the job has 2"),
    ("-w gpu3", "gpu3 is not one of the job's nodes"),
    ("--gres=gpu:2", "asks for 2 GPUs on one node; the most is 1"),
    ("--mem=2G", "asks for 2G of memory on one node; the most is 1G"),
])
def test_what_the_job_does_not_have_is_refused(sh, options, words):
    allocate(sh, "-N2 --gres=gpu:1 --mem=1G")
    assert words in sh.refused(f"srun {options} true")


def test_a_step_that_must_wait_says_for_what(sh):
    allocate(sh, "-n2 -G1")
    holder = hold(sh, "-n1 -G1")
    assert sh("srun -n1 --gres=none sh -c 'echo [$CUDA_VISIBLE_DEVICES]'; srun --overlap -G1 -n1 echo beside") == (
        "[]\nbeside")
    assert "nodes are busy" in sh.refused("srun -I -n2 true")
    waiter = sh.start("exec srun -n1 -G1 echo ran", **PIPES)
    line = waiter.stderr.readline()
    assert "asks for 1 GPU on one node; the most free is 0" in line and "held by step 0" in line
    sh.release()
    assert waiter.communicate(timeout=PATIENCE)[0] == "ran\n" and holder.wait(PATIENCE) == 0


def test_a_step_started_from_a_step_does_not_wait_for_it(sh):
    assert sh("srun srun printenv SLURM_STEP_ID") == "1"


def test_a_vanished_srun_frees_its_step_and_leaves_the_job(sh):
    allocate(sh, "-n1")
    hold(sh, "").kill()
    assert sh("srun echo next") == "next" and not is_alive(sh.read("held"))


def test_a_killed_runner_takes_its_tasks_along(sh):
    allocate(sh, "-N2")
    assert "lost the tasks on gpu2" in sh.refused(
        "srun sh -c 'test $SLURM_PROCID = 0 || { echo $$ >pid; kill -9 $PPID; }; exec sleep 600'")
    assert sh("srun echo next") == "next\nnext" and not is_alive(sh.read("pid"))


def test_scancel_reaches_one_step_or_all_and_each_task_once(sh):
    sh.write("task", "#!/bin/sh", "trap 'echo $SLURM_STEP_ID >>got' USR1", "echo $$ >ready.$SLURM_STEP_ID",
             "while :; do sleep 600 & wait; done")
    job_id = sh.submit("-n2 --wrap 'trap \"echo script >>got\" USR1; srun -n1 ./task & srun -n1 ./task & "
                       "while :; do sleep 600 & wait $!; done'")
    pids = [sh.read(f"ready.{step}") for step in range(2)]
    for command, expected in [(f"{job_id}.1", "1"), (job_id, "0 1 1"), (f"-f {job_id}", "0 0 1 1 1 script")]:
        sh(f"scancel -s USR1 {command}")
        until(lambda: sh("touch got; sort got | xargs") == expected, expected)
    sh(f"scancel {job_id}.0")
    until(lambda: not is_alive(pids[0]), "the step to be killed")
    assert is_alive(pids[1]) and "it has no step 7" in sh.refused(f"scancel {job_id}.7")


def test_at_the_time_limit_every_nodes_tasks_get_their_grace(sh):
    sh.write("task", "#!/bin/sh", "trap 'echo saved; exit' TERM", "sleep 600 & wait")
    job_id = sh.submit("-N2 -t 0:02 --wrap 'srun ./task'")
    sh.reach(job_id, "TIMEOUT")
    output = sh.read(f"slurm-{job_id}.out")
    assert output.count("saved") == 2 and f"STEP {job_id}.0 ON gpu1 CANCELLED" in output


@pytest.mark.parametrize("daemon", ["controller", "gpu1", "gpu2"])
def test_bookings_survive_a_restart(own, daemon):
    allocate(own, "-N2 --gres=gpu:1")
    holder = hold(own, "--gres=gpu:1")
    own.kill_daemon(daemon)
    own("roster up")
    assert "nodes are busy" in own.refused("srun -I --gres=gpu:1 true")
    own.kill_daemon(daemon)
    own.release()
    assert holder.wait(PATIENCE) == 0
    waiter = own.start("exec srun --gres=gpu:1 printenv SLURM_STEP_ID", **PIPES)
    own("roster up")
    assert waiter.communicate(timeout=PATIENCE)[0] == "1\n1\n"


def test_a_job_whose_command_never_comes_back_is_cancelled(own):
    own("{ roster config show; printf '[cluster]\\nnode_timeout = 1\\n'; } | roster config apply /dev/stdin")
    client = own.start("exec salloc sh -c 'echo >started; read line'", stdin=subprocess.PIPE)
    own.read("started")
    own.kill_daemon("controller")
    client.kill()
    client.communicate()
    own("roster up")
    until(lambda: not own("squeue -h"), "the job to go")


@pytest.mark.root
def test_nobody_runs_a_step_in_anothers_job(sh):
    owner = sh.as_user(61001)
    job_id = allocate(owner, "")
    assert owner("srun id -u") == "61001"
    for other in (sh.as_user(61002), sh):
        assert "belongs to" in other.refused(f"srun --jobid {job_id} id")
