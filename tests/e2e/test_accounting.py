"""sacct, sstat, sacctmgr and sshare."""

import json

from lab import until

WORK = "import time; block = b'x' * (60 << 20)\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\n"


def test_a_job_and_its_steps_in_slurms_layout(sh):
    sh.run("sbatch -W -J a_rather_long_name -n 2 -G 1 --wrap 'srun -n1 true; srun false; exit 7' >id")
    job_id = sh.read("id").split()[-1]
    assert sh(f"sacct -j {job_id}").splitlines() == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        f"{job_id:<12} a_rather_+       main                     2     FAILED      7:0 ",
        f"{job_id + '.batch':<12}      batch                                2     FAILED      7:0 ",
        f"{job_id + '.0':<12}       true                                1  COMPLETED      0:0 ",
        f"{job_id + '.1':<12}      false                                2     FAILED      1:0 "]
    assert sh(f"sacct -nXp -j {job_id} -o alloctres,reqmem,derivedexit") == (
        "billing=2,cpu=2,gres/gpu=1,mem=1000M,node=1|1000M|1:0|")
    assert sh(f"sacct -n -j {job_id}.1 -o jobname%-8,state%4") == "false    FAI+ "
    assert sh(f"sacct -n -j {job_id}.9") == sh("sacct -n -j 987654") == ""
    job, = json.loads(sh(f"sacct --json -j {job_id}"))["jobs"]
    codes = [(step["step"]["id"], step["exit_code"]["return_code"]) for step in job["steps"]]
    assert codes == [("batch", 7), (0, 0), (1, 1)]
    assert "did you mean Elapsed?" in sh.refused("sacct -o elasped")


def test_time_and_memory_are_measured_during_and_after(sh):
    sh.write("work.py", WORK, "import os\nwhile not os.path.exists('release'): time.sleep(0.02)")
    job_id = sh.submit("--wrap 'srun /usr/bin/python3 work.py'")
    sh.read(f"slurm-{job_id}.out")
    step, memory = sh(f"sstat -nP -o jobid,maxrss {job_id}").split("|")
    assert step == f"{job_id}.0" and 60 << 10 < int(memory.rstrip("K")) < 200 << 10
    assert sh(f"sstat -anP -o jobid -j {job_id}").split() == [f"{job_id}.batch", step]
    sh.release()
    sh.reach(job_id, "COMPLETED")
    memory, cpu = sh(f"sacct -nP --units=M -j {step} -o maxrss,totalcpu").split("|")
    assert 60 < float(memory.rstrip("M")) < 200 and cpu >= "00:00.29"
    assert sh(f"sacct -nPX -j {job_id} -o totalcpu") >= cpu
    assert "no steps running" in sh.run(f"sstat {job_id}").stderr


def test_filters_and_history_after_a_restart(own):
    own.run("sbatch -W -J good -A a --wrap true; sbatch -W -J bad -p short -t 5 --wrap false; "
            "sbatch -H -J held --wrap :")
    own(f"scancel {own.occupy('-J cut -n 3')}")
    own.reach(4, "CANCELLED")
    own.kill_daemon("controller")
    own("roster up")
    for options, names in [("", "good bad held cut"), ("-s F,CA", "bad cut"), ("-s PD", "held"),
                           ("--name good", "good"),
                           ("-r short", "bad"), ("-A a", "good"), ("-j 2 -j 1,2", "good bad"), ("-I 3", "cut"),
                           ("-k 5", "bad"), ("-S now+1hour", "held"), ("-S 2020-01-01 -E 2020-02-01T10:00", ""),
                           ("-u 54321", ""), ("--clusters all -E now", "good bad held cut")]:
        assert own(f"sacct -nPX -o jobname -S now-1day {options}").split() == names.split(), options
    assert own("sacct -nP -j 4 -o state,exitcode").splitlines()[1] == "CANCELLED|0:15"
    assert "unexpected argument" in own.refused("sacct -n -o Account%256 '|' tail")


def test_accounts_are_kept_and_charged(own):
    me = own("id -un")
    assert "Changes Discarded" in own.refused("sacctmgr add account physics")
    own("sacctmgr add account physics Description='dark matter' fairshare=3", stdin="y\n")
    own(f"sacctmgr -i add account optics parent=physics; sacctmgr -i add user {me} account=physics,optics")
    assert "optics" in own(f"sacctmgr -n -s list user {me} format=account%20").split()
    assert own("sacctmgr -nP show account physics") == "physics|dark matter|physics"
    own(f"sacctmgr -i modify user where name={me} set defaultaccount=optics")
    own("roster config show >saved.conf && roster config apply saved.conf")
    job_id = own.occupy("--gres=gpu:4")
    assert own.job(job_id)["Account"] == "optics"
    until(lambda: int(own("sshare -nPU -A optics -o rawusage")) >= 4, "the charge")
    own.release()
    own.reach(job_id, "COMPLETED")
    rows = own("sshare -nP -A physics,optics -o account,user,rawusage").splitlines()
    used = rows[-1].split("|")[2]
    assert rows == [f"physics||{used}", f"physics|{me}|0", f"optics||{used}", f"optics|{me}|{used}"]
    own.refused("sacctmgr -i modify account physics set parent=optics")
    own("sacctmgr -i delete account optics")
    assert own("sacctmgr -nP list account format=account").split() == ["root", "physics"]
