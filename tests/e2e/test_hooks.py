"""The site's prolog and epilog, and taking nodes out."""

import pytest

from lab import until


def install(shell, prolog=":", epilog=":", timeout=60):
    shell.write("prolog", "#!/bin/sh", f"cd {shell.dir}", prolog)
    shell.write("epilog", "#!/bin/sh", f"cd {shell.dir}", epilog)
    shell.configure(f"[cluster]\nprolog = {shell.dir}/prolog\nepilog = {shell.dir}/epilog\n"
                    f"prolog_timeout = {timeout}\n")


def test_they_surround_the_job_on_every_node_and_add_variables(own):
    install(own, "echo before $ROSTER_GPUS ${SECRET-} >>log; echo \"export SCRATCH=/on $ROSTER_NODE\"; echo chatter",
            "echo after $SLURM_JOB_ID >>log")
    own("SECRET=leaked sbatch -W -N2 --gres=gpu:2 -o out --wrap 'echo job >>log; echo $SCRATCH; srun printenv SCRATCH'")
    assert own.read("log").split("\n") == ["before 0,1", "before 0,1", "job", "after 1", "after 1"]
    assert own("sort out").split("\n") == ["/on gpu1", "/on gpu1", "/on gpu2"]


@pytest.mark.parametrize("failure, reason", [
    ("{ echo scratch is full >&2; exit 3; }", "the prolog exited with 3: scratch is full (job 1)"),
    ("sleep 600", "the prolog took over 2 s (job 1)"),
])
def test_a_failed_prolog_sends_the_job_elsewhere_and_takes_the_node_out(own, failure, reason):
    install(own, f"test $ROSTER_NODE != gpu2 || {failure}", timeout=2)
    own("sbatch -W -N2 --no-requeue --wrap 'echo $SLURM_JOB_NODELIST ${SLURM_RESTART_COUNT-} >>runs'")
    assert own.read("runs") == "gpu[1,3]"
    own.kill_daemon("controller")
    own("roster up")
    assert own("sinfo -h -R -o '%N %t %E'") == f"gpu2 drain {reason}"
    assert "State=IDLE+DRAIN" in own("scontrol show node gpu2")
    install(own)
    own("scontrol update nodename=gpu2 state=resume")
    assert own("srun -w gpu2 echo back") == "back"


def test_srun_follows_its_job_elsewhere(own):
    install(own, "test $ROSTER_NODE != gpu1")
    assert own("srun printenv SLURMD_NODENAME") == "gpu2"


def test_a_job_that_fails_every_prolog_is_given_up(own):
    install(own, "exit 1")
    assert "the prolog exited with 1" in own.refused("sbatch -W --wrap 'touch ran'")
    assert own.job(1)["Reason"] == "Prolog" and not (own.dir / "ran").exists()


def test_a_restart_during_the_prolog_loses_nothing(own):
    install(own, "echo >preparing; until [ -e release ]; do sleep 0.05; done")
    job_id = own.submit("-N2 --wrap 'echo ran'")
    own.read("preparing")
    for daemon in ("controller", "gpu2"):
        own.kill_daemon(daemon)
    own.release()
    own("roster up")
    own.reach(job_id, "COMPLETED")
    assert own.read(f"slurm-{job_id}.out") == "ran"


def test_a_failed_epilog_takes_the_node_out_and_leaves_the_job_its_outcome(own):
    install(own, epilog="exit 1")
    own("sbatch -W --wrap true")
    assert own("sinfo -h -R -o '%N %E'") == "gpu1 the epilog exited with 1 (job 1)"


def test_a_drained_node_finishes_its_jobs_and_starts_no_more(own):
    own.occupy("-w gpu1")
    assert "must specify a reason" in own.refused("scontrol update nodename=gpu1 state=drain")
    own("scontrol update NodeName=gpu1 State=DRAIN Reason='new fan, Monday'")
    waiting = own.submit("-w gpu1 --wrap true")
    assert own("sinfo -h -R -o '%t %E'") == "drng new fan, Monday"
    assert "gpu1 is drained" in own(f"scontrol show job {waiting}")
    own.release()
    until(lambda: own("sinfo -h -R -o %t") == "drain", "the node to empty")
    own("scontrol update nodename=gpu1 state=resume")
    own.reach(waiting, "COMPLETED")
