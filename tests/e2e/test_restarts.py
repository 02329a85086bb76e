"""Daemons that are killed, stopped or out of disk lose nothing and repeat nothing."""

import os
import random
import signal
import subprocess

import pytest

from lab import DATA, is_alive, until


@pytest.mark.parametrize("victims", [["controller"], ["gpu1"], ["controller", "gpu1"]])
def test_a_job_runs_on_through_a_crash(own, victims):
    running = own.occupy("-w gpu1 --gres=gpu:4")
    waiting = own.submit("-w gpu1 --gres=gpu:1 --wrap 'echo ran >>marks'")
    for victim in victims:
        own.kill_daemon(victim)
    own("roster up")
    assert is_alive(own.pid_of(running))
    assert own("squeue -h -o '%i %t'").splitlines() == [f"{waiting} PD", f"{running} R"]
    own.release()
    own.reach(waiting, "COMPLETED")
    assert (own.job(running)["JobState"], own.read("marks")) == ("COMPLETED", "ran")
    assert int(own.submit("--wrap true")) == int(waiting) + 1


def test_jobs_end_and_keep_their_limits_while_the_cluster_is_down(own):
    failing = own.submit("--wrap 'echo $$; until [ -e release ]; do sleep 0.05; done; exit 5'")
    limited = own.submit("-t 0:03 --wrap 'echo $$; exec sleep 600'")
    pids = [own.pid_of(failing), own.pid_of(limited)]
    own("roster down")
    assert "no cluster is up" in own.refused("squeue")
    own.release()
    until(lambda: not any(map(is_alive, pids)), "both jobs to end")
    own("roster up")
    assert own.reach(failing, "FAILED")["ExitCode"] == "5:0"
    assert own.reach(limited, "TIMEOUT")["RunTime"] == "00:00:03"


def test_commands_wait_through_a_restart(own):
    waiter = own.start("sbatch -W -o out --wrap 'echo; until [ -e release ]; do sleep 0.05; done; exit 4'")
    own.read("out")
    own.kill_daemon("controller")
    own.kill_daemon("gpu1")
    submitter = own.start("sbatch -W --wrap 'touch release'")
    own("roster up")
    assert (submitter.wait(60), waiter.wait(60)) == (0, 4)


def test_kills_under_load_lose_and_repeat_nothing(own):
    submitter = own.start("until [ -e enough ]; do sbatch --parsable -o /dev/null --gres=gpu:2 "
                          "--wrap 'echo $SLURM_JOB_ID >>ran' || exit; done", stdout=subprocess.PIPE, text=True)
    acknowledged = []
    for victim in random.Random(3).choices(["controller", "controller", "gpu1", "gpu2"], k=15):
        acknowledged += [submitter.stdout.readline().strip() for _ in range(3)]
        own.kill_daemon(victim)
        own("roster up")
    (own.dir / "enough").touch()
    acknowledged += submitter.stdout.read().split()
    assert submitter.wait(60) == 0
    until(lambda: not own("squeue -h"), "the jobs to end")
    assert sorted(own.read("ran").split(), key=int) == acknowledged


def test_a_dead_shepherd_fails_its_job_and_frees_its_gpus(own):
    job_id = own.submit("-w gpu1 --gres=gpu:4 --wrap 'setsid sleep 600 & echo $! $PPID; wait'")
    child, shepherd = map(int, own.read(f"slurm-{job_id}.out").split())
    os.kill(shepherd, signal.SIGKILL)
    own.reach(job_id, "FAILED")
    assert not is_alive(child)
    assert own.output_of("-w gpu1 --gres=gpu:4 --wrap 'echo $CUDA_VISIBLE_DEVICES'") == "0,1,2,3"


def test_a_node_that_shuts_down_has_its_job_run_again(own):
    job_id = own.submit("--wrap 'echo $PPID ${SLURM_RESTART_COUNT:-first}; [ $SLURM_RESTART_COUNT ] || sleep 600'")
    os.kill(own.pid_of(job_id), signal.SIGTERM)
    assert own.reach(job_id, "COMPLETED")["Restarts"] == "1"
    lines = own.read(f"slurm-{job_id}.out").splitlines()
    assert lines[0].endswith("first") and "NODE FAILURE" in lines[1] + lines[2] and lines[-1].endswith(" 1")


def test_a_silent_nodes_gpus_stay_booked_until_it_returns(own):
    own(f"sed 's/^kill_wait.*/node_timeout = 1/' {DATA}/lab.conf | roster config apply -")
    lost = own.occupy("-w gpu3 --gres=gpu:4")
    own.kill_daemon("gpu3")
    own.reach(lost, "NODE_FAIL")
    waiting = own.submit("-w gpu3 --gres=gpu:1 --wrap true")
    assert own.job(waiting)["Reason"] == "ReqNodeNotAvail" and is_alive(own.pid_of(lost))
    assert own("sinfo -h -R -o '%N %E'") == "gpu3 Not responding"
    own("roster up")
    own.reach(waiting, "COMPLETED")
    assert not is_alive(own.pid_of(lost)) and own.job(lost)["Restarts"] == "0"
