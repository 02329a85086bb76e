"""When jobs start and end, what they are told of it, and the mail about it."""

import re
from datetime import datetime

from lab import DATA, until

TELLS_WHY = "trap 'cat $ROSTER_REASON_FILE; exit' USR1 TERM; echo ready; sleep 600 & wait"


def test_begin_and_deadline(sh):
    job = sh.job(sh.submit("-W --begin=now+2 --wrap true"))
    assert job["StartTime"] >= job["EligibleTime"] > job["SubmitTime"]
    later = sh.submit("-b 2099-01-30T16:00 --wrap true")
    assert sh(f"squeue -h --start -j {later} -o '%r %S'") == "BeginTime 2099-01-30T16:00:00"
    sh(f"scontrol update job={later} starttime=now")
    sh.reach(later, "COMPLETED")
    assert "its deadline leaves it" in sh.refused("sbatch --deadline=now+1minute -t 10 --wrap true")
    sh.reach(sh.submit("-H --deadline=now+3 -t 0:01 --wrap true"), "DEADLINE")


def test_a_job_knows_its_end_and_why_it_is_signalled(sh):
    sh.write("job.sh", "#!/bin/bash", "echo $((SLURM_JOB_END_TIME - SLURM_JOB_START_TIME)) >span", TELLS_WHY)
    warned = sh.submit("-W -t 10 --signal=B:USR1@598 job.sh")
    assert (sh.read("span"), sh.read(f"slurm-{warned}.out")) == ("600", "ready\ntime-limit-near")
    job = sh.job(warned)
    assert (datetime.fromisoformat(job["EndTime"]) - datetime.fromisoformat(job["StartTime"])).seconds >= 1
    for command, word in [("scancel", "cancelled"), ("scancel -b -s USR1", "signalled"),
                          ("scontrol update timelimit=0:01 job", "time-limit"), ("scontrol requeuehold", "requeued")]:
        job_id = sh.submit("-t 10 job.sh")
        sh.read(f"slurm-{job_id}.out")
        sh(f"{command} {job_id}".replace("job ", "job="))
        until(lambda: word in sh.read(f"slurm-{job_id}.out").splitlines(), word)


def test_a_notice_without_b_goes_to_the_steps(sh):
    sh.write("task.sh", "#!/bin/bash", TELLS_WHY)
    output = sh.output_of("-t 10 --signal=USR1@597 --wrap 'srun ./task.sh; echo alive'")
    assert output == "ready\ntime-limit-near\nalive"


def test_a_job_requeues_itself_and_appends(sh):
    sh.write("job.sh", "#!/bin/bash", "trap '' TERM", "srun -o step.out echo step ${SLURM_RESTART_COUNT-first}",
             "echo run ${SLURM_RESTART_COUNT-first}",
             "[[ $SLURM_RESTART_COUNT ]] || { scontrol requeue $SLURM_JOB_ID; echo said $?; exit 255; }")
    job_id = sh.submit("-W job.sh")
    lines = sh.read(f"slurm-{job_id}.out").splitlines()
    assert [line for line in lines if "DUE TO JOB REQUEUE" not in line] == ["run first", "said 0", "run 1"]
    assert sh.read("step.out") == "step first\nstep 1"
    assert sh(f"sacct -nPX -j {job_id} -o state") == "COMPLETED"
    assert sh(f"sacct -nPXD -j {job_id} -o state").split() == ["REQUEUED", "COMPLETED"]
    assert "presently disabled" in sh.refused(f"scontrol requeue {sh.occupy('--no-requeue')}")


def test_an_arrays_last_task_requeues_only_itself(sh):
    sh.write("job.sh", "#!/bin/bash", "echo >>runs.$SLURM_ARRAY_TASK_ID",
             "[[ $SLURM_RESTART_COUNT || $SLURM_ARRAY_TASK_ID == 1 ]] || scontrol requeue $SLURM_JOB_ID")
    sh.submit("-W -a 1-2 job.sh")
    assert [(sh.dir / f"runs.{index}").read_text() for index in (1, 2)] == ["\n", "\n\n"]


def test_nice_jobs_go_later_and_licences_are_counted(sh):
    sh.occupy("-L sim:2")
    nice, plain = (sh.submit(f"{how} -L sim:2 --wrap 'echo {word} >>order'")
                   for how, word in [("--nice", "b"), ("", "a")])
    assert sh("squeue -h -t PD -o '%i %y %r'").splitlines()[0] == f"{plain} 0 Licenses"
    assert "Total=2 Used=2 Free=0" in sh("scontrol show licenses")
    sh.release()
    sh.reach(nice, "COMPLETED")
    assert sh.read("order") == "a\nb"
    assert "the cluster has 2" in sh.refused("sbatch -L sim:3 --wrap true")


def test_the_first_queue_with_room_takes_it(sh):
    sh.occupy("-p short --exclusive")
    assert sh.output_of("-p short,whole --wrap 'echo $SLURM_JOB_PARTITION $SLURM_CPUS_ON_NODE'") == "whole 8"
    assert sh.job(sh.submit("-H -p short,main -t UNLIMITED --wrap true"))["TimeLimit"] == "UNLIMITED"
    assert sh.output_of("-N 1-3 --wrap 'echo $SLURM_JOB_NODELIST'") == "gpu[2-3]"


def test_a_trial_submits_nothing(sh):
    running = sh.occupy("-w gpu1 -t 30 --exclusive")
    done = sh.run("sbatch --test-only -w gpu1 -n 2 --wrap true")
    assert f"to start at {sh.job(running)['EndTime']} using 2 processors on nodes gpu1 in partition main" in done.stderr
    assert (done.returncode, done.stdout, sh("squeue -h -o %i")) == (0, "", running)
    assert "allocation failure" in sh.refused("srun --test-only --gres=gpu:9")


def test_mail_goes_through_sendmail(machine):
    sh = machine()
    sh.write("sendmail", "#!/bin/sh",
             f'{{ echo "Run with: $*"; cat; }} >{sh.dir}/part; cat {sh.dir}/part >>{sh.dir}/mail')
    sh(f"PATH=$PWD:$PATH roster up --emulate {DATA}/lab.conf")

    def subjects(count):
        until(lambda: sh.read("mail").count("Subject: ") == count, "the mail")
        return re.findall("^Subject: Slurm (.*)", sh.read("mail"), re.M)

    sh.run("sbatch -W -J fit --mail-type=ALL --mail-user=me@example.org --wrap 'exit 2'")
    began, failed = subjects(2)
    assert began.startswith("Job_id=1 Name=fit Began")
    assert re.match("Job_id=1 Name=fit Failed.*FAILED, ExitCode 2", failed)
    assert "Run with: -oi me@example.org\n" in sh.read("mail")
    sh("sbatch -W -J many -a 1-4 --mail-type=END --wrap true")
    assert subjects(3)[2] == "Array Summary Job_id=2_* (2) Name=many Ended, 0 of 4 tasks failed"
    sh("sbatch -W -J $'x\\nBcc: other@example.org' --mail-type=END --wrap true")
    subjects(4)
    assert "\nBcc:" not in sh.read("mail")
    assert "not a mail address" in sh.run("sbatch --mail-type=END --mail-user=-oQ/x --wrap true").stderr
