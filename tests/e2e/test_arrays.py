"""Arrays and dependencies."""

import pytest

from lab import until


def states(sh, job_id):
    return dict(line.split("|") for line in sh(f"sacct -nPX -j {job_id} -o jobid,state").splitlines())


def reason(sh, job_id):
    return sh(f"squeue -h -j {job_id} -o %r")


def test_each_task_has_its_variables_and_file(sh):
    array = sh.submit("-W -a 3-9:3 --wrap 'env | sed -n s/^SLURM_ARRAY_//p | sort | xargs'")
    for index in (3, 6, 9):
        assert sh.read(f"slurm-{array}_{index}.out") == (
            f"JOB_ID={array} TASK_COUNT=3 TASK_ID={index} TASK_MAX=9 TASK_MIN=3 TASK_STEP=3")
    assert sh(f"sacct -nPX -j {array}_9 -o jobidraw") == array
    listed = sh.submit("-W -a 2,5 --wrap 'echo $SLURM_ARRAY_TASK_STEP'")
    assert sh.read(f"slurm-{listed}_5.out") == "1"


def test_waiting_for_an_array_gives_the_worst_status(sh):
    assert sh.run("sbatch -W -a 1,3,2 --wrap 'exit $SLURM_ARRAY_TASK_ID'").returncode == 3


def test_a_throttle_holds_and_can_be_raised(sh):
    array = sh.submit("-a 0-9%2 --wrap 'sleep 600'")
    until(lambda: sh("squeue -h -t R -o %K").split() == ["0", "1"], "two tasks")
    assert sh("squeue -h -t PD -o '%i %r'") == f"{array}_[2-9%2] JobArrayTaskLimit"
    sh(f"scontrol update JobId={array} ArrayTaskThrottle=3")
    until(lambda: sh("squeue -h -t R -o %K").split() == ["0", "1", "2"], "three tasks")


def test_some_tasks_are_cancelled_held_and_changed(sh):
    array = sh.submit("-H -a 0-9 --wrap true")
    sh(f"scancel {array}_[5-6],{array}_0; scontrol update job={array}_9 comment=last; scontrol release {array}_1")
    until(lambda: states(sh, f"{array}_1") == {f"{array}_1": "COMPLETED"}, "the released task")
    assert sh("squeue -h -o '%K %k'").splitlines() == ["2-4,7-8 (null)", "9 last"]
    assert sh("squeue -hr -o %K").split() == ["2", "3", "4", "7", "8", "9"]
    assert states(sh, array)[f"{array}_[0,5-6]"].startswith("CANCELLED by")
    assert "no such task" in sh.refused(f"scancel {array}_12")


def test_a_million_tasks_are_one_record_across_a_restart(own):
    array = own.submit("-a 0-999999%1 --wrap 'echo; sleep 600'")
    own.read(f"slurm-{array}_0.out")
    own(f"scancel {array}_[500000-599999]")
    own.kill_daemon("controller")
    own("roster up")
    assert own("squeue -h -o '%K %t'").splitlines() == ["1-499999,600000-999999%1 PD", "0 R"]
    own(f"scancel {array}_0")
    own.read(f"slurm-{array}_1.out")
    own(f"scancel {array}")
    until(lambda: not own("squeue -h"), "an empty queue")
    assert "4000000" in own.refused("sbatch -a 0-4000001 --wrap true")


def test_a_task_outlasts_the_last_one_and_a_restart(own):
    array = own.submit("-a 0-1 --wrap 'until [ $SLURM_ARRAY_TASK_ID = 1 -o -e go ]; do sleep 0.05; done'")
    until(lambda: states(own, array) == {f"{array}_0": "RUNNING", f"{array}_1": "COMPLETED"}, "the last task")
    own.kill_daemon("controller")
    own("roster up; touch go")
    until(lambda: set(states(own, array).values()) == {"COMPLETED"}, "the first task")


@pytest.mark.parametrize("status, runs", [(0, "after afterany afterok"), (1, "after afterany afternotok")])
def test_each_kind_of_dependency(sh, status, runs):
    first = sh.submit(f"-H --wrap 'exit {status}'")
    jobs = {kind: sh.submit(f"-d {kind}:{first} --wrap true")
            for kind in ("after", "afterany", "afterok", "afternotok")}
    for kind, job_id in jobs.items():
        assert sh(f"squeue -h -j {job_id} -o '%r %E'") == f"Dependency {kind}:{first}(unfulfilled)"
    sh(f"scontrol release {first}")
    for kind in runs.split():
        sh.reach(jobs.pop(kind), "COMPLETED")
    (kind, stuck), = jobs.items()
    assert sh(f"squeue -h -j {stuck} -o '%r %E'") == f"DependencyNeverSatisfied {kind}:{first}(failed)"
    sh(f"scontrol update job={stuck} dependency=")
    sh.reach(stuck, "COMPLETED")


def test_all_or_any_of_several(sh):
    done, held = sh.submit("-W --wrap true"), sh.submit("-H --wrap true")
    both = sh.submit(f"-d afterok:{done}:{held} --wrap true")
    sh.submit(f"-W -d 'afterok:{held}?afterok:{done}' --wrap true")
    assert sh(f"squeue -h -j {both} -o %E") == f"afterok:{held}(unfulfilled)"
    assert "cannot be mixed" in sh.refused(f"sbatch -d 'after:{done},after:{done}?after:{held}' --wrap true")


def test_dependencies_on_an_array(sh):
    array = sh.submit("-H -a 1-3 --wrap 'test $SLURM_ARRAY_TASK_ID != 2'")
    whole, one = sh.submit(f"-d afterok:{array} --wrap true"), sh.submit(f"-d afterok:{array}_3 --wrap true")
    partners = sh.submit(f"-a 1-3 -d aftercorr:{array} --wrap true")
    sh(f"scontrol release {array}")
    sh.reach(one, "COMPLETED")
    until(lambda: sh("squeue -h -o '%i %r'").splitlines() == [
        f"{whole} DependencyNeverSatisfied", f"{partners}_2 DependencyNeverSatisfied"], "two to be stuck")
    assert states(sh, partners) == {f"{partners}_1": "COMPLETED", f"{partners}_2": "PENDING",
                                    f"{partners}_3": "COMPLETED"}


def test_singleton_and_a_delay(sh):
    first = sh.occupy("-J chain")
    second = sh.submit("-J chain -d singleton --wrap true")
    later = sh.submit(f"-d after:{first}+30 --wrap true")
    sh.submit("-W -J other -d singleton --wrap true")
    assert (reason(sh, second), reason(sh, later)) == ("Dependency", "Dependency")
    sh.release()
    sh.reach(second, "COMPLETED")
    assert reason(sh, later) == "Dependency"


def test_dependencies_that_cannot_be(sh):
    assert "Job dependency problem" in sh.refused("sbatch -d afterok:987654 --wrap true")
    assert "did you mean afterok?" in sh.refused("sbatch -d afterokk:1 --wrap true")
    assert "needs a job id" in sh.refused("sbatch -d afterok: --wrap true")
    first = sh.submit("-H --wrap false")
    second = sh.submit(f"-d afterok:{first} --kill-on-invalid-dep=yes --wrap true")
    sh.refused(f"scontrol update job={first} dependency=afterok:{second}")
    sh(f"scontrol release {first}")
    sh.reach(second, "CANCELLED")


def test_dependencies_survive_a_restart(own):
    done, held = own.submit("-W --wrap true"), own.submit("-H --wrap true")
    waiting = own.submit(f"-d afterok:{done}:{held} --wrap true")
    own.kill_daemon("controller")
    own("roster up")
    assert reason(own, waiting) == "Dependency"
    own(f"sbatch -W -d afterok:{done} --wrap true && scontrol release {held}")
    own.reach(waiting, "COMPLETED")
