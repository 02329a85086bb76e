"""People who do not trust each other, on one cluster."""

import grp
import pwd
import shutil
from pathlib import Path

import pytest

from lab import DATA, is_alive, until

pytestmark = pytest.mark.root
FIRST, SECOND = 61001, 61002


def test_a_job_runs_as_its_owner_with_the_nodes_groups(machine):
    shell = machine(prefix=["unshare", "--mount"])
    for name, line in [("passwd", f"tester:x:{FIRST}:{FIRST}::/:/bin/sh"), ("group", "lab:x:61500:tester")]:
        shutil.copy(f"/etc/{name}", shell.dir / name)
        shell(f"echo '{line}' >>{name}")
    assert FIRST not in [user.pw_uid for user in pwd.getpwall()] + [group.gr_gid for group in grp.getgrall()]
    shell("mount --bind passwd /etc/passwd && mount --bind group /etc/group && roster up")
    owner = shell.as_user(FIRST)
    assert owner.output_of("-o slurm-%j.out --wrap 'id -u; id -G; echo $SLURM_JOB_USER'").splitlines() == [
        str(FIRST), f"{FIRST} 61500", "tester"]
    assert (shell.dir / "slurm-1.out").stat().st_uid == FIRST


def test_only_the_owner_or_root_may_cancel_or_signal(sh):
    first, second = sh.as_user(FIRST), sh.as_user(SECOND)
    job_id = first.occupy("-G1")
    assert second("squeue -h -o '%i %U'") == f"{job_id} {FIRST}"
    for command in (f"scancel {job_id}", f"scancel -s USR1 {job_id}", f"scancel -u {FIRST}"):
        assert "Access/permission denied" in second.refused(command)
    second("scancel -p main")
    assert sh.job(job_id)["JobState"] == "RUNNING"
    sh(f"scancel {job_id}")
    assert "cancelled by root" in sh(f"scontrol show job {sh.reach(job_id, 'CANCELLED')['JobId']}")


def test_a_user_cannot_change_the_cluster_or_read_its_secrets(sh):
    user = sh.as_user(SECOND)
    job_id = sh.as_user(FIRST).submit("-w gpu1 --wrap 'echo $0; exec sleep 600'")
    user.write("mine.conf", "[cluster]")
    assert "only root or the cluster's owner" in user.refused("roster config apply mine.conf")
    assert "belongs to root" in user.refused("roster down")
    for path in (sh.read(f"slurm-{job_id}.out"), sh.cluster / "key", sh.cluster / "state/roster.db"):
        assert Path(path).exists() and "Permission denied" in user.refused(f"cat {path}")


def test_output_is_opened_with_the_owners_rights(sh):
    user = sh.as_user(FIRST)
    secret = sh.write("secret", "root's")
    blocker = sh.occupy("-w gpu1 --exclusive")
    job_id = user.submit("-w gpu1 -o out --wrap 'echo overwritten'")
    user("ln -s secret out")
    sh(f"scancel {blocker}")
    assert sh.reach(job_id, "FAILED")["Reason"] == "JobLaunchFailure"
    assert secret.read_text() == "root's\n"
    assert "Permission denied" in user.refused("sbatch -o /etc/out --wrap true")


def test_the_controller_gives_up_root(sh):
    pid = (sh.cluster / "run/controller.pid").read_text().strip()
    assert "0" not in sh(f"grep -E '^(Uid|Gid):' /proc/{pid}/status").split()


def test_a_job_cannot_open_another_jobs_gpu(machine):
    shell = machine()
    shell("for n in 0 1; do mknod -m 666 card$n c 60 $n; done")  # no driver has this number
    shell.write("box.conf", "[node box]", f"gpu = 0-1 file={shell.dir}/card[0-1]")
    shell("roster up --emulate box.conf")
    shell.occupy("-G1")
    assert shell.output_of("-G1 --wrap 'echo $CUDA_VISIBLE_DEVICES $SLURM_JOB_GPUS; cat card0 card1; true'") == (
        "0 1\ncat: card0: Operation not permitted\ncat: card1: No such device or address")


def test_without_root_a_cluster_serves_one_user(machine):
    owner = machine(uid=FIRST)
    shutil.copy(DATA / "lab.conf", owner.dir)
    owner("roster up --emulate lab.conf")
    assert owner.output_of("-G2 --wrap 'echo $(id -u) $CUDA_VISIBLE_DEVICES'") == f"{FIRST} 0,1"
    other = machine(uid=SECOND)
    assert "another user's" in other.refused(f"ROSTER_DIR={owner.cluster} squeue")
    owner("sbatch -W --wrap '(setsid sleep 600 & echo $! >pid)'")
    assert not is_alive(int(owner.read("pid")))


def test_without_a_cgroup_a_dead_shepherds_job_is_still_killed(machine):
    owner = machine(uid=FIRST)
    owner("roster up")
    job_id = owner.submit("--wrap 'setsid sleep 600 & echo $!; kill -9 $PPID; wait'")
    assert owner.reach(job_id, "FAILED")["Reason"] == "SystemFailure"
    until(lambda: not is_alive(owner.pid_of(job_id)), "the job's process to die")
