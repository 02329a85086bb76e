"""A batch job's life, from sbatch to its end."""

import json
import random
import re

import pytest

from lab import is_alive, until


def variables(text):
    return dict(line.partition("=")[::2] for line in text.splitlines())


def test_jobs_get_their_own_gpus_and_the_rest_wait(sh):
    sh.write("job", "#!/bin/sh", "echo $CUDA_VISIBLE_DEVICES", "exec sleep 600")
    three, one, two = (sh.submit(f"-w gpu1 --gres=gpu:{count} -o {count} job") for count in (3, 1, 2))
    assert (sh.read("3"), sh.read("1")) == ("0,1,2", "3")
    assert sh(f"squeue -h -j {two} -o '%T %R'") == "PENDING (Resources)"
    assert "asks for 2 GPUs on one node; the most free is 0" in sh(f"scontrol show job {two}")
    assert sh.job(one)["GRES"] == "gpu:fast:1(IDX:3)"
    sh(f"scancel {three}")
    assert sh.read("2") == "0,1"


def test_no_gpu_is_ever_shared(sh):
    sh.write("job", "#!/bin/bash -e", 'gpus=(${CUDA_VISIBLE_DEVICES//,/ })', 'test ${#gpus[@]} = "$1"',
             'for gpu in "${gpus[@]}"; do exec {fd}>"$SLURMD_NODENAME.$gpu"; flock -n $fd; done', "sleep 0.05")
    counts = random.Random(7).choices([1, 1, 2, 3, 4], k=40)
    ids = sh(f"for n in {' '.join(map(str, counts))}; do sbatch --parsable --gres=gpu:$n job $n; done").split()
    until(lambda: not sh("squeue -h"), "the jobs to end")
    assert sh(f"squeue -h -t all -o %T -j {','.join(ids)}").split() == ["COMPLETED"] * 40


def test_the_command_line_beats_variables_which_beat_directives(sh):
    sh.write("job", "#!/bin/sh", "", "  # a comment", "#SBATCH -J directive -t 1:30 --comment='a # b' # c",
             "#SBATCH --mem=2G -A directive -p whole")
    job = sh.job(sh("SBATCH_JOB_NAME=variable SBATCH_ACCOUNT=variable "
                    "sbatch --parsable -J line --mem-per-cpu=1G job -p short"))
    assert [job[key] for key in ("JobName", "Account", "Partition", "TimeLimit", "MinMemoryCPU")] == [
        "line", "variable", "whole", "00:01:30", "1G"]
    assert sh(f"squeue -h -t all -j {job['JobId']} -o %k") == "a # b"


def test_a_script_gets_its_arguments_directory_and_variables(sh):
    sh.write("job", "#!/bin/sh", 'echo "ARGUMENTS=$#:$2"', 'echo "HERE=$(pwd)"', 'echo "UMASK=$(umask)"', "env")
    (sh.dir / "work").mkdir()
    job_id = sh("umask 027; MINE='a b' CUDA_VISIBLE_DEVICES=9 SLURM_ARRAY_TASK_ID=4 sbatch --parsable -W -J train "
                "-D work -N2 --ntasks-per-node=2 -c2 --gres=gpu:2 --mem=4G job -J 'x y'")
    seen = variables(sh.read(f"work/slurm-{job_id}.out"))
    assert seen.items() >= variables(f"""ARGUMENTS=2:x y
HERE={sh.dir}/work
UMASK=0027
MINE=a b
CUDA_VISIBLE_DEVICES=0,1
CUDA_DEVICE_ORDER=PCI_BUS_ID
SLURM_JOB_ID={job_id}
SLURM_JOB_NAME=train
SLURM_CLUSTER_NAME=testlab
SLURM_JOB_NODELIST=gpu[1-2]
SLURMD_NODENAME=gpu1
SLURM_NTASKS=4
SLURM_TASKS_PER_NODE=2(x2)
SLURM_JOB_CPUS_PER_NODE=4(x2)
SLURM_CPUS_PER_TASK=2
SLURM_MEM_PER_NODE=4096
SLURM_JOB_GPUS=0,1
SLURM_SUBMIT_DIR={sh.dir}""").items()
    assert not seen.keys() & {"SLURM_ARRAY_TASK_ID", "SLURM_STEP_ID", "SLURM_MEM_PER_CPU", "ROCR_VISIBLE_DEVICES"}


def test_a_job_without_gpus_sees_none(sh):
    seen = variables(sh.output_of("--wrap env"))
    assert seen["CUDA_VISIBLE_DEVICES"] == "" and "SLURM_NTASKS" not in seen


def test_a_job_submitted_by_a_job_gets_only_its_own_request(sh):
    sh.write("outer", "#!/bin/bash -l", "sbatch -W -o inner --mem-per-cpu=1G --wrap env")
    sh("sbatch -W --mem=2G -n2 -G1 outer")
    seen = variables(sh.read("inner"))
    assert seen["SLURM_MEM_PER_CPU"] == "1024"
    assert not seen.keys() & {"SLURM_MEM_PER_NODE", "SLURM_NTASKS", "SLURM_JOB_GPUS", "SLURM_GPUS"}


def test_export_narrows_the_environment(sh):
    sh.env.update(KEPT="1", DROPPED="2")
    seen = variables(sh.output_of("--export=KEPT,ADDED=3 --wrap env"))
    assert (seen["KEPT"], seen["ADDED"], seen.get("DROPPED")) == ("1", "3", None)


def test_output_patterns_and_missing_directories(sh):
    job_id = sh.submit("-W -J nm -w gpu2 -o 'logs/%j/%x_%N_%6j_%%_%z' -e errors/e --wrap 'echo out; echo err >&2'")
    assert sh.read(f"logs/{job_id}/nm_gpu2_{int(job_id):06}_%_%z") == "out"
    assert sh.read("errors/e") == "err"


def test_output_is_replaced_unless_appended(sh):
    sh("sbatch -W -o out --wrap 'echo 1'; sbatch -W -o out --wrap 'echo 2; echo 3 >&2'")
    sh("sbatch -W -o out --open-mode=append --wrap 'echo 4'")
    assert sh.read("out").split() == ["2", "3", "4"]


@pytest.mark.parametrize("command, status, state, exit_code", [
    ("true", 0, "COMPLETED", "0:0"), ("exit 7", 7, "FAILED", "7:0"), ("kill -9 $$", 1, "FAILED", "0:9"),
    ("scancel $SLURM_JOB_ID; sleep 600", 1, "CANCELLED", "0:15")])
def test_wait_exits_as_the_job_did(sh, command, status, state, exit_code):
    done = sh.run(f"sbatch --parsable --wait --wrap '{command}'")
    job = sh.job(done.stdout.strip())
    assert (done.returncode, job["JobState"], job["ExitCode"]) == (status, state, exit_code)


def test_a_bad_interpreter_is_named(sh):
    done = sh.run("sbatch -W -o out", stdin="#!/bin/nosuch\n")
    assert done.returncode == 2 and "/bin/nosuch" in sh.read("out")


def test_a_job_that_cannot_start_says_why(sh):
    done = sh.run("sbatch -W -i absent --wrap true")
    assert done.returncode == 1 and f"cannot open {sh.dir}/absent" in done.stderr


def test_the_time_limit_sends_term_and_then_kill(sh):
    sh.write("job", "#!/bin/bash", "trap 'echo term' TERM", "while :; do sleep 0.05; done")
    job = sh.reach(sh.submit("-t 0:02 -o out job"), "TIMEOUT")
    assert (job["RunTime"], job["ExitCode"]) == ("00:00:02", "0:9")
    assert "term" in sh.read("out").split() and "DUE TO TIME LIMIT ***" in sh.read("out")


@pytest.mark.parametrize("ending", ["exit 0", "scancel $SLURM_JOB_ID; sleep 600"])
def test_no_process_outlives_its_job(sh, ending):
    sh.write("daemon", "#!/bin/sh", "trap '' TERM HUP", "echo $$ >pid", "exec sleep 600")
    sh.run(f"sbatch -W --wrap '(env -i setsid ./daemon &); until [ -s pid ]; do sleep 0.02; done; {ending}'")
    assert not is_alive(int(sh.read("pid")))


def test_signals_reach_a_job_that_goes_on(sh):
    sh.write("job", "#!/bin/bash", "trap 'echo usr1' USR1", "echo ready", "while :; do sleep 0.05; done")
    job_id = sh.submit("-o out job")
    sh.read("out")
    sh(f"scancel {job_id} --batch --signal SIGUSR1")
    until(lambda: "usr1" in sh.read("out"), "the trap")
    assert sh.job(job_id)["JobState"] == "RUNNING"
    sh(f"scancel -s KILL {job_id}")
    assert sh.reach(job_id, "CANCELLED")["ExitCode"] == "0:9"


@pytest.mark.parametrize("arguments, words", [
    ("--gres=gpu:5 -o new/dir/out --wrap true", "asks for 5 GPUs on one node; the most is 4"),
    ("-C green --wrap true", "Invalid feature specification"),
    ("-p nosuch --wrap true", "Invalid partition name specified"),
    ("-D /nosuch --wrap true", "cannot use the working directory /nosuch"),
    ("-o /proc/nosuch/out --wrap true", "cannot make the directory /proc/nosuch"),
    ("-o . --wrap true", "it is a directory"),
    ("--mem=lots --wrap true", '"lots" is not a size'),
    ("--ntasks-per-ode=2 --wrap true", "did you mean --ntasks-per-node?"),
    ("--reboot --wrap true", "'--reboot' is not supported"),
    ("--wrap echo hello", "put the whole command in quotes"),
    ("absent.sh", "cannot read absent.sh"),
    ("/dev/null", "empty"),
    ("/dev/zero", "over the limit of 4 MiB"),
    ("<<<'echo hello'", "must name an interpreter"),
    ("<<<$'#!/bin/sh\\n\\n#SBATCH -J a b'", "script:3: Invalid directive found in batch script: b"),
    ("<<<$'#!/bin/sh\\n#SBATCH -n abc'", "script:2: Invalid --ntasks"),
])
def test_bad_input_is_refused_and_changes_nothing(sh, arguments, words):
    before = sh("squeue -h -t all -o %i")
    assert words in sh.refused(f"sbatch {arguments}")
    assert set(sh("squeue -h -t all -o %i").split()) <= set(before.split()) and not list(sh.dir.iterdir())


CLEAN = '#!/bin/sh\n#SBATCH --job-name="my job"\n#SBATCH --gres=gpu:2 -t 5\necho ok\n'


@pytest.mark.parametrize("saved", [
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, "\n" + CLEAN, CLEAN.rstrip(),
    CLEAN.replace("--", "\u2013"), CLEAN.replace('="', "=\u201c").replace('"', "\u201d"),
    CLEAN.replace("H ", "H\u00a0"), CLEAN.replace("H ", "H\t"),
    "#!/bin/sh\n#PBS -N 'my job' -l walltime=300,nodes=1:gpus=2\necho ok\n"])
def test_a_script_as_really_saved_is_the_same_job(sh, saved):
    (sh.dir / "job").write_bytes(saved.encode())
    job_id = sh.submit("-W -o out job")
    assert sh(f"squeue -h -t all -j {job_id} -o '%j|%b|%l'") == "my job|gres:gpu:2|5:00"
    assert sh.read("out") == "ok"


def test_directives_that_are_passed_over_earn_a_warning(sh):
    sh.write("job", "#!/bin/sh", "  #SBATCH -J indented", "true", "#SBATCH -J late")
    done = sh.run("sbatch --parsable job")
    assert re.search(r"job:2: .*indented.*\n.*job:4: .*after the first command", done.stderr)
    assert sh.job(done.stdout.strip())["JobName"] == "job"


def test_check_reads_a_script_without_a_cluster(machine):
    shell = machine()
    shell.write("job", "#!/bin/sh", "#SBATCH -N2 --gres=gpu:a100:4 --mem=1.5G -t 1-0 -p any --contiguous")
    request = json.loads(shell("roster check job"))
    assert request.items() >= {"nodes": 2, "gpus_per_node": 4, "memory_per_node_mib": 1536, "time_limit_s": 86400,
                               "queue": "any", "tasks": None, "resources": ["gpu:a100"],
                               "warnings": ["--contiguous has no effect here"]}.items()
    shell.write("job", "#!/bin/sh", "#SBATCH --mem=lots")
    assert "job:2" in shell.refused("roster check job")
