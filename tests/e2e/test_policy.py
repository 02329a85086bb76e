"""Backfill, pre-emption, reservations, shares and `roster why`, through the commands."""

import json
import re

import pytest

from lab import until


def why(shell, job):
    return json.loads(shell(f"roster why --json {job}"))


def test_why_names_what_is_short_when_it_starts_and_what_would_help(sh):
    holder = sh.occupy("-w gpu1 -c2 -G1 -t 30")
    job = sh.submit("-C red -c8 -G4 -t 5 --wrap true")
    said = sh(f"roster why {job}")
    assert f"gpu1      short of 1 GPU (3 free) and 2 CPUs (6 free); in use by job {holder}" in said
    assert "gpu[2-3]  not of the size or kind" in said
    start = sh.job(holder)["EndTime"]
    assert f"It should start on gpu1 by {start}" in said
    assert sh(f"squeue --start -h -j {job} -o '%S %Y'") == f"{start} gpu1"
    assert why(sh, job)["advice"] == "without its constraint it starts on gpu2"

    behind = sh.submit("-w gpu1 -G2 -t 40 --wrap true")
    assert why(sh, behind)["ahead"] == [int(job)]
    assert re.fullmatch(r"with a time limit of 00:2[78]:00 instead of 00:40:00 it starts on gpu1",
                        why(sh, behind)["advice"])
    sh(f"roster why --apply {behind}")
    sh.reach(behind, "COMPLETED")
    assert sh.job(job)["JobState"] == "PENDING"


@pytest.mark.parametrize("command, words", [
    ("exit 3", "failed with exit code 3"),
    ("kill -SEGV $$", "killed by signal 11"),
    ("true", "completed after"),
])
def test_why_says_how_a_job_ended(sh, command, words):
    job = sh.run(f"sbatch --parsable --wait --wrap '{command}'").stdout.strip()
    assert words in sh(f"roster why {job}")


def test_why_takes_tasks_and_refuses_what_is_no_job(sh):
    array = sh.submit("--hold --array=1-3 --wrap true")
    assert "held until its owner releases it" in sh(f"roster why {array}_2")
    assert "no job" in sh.refused(f"roster why {array}_7") and "no job" in sh.refused("roster why 99999999")
    assert "not a job's id" in sh.refused("roster why train")
    assert "no change" in sh.refused(f"roster why --apply {array}")


def test_parts_of_a_gpu_share_a_card_and_run_steps(sh):
    jobs = [sh.occupy(f"-w gpu1 -c0.5 --gres={gres}") for gres in ("gpu:0.5", "shard:1", "gpu:.25")]
    assert {sh.job(job)["GRES"] for job in jobs} == {"gpu:fast:1(IDX:0)"}
    assert [sh.job(job)["CPU_IDs"] for job in jobs] == ["0", "0", "1"]
    assert sh("squeue -h -o %b").split() == ["gres:gpu:0.5", "gres:shard:1", "gres:gpu:0.25"]
    assert sh("srun -w gpu1 --gres=gpu:0.5 printenv CUDA_VISIBLE_DEVICES ROSTER_GPU_FRACTION").split() == ["1", "0.5"]
    assert sh(f"srun --jobid {jobs[0]} printenv CUDA_VISIBLE_DEVICES") == "0"
    assert "memory=" in sh.refused("sbatch --gpu-memory=1G --wrap true")


@pytest.mark.parametrize("options, caught", [("", "TERM"), ("--signal=B:USR1@10", "USR1")])
def test_a_preempted_job_is_warned_and_runs_again(own, options, caught):
    own("sacctmgr -i add qos spare GraceTime=20 && sacctmgr -i modify qos normal set Preempt=spare")
    own.write("job.sh", "#!/bin/bash", '[ "$SLURM_RESTART_COUNT" ] && exit',
              f"trap 'cat $ROSTER_REASON_FILE > saved; exit 1' {caught}", "echo ready", "sleep 600 & wait")
    victim = own.submit(f"-q spare -t 60 -w gpu1 -G4 {options} job.sh")
    own.read(f"slurm-{victim}.out")
    winner = own.submit("--wait -w gpu1 -G1 --wrap 'cat saved'")
    assert own.read(f"slurm-{winner}.out") == "preempted"
    own.reach(victim, "COMPLETED")
    assert own(f"sacct -nXDj {victim} -o State").split() == ["PREEMPTED", "COMPLETED"]
    told = own.read(f"slurm-{victim}.out")
    assert "DUE TO PREEMPTION" in told and f"pre-empted by job {winner}" in told


def test_a_victim_that_ignores_the_signal_is_killed_after_its_grace(own):
    own.configure("[queue main]\npreempts = spare\n[queue spare]\ngrace = 1\n")
    victim = own.submit("-p spare --no-requeue -w gpu1 -G4 --wrap 'trap \"\" TERM; echo; sleep 600'")
    own.read(f"slurm-{victim}.out")
    own.submit("--wait -w gpu1 -G1 --wrap true")
    assert own.job(victim)["JobState"] == "PREEMPTED"
    assert "circle" in own.refused(
        "(roster config show; echo '[queue spare]\npreempts = main') | roster config apply -")


def test_reservations_are_made_shown_kept_and_removed(own):
    made = own("scontrol create reservation StartTime=now+1hour Duration=60 Nodes=ALL "
               "Flags=MAINT,IGNORE_JOBS Users=root")
    assert made == "Reservation created: root_1"
    job = own.submit("-t 2:00:00 --wrap true")
    assert own.job(job)["Reason"] == "ReqNodeNotAvail" and "maintenance" in own(f"roster why {job}")
    own.submit("--wait -t 30 --wrap true")
    user = own("id -un")
    own(f"scontrol create ReservationName=course StartTime=now Duration=30 NodeCnt=2 Users={user}")
    assert own("sinfo -h -p main -o '%T %N'").split() == ["reserved", "gpu[1-2]", "idle", "gpu3"]
    assert "only 1 can be" in own.refused("scontrol create reservation Duration=5 NodeCnt=2 Users=x")
    assert "same node" in own.refused("scontrol create reservation Duration=5 Nodes=gpu1 Users=x")
    own("roster config show > saved && roster down && roster up && roster config apply saved")
    assert "Nodes=gpu[1-2] NodeCnt=2" in own("scontrol show reservation course")
    assert re.search(r"course +ACTIVE", own("sinfo -T"))
    assert own.output_of("--reservation=course -N2 --wrap 'echo $SLURM_JOB_NODELIST'") == "gpu[1-2]"
    own("scontrol delete ReservationName=root_1")
    own.reach(job, "COMPLETED")


@pytest.mark.root
def test_a_light_user_goes_first_and_use_outlasts_a_restart(own):
    heavy, light = own.as_user(4001), own.as_user(4002)
    running = heavy.occupy("-N3 --gres=gpu:4")
    older, newer = heavy.submit("-G12 --wrap true"), light.submit("-G12 --wrap 'sleep 600'")

    def shares():
        rows = [line.split("|") for line in own("sshare -a -nP -o User,RawUsage,FairShare").splitlines()]
        return {user: (int(used), float(factor)) for user, used, factor in rows if user.isdigit()}

    until(lambda: shares()["4001"][0] >= 12, "some use to be counted")
    before = shares()
    assert before["4001"][1] == 0.25 and before["4002"] == (0, 1.0)
    own("roster down && roster up")
    assert shares()["4001"][0] >= before["4001"][0]
    assert own("sprio -h -o '%i %F'").split() == [older, "180", newer, "720"]
    assert own("squeue -h -t PD -o %i").split() == [newer, older]
    own(f"scancel {running}")
    own.reach(newer, "RUNNING")


def test_limits_are_set_with_sacctmgr(own):
    user = own("id -un")
    own(f"sacctmgr -i add account lab GrpTRES=gres/gpu=2 && sacctmgr -i add user {user} Account=lab")
    own.occupy("-G2")
    job = own.submit("-G1 --wrap true")
    assert own.job(job)["Reason"] == "AssocGrpGRES"
    assert own("sacctmgr -nP list account lab format=GrpTRES") == "gres/gpu=2"
    own(f"sacctmgr -i modify user {user} set MaxJobs=1 && sacctmgr -i modify account lab set GrpTRES=gres/gpu=-1")
    assert own.job(job)["Reason"] == "QOSMaxJobsPerUserLimit"
    own(f"sacctmgr -i modify user {user} set MaxJobs=-1")
    own.reach(job, "COMPLETED")
