"""People who do not trust each other, on one cluster."""

import grp
import pwd
import re
import shutil
from pathlib import Path

import pytest

from lab import DATA, is_alive, until

pytestmark = pytest.mark.root
FIRST, SECOND, THIRD = 61001, 61002, 61003
DENIED = re.compile("denied|belongs to|only root|Unauthorized|privileges|Wrong permissions", re.I)
WAIT = "echo $$; until [ -e release ]; do sleep 0.05; done"


def assert_all_denied(shell, commands):
    results = {command: shell.run(command) for command in commands}
    assert not {command: (done.returncode, done.stdout + done.stderr) for command, done in results.items()
                if done.returncode == 0 or not DENIED.search(done.stdout + done.stderr)}


def id_in(text):
    return re.search(r"\d+", text.splitlines()[-1])[0]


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


def test_no_dialect_lets_a_user_touch_anothers_job(sh):
    run = sh.as_user(FIRST).occupy("-w gpu1")
    held = id_in(sh.as_user(THIRD)("qsub.pbs -h <<<true"))

    def records():
        return [{key: value for key, value in sh.job(job).items() if key != "RunTime"} for job in (run, held)]

    before = records()
    inside = f"ROSTER_RUN=roster-{run} JOB_ID={run}"
    assert_all_denied(sh.as_user(SECOND), [
        f"scancel {held}", f"scancel -b -s KILL {run}", f"scontrol hold {run}", f"scontrol release {held}",
        f"scontrol requeue {run}", f"scontrol suspend {run}", f"scontrol update JobId={held} Name=x",
        f"scontrol update JobId={run} TimeLimit=1", f"srun --jobid {run} --overlap touch in", f"sstat -j {run}",
        f"qdel.pbs {run}", f"qdel.pbs -W force {run}", f"qsig -s KILL {run}", f"qhold.pbs {run}", f"qrls.pbs {held}",
        f"qalter.pbs -o stolen {held}", f"{inside} pbsdsh touch in", f"{inside} roster-rsh gpu1 touch in",
        f"qdel.gridengine -f {run}", f"qdel.gridengine -u {FIRST}", f"qhold.gridengine {run}",
        f"qrls.gridengine {held}", f"qalter.gridengine -N x {held}", f"qmod -sj {run}", f"qmod -rj {run}",
        f"{inside} qrsh -inherit gpu1 touch in", f"tasks -d {run}"])
    assert records() == before and is_alive(sh.pid_of(run)) and not (sh.dir / "in").exists()


def test_no_dialect_lets_a_user_change_the_cluster(sh):
    state = "roster config show; sinfo -N -o '%N %T %E'"
    before = sh(state)
    sh("qconf -sc >table; echo 'x x INT <= YES YES 0 0' >>table")
    assert_all_denied(sh.as_user(THIRD), [
        "scontrol update NodeName=gpu1 State=DRAIN Reason=x", "scontrol update NodeName=gpu1 Features=x",
        "scontrol update PartitionName=main State=DOWN", "scontrol delete PartitionName=short",
        "scontrol create reservation ReservationName=r StartTime=now Duration=5 Nodes=gpu1 Users=root",
        "sacctmgr -i add account x", "qmgr -c 'create queue x'", "qmgr -c 'set node gpu1 state = offline'",
        "pbsnodes -o gpu1", "qmod -d main@gpu1", "qconf -dq short", "qconf -Mc table",
        "qconf -mattr queue prolog root@/bin/true main", "sbatch --nice=-5 --wrap true"])
    assert sh(state) == before


@pytest.fixture
def secretive(own):
    """A job of each dialect runs with a secret in its variables, and where it can, in its script."""
    owner = own.as_user(FIRST)
    owner.env["TOKEN"] = "hush"
    script = f"#!/bin/sh\n: hush; {WAIT}\n"
    own.write("job", script).chmod(0o700)
    own(f"chown {FIRST} job")
    own.jobs = [id_in(owner(command)) for command in (
        f"sbatch -o o1 --export=ALL,KEY=hush --wrap ': hush; {WAIT}'", "qsub.pbs -V -v KEY=hush -o o2 -d . job",
        "qsub.gridengine -terse -cwd -V -v KEY=hush -o o3 job", "cleo-submit -np 1 -stdout o4 ./job | cut -d= -f2")]
    own.pids = [own.read(f"o{number}").split()[0] for number in range(1, 5)]
    return own


def test_nobody_reads_anothers_script_or_variables(secretive):
    other = secretive.as_user(SECOND)
    assert_all_denied(other, [f"scontrol write batch_script {job} -" for job in secretive.jobs])
    assert "hush" in secretive.as_user(FIRST)("scontrol write batch_script 2 -")
    files = secretive(f"grep -rl hush {secretive.cluster}").split()
    assert any(name.endswith("/script") for name in files) and any("/state/" in name for name in files)
    shepherds = [secretive(f"ps -o ppid= -p {pid}").strip() for pid in secretive.pids[:3]]
    files += [f"/proc/{pid}/environ" for pid in secretive.pids] + [f"/proc/{pid}/fd/0" for pid in shepherds]
    assert_all_denied(other, [f"cat {name}" for name in files])
    sockets = secretive(f"find {secretive.cluster}/spool -type s").split()
    assert len(sockets) == 4 and other(f"find {' '.join(sockets)} -writable") == ""


def test_no_listing_shows_anothers_script_or_variables(secretive):
    listings = ["scontrol -d show job", "squeue -o %all", "squeue --json", "sacct -a -P -o all", "sacct -a --json",
                "qstat.pbs -fw", "qstat.pbs -f -F json", "qstat.gridengine -j 1,2,3,4", "tasks -f", "roster why 1"]
    assert "hush" in secretive.as_user(FIRST)("sacct -P -o SubmitLine")
    assert not [command for command in listings if "hush" in secretive.as_user(SECOND)(command)]


def test_what_a_prolog_gives_a_job_is_its_owners_alone(own):
    own.write("prolog", "#!/bin/sh", "echo TICKET=hush >>$SGE_JOB_SPOOL_DIR/environment")
    own.configure(f"[cluster]\nprolog = {own.dir}/prolog\n")
    own.as_user(FIRST)("qsub.gridengine -cwd -o out", f"echo $TICKET $SGE_JOB_SPOOL_DIR; {WAIT}")
    ticket, spool = own.read("out").split()[:2]
    assert ticket == "hush"
    assert_all_denied(own.as_user(SECOND), [f"cat {spool}/environment"])


def test_no_path_of_any_dialect_is_opened_as_root(sh):
    user = sh.as_user(FIRST)
    sh("mkdir -m 700 vault; echo hush >vault/secret; echo '#!/bin/sh' >vault/shell; chmod +x vault/shell")
    blocker = sh.occupy("-N3 --exclusive")
    user("mkdir mine place; touch mine/in")
    for command in ("sbatch -e mine/a --wrap 'echo x >&2'", "sbatch -o mine/dir/new --wrap 'echo x'",
                    "sbatch -i mine/in -o shown1 --wrap cat", "sbatch -D place -o ../shown2 --wrap 'cat secret'",
                    "qsub.pbs -R oe -o mine/b -e mine/b -- /bin/echo x", "qsub.pbs -S $PWD/vault/shell <<<true",
                    "qsub.gridengine -cwd -o mine/c -b y echo x", "qsub.gridengine -cwd -i mine/in -o shown3 -b y cat",
                    "CLEO_REP=mine/e cleo-submit -np 1 -stdout mine/d /bin/echo x",
                    "CLEO_REP=mine/e cleo-submit -np 1 /bin/echo x",
                    "sbatch --wrap 'srun -o mine/f echo x; srun -i mine/in cat >shown4'",
                    "sbatch --wrap 'rmdir $TMPDIR && ln -s $PWD/vault $TMPDIR; echo $TMPDIR >swapped'"):
        user(command)
    user("rm -rf mine/* place; ln -s vault place; ln -s ../vault mine/dir; "
         "for name in a b c d e f in; do ln -s ../vault/secret mine/$name; done")
    before = sh("ls -lnR --full-time vault")
    sh(f"scancel {blocker}")
    until(lambda: sh("squeue -h -o %T").split() == ["PENDING"] * 2, "the jobs to end")
    assert sh("qstat.gridengine -u '*'").count("Eqw") == 2
    assert sh("ls -lnR --full-time vault") == before and "hush" not in sh("cat shown*")
    assert not Path(sh.read("swapped")).is_symlink()


def test_nothing_that_a_user_chooses_reaches_a_root_hook(own):
    own.write("hook", "#!/bin/bash", f"{{ id -u; pwd; env; echo \"$@\"; }} >>{own.dir}/seen")
    own.write("planted", f"touch {own.dir}/by-$(id -u)")
    own.configure(f"[cluster]\nprolog = {own.dir}/hook\nepilog = {own.dir}/hook\n"
                  f"script_prolog = root@{own.dir}/hook $job_name\nscript_epilog = root@{own.dir}/hook\n")
    user = own.as_user(FIRST)
    user("mkdir planted.d; cd planted.d; export BASH_ENV=$PWD/../planted PATH=$PWD:$PATH LD_LIBRARY_PATH=$PWD; "
         "sbatch -W -J planted -A planted --comment planted --wrap true; "
         "qsub.pbs -V -W block=true -N planted <<<true; qsub.gridengine -V -cwd -sync y -N planted <<<true")
    until(lambda: own.read("seen").split("\n").count("0") == 8, "every hook")
    assert "planted" not in own.read("seen") and not (own.dir / "by-0").exists()


def test_a_closed_cluster_listens_only_on_loopback(place, machine):
    holder = machine(prefix=["unshare", "--net"]).start("ip link set lo up; echo up >network; exec sleep inf")
    try:
        shell = machine(prefix=["nsenter", f"--target={holder.pid}", "--net"])
        shell.read("network")
        shell("ip link add outer type veth peer name other; ip address add 10.99.1.1/24 dev outer; "
              "ip link set outer up; ip link set other up")
        shell(f"roster up --emulate {DATA}/lab.conf")
        shell.write("task", "#!/bin/bash", "exec 3<>/dev/tcp/127.0.0.1/${PMIX_SERVER_URI4##*:}", WAIT)
        shell.submit("-N2 -n2 --wrap 'srun --mpi=pmix ./task & srun -N1 -n1 --overlap ./task; wait'")

        def listeners():
            rows = shell("ss -Hlntup").splitlines()
            return rows if sum("roster-pmix" in row for row in rows) == 6 else None  # the tasks' and the library's

        until(listeners, "the PMIx servers")
        waiting = shell.start("exec srun --jobid 1 --quiet true")  # it listens until its runners have called
        until(lambda: '"srun"' in "".join(listeners()), "srun")
        rows = listeners()
        waiting.kill()
        waiting.wait()
        assert {"rosterd", "srun", "roster-runner"} <= set(re.findall(r'"([^"]+)"', "".join(rows)))
        assert {row.split()[4].rpartition(":")[0] for row in rows} == {"127.0.0.1"}
        shell("roster down --cancel")
    finally:
        holder.kill()
        holder.wait()


def test_a_steps_pmi_port_is_closed_to_other_users(sh):
    sh.as_user(FIRST).submit(f"-o out --wrap 'srun sh -c \"echo \\$PMI_PORT \\$PMI_ID; {WAIT}\"'")
    port, password = sh.read("out").split()[:2]
    knock = (f"trap '' PIPE; exec 3<>/dev/tcp/{port.replace(':', '/')}; echo cmd=initack pmiid={password} >&3; "
             "head -1 <&3; true")
    assert (sh.as_user(FIRST)(knock), sh.as_user(SECOND)(knock)) == ("cmd=initack", "")
