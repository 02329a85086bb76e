"""Changing jobs, nodes and queues, and the listings that show it."""

import json

import pytest

from lab import until


def test_a_waiting_job_is_changed_and_admitted_again(sh):
    job_id = sh.submit("-H --wrap 'echo $SLURM_JOB_NAME $SLURM_CPUS_ON_NODE $SLURM_GPUS_ON_NODE $SLURM_JOB_PARTITION'")
    assert "the most is 4" in sh.refused(f"scontrol update JobId={job_id} Gres=gpu:5 JobName=lost")
    assert "did you mean TimeLimit?" in sh.refused(f"scontrol update JobId={job_id} TimeLimt=5")
    assert sh.job(job_id)["JobName"] == "wrap"
    sh(f"scontrol update job {job_id} name=new NumCPUs=3 Gres=gpu:2 partition=short timelimit=5 StdOut=new.out")
    sh(f"scontrol update jobid={job_id} TimeLimit+=2")
    assert sh.job(job_id)["TimeLimit"] == "00:07:00"
    sh(f"scontrol release {job_id}")
    assert sh.read("new.out") == "new 3 2 short"
    sh.reach(job_id, "COMPLETED")
    assert "Job has already finished" in sh.refused(f"scontrol hold {job_id}")


@pytest.mark.root
def test_what_only_an_operator_may_change(sh):
    owner, other = sh.as_user(61001), sh.as_user(61002)
    running, held = owner.occupy("-t 10"), owner.submit("-b now+1day --wrap true")
    sh(f"scontrol hold {held}")
    assert sh.job(held)["Reason"] == "JobHeldAdmin"
    for command in (f"release {held}", f"update job={running} timelimit=11", f"update job={held} nice=-1",
                    f"suspend {running}"):
        assert "Access/permission denied" in owner.refused(f"scontrol {command}")
    for command in (f"scontrol update job={held} name=x", f"scontrol requeue {running}", f"sstat {running}",
                    f"scontrol write batch_script {held} -"):
        assert "belongs to" in other.refused(command)
    for command in ("scontrol update partition=main state=down", "sacctmgr -i add account mine"):
        assert "only root" in owner.refused(command)
    assert "no longer pending" in owner.refused(f"scontrol update job={running} numcpus=2")
    owner(f"scontrol update job={running} timelimit=9")
    sh(f"scontrol update job={running} timelimit=+5")
    assert sh.job(running)["TimeLimit"] == "00:14:00"


def test_the_script_steps_and_configuration_are_shown(sh):
    script = sh.write("job.sh", "#!/bin/sh", "srun -n2 -t 5 -J inner sh -c 'echo; sleep 600'").read_text()
    job_id = sh.submit("-N2 job.sh")
    sh.read(f"slurm-{job_id}.out")
    assert sh(f"scontrol write batch_script {job_id} -") + "\n" == script
    assert sh("squeue -hs -o '%i %j %N %l'").splitlines() == [
        f"{job_id}.batch batch gpu1 UNLIMITED", f"{job_id}.0 inner gpu[1-2] 5:00"]
    assert "NodeList=gpu[1-2] Nodes=2 CPUs=2 Tasks=2 Name=inner" in sh(f"scontrol -o show step {job_id}.0")
    assert {"MaxArraySize            = 4000001", "MinJobAge               = 300 sec"} < set(
        sh("scontrol show config").splitlines())


def test_listings_as_json(sh):
    job_id = sh.occupy("-J $'\"quoted\" \\xff' --gres=gpu:fast:2 -w gpu2 -t 9")
    job, = json.loads(sh("squeue --json"))["jobs"]
    assert (job["job_id"], job["name"], job["job_state"], job["time_limit"], job["gres_detail"]) == (
        int(job_id), '"quoted" ?', "RUNNING", 9, ["gpu:fast:2(IDX:0-1)"])
    nodes = json.loads(sh("sinfo --json -p whole"))["nodes"]
    shown = [(node["name"], node["state"], node["alloc_cpus"]) for node in nodes]
    assert shown == [("gpu2", "mixed", 1), ("gpu3", "idle", 0)]


def test_cancelling_by_filter_and_by_asking(sh):
    jobs = [sh.submit(f"-H {options} --wrap true") for options in ("-q low", "--wckey=k", "", "")]
    sh("scancel -q low; scancel --wckey=k")
    sh("scancel -i --me -t PD", stdin="n\ny\n")
    assert sh("squeue -h -o %i") == jobs[2]


def test_queues_are_stopped_closed_made_and_deleted(own):
    own("scontrol update PartitionName=short State=DOWN MaxTime=20")
    job_id = own.submit("-p short -t 15 --wrap true")
    assert (own.job(job_id)["Reason"], own("sinfo -h -p short -o '%a %l'")) == ("PartitionDown", "down 20:00")
    assert f"job {job_id} is in" in own.refused("scontrol delete PartitionName=short")
    own("scontrol update PartitionName=short State=DRAIN")
    own.reach(job_id, "COMPLETED")
    assert "inactive or drain" in own.refused("sbatch -p short --wrap true")
    own("scontrol create PartitionName=new Nodes=gpu3 Default=YES; scontrol delete PartitionName=short")
    assert own("sinfo -h -o %P").split() == ["main", "whole", "new*"]


def test_a_node_is_set_down_and_given_features(own):
    job_id = own.occupy("-w gpu3")
    own("scontrol update NodeName=gpu3 State=DOWN Reason=smoke")
    until(lambda: own.job(job_id)["Restarts"] == "1", "the requeue")
    assert own("sinfo -h -R -o '%N %T %E'") == "gpu3 down smoke"
    own("scontrol update NodeName=gpu3 State=RESUME Features=green")
    own.reach(job_id, "RUNNING")
    assert own("sinfo -hN -p main -o %f").split() == ["red", "ssd,blue", "green"]
    assert "Invalid node name" in own.refused("scontrol update NodeName=gpu9 Features=green")
