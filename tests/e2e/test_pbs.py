"""PBS's commands, and what its jobs find."""

import json
import os
import pty
import re
import select
import time

import pytest

from conftest import BUILD
from lab import PATIENCE, until

WAIT = "echo $$; until [ -e $PBS_O_WORKDIR/release ]; do sleep 0.05; done\n"


def number(job):
    return job.split(".")[0].rstrip("[]")


def output_of(sh, options, script):
    job = sh(f"qsub -W block=true -j oe {options}", script + "\n")
    return sh.read(f"STDIN.o{number(job)}")


def occupy(sh, options=""):
    job = sh(f"qsub {options}", WAIT)
    sh.read(f"STDIN.o{number(job)}")
    return job


def attributes(sh, job):
    return json.loads(sh(f"qstat -x -f -F json '{job}'"))["Jobs"][job]


def reach(sh, job, state):
    until(lambda: attributes(sh, job)["job_state"] == state, f"{job} to be {state}")


def test_a_script_starts_at_home_after_its_profile_with_only_what_it_was_given(sh):
    (sh.dir / "work").mkdir()
    sh.write(".bash_profile", "greet() { echo hello; }", "PATH=/usr/bin:/bin")
    sh.write("work/job.sh", "#!/bin/bash", "  #PBS -N first -l ncpus=2,\\", "ngpus=1", "#PBS -v A=1", "",
             "greet; pwd; umask; command -v qstat >/dev/null && echo $PBS_JOBNAME $PBS_O_WORKDIR $A $B ${C-none}",
             "echo $NCPUS $OMP_NUM_THREADS $CUDA_VISIBLE_DEVICES $(cat $PBS_GPUFILE) >&2", "#PBS -N late")
    done = sh.run("cd work; C=3 qsub -W block=true -N second -v \"B='x,y'\" job.sh")
    assert "job.sh:8: this directive comes after the first command" in done.stderr
    job = number(done.stdout)
    assert sh.read(f"work/second.o{job}").split("\n") == ["hello", str(sh.dir), "0077",
                                                          f"second {sh.dir}/work 1 x,y none"]
    assert sh.read(f"work/second.e{job}") == "2 2 0 gpu1-gpu0"


def test_the_interpreter_the_exported_path_and_a_plain_program(sh):
    sh.write(".profile", "export FROM_PROFILE=yes PATH=/usr/bin:/bin")
    script = "#!/usr/bin/python3\nimport os\nprint(os.environ['FROM_PROFILE'], '/own/bin' in os.environ['PATH'])"
    sh.env["PATH"] = "/own/bin:" + sh.env["PATH"]
    assert output_of(sh, "", script) == "yes False"
    assert output_of(sh, "-V", script) == "yes True"
    assert output_of(sh, "-- /bin/echo 'a  b' '$HOME'", "") == "a  b $HOME"


def test_torques_arguments_and_directory(sh):
    (sh.dir / "there").mkdir()
    sh("qsub -W block=true -d there -o out -F '\"a b\" c'", "pwd; echo $# $1\n")
    assert sh.read("there/out") == f"{sh.dir}/there\n2 a b"


def test_a_script_from_windows_or_a_web_page_runs_the_same(sh):
    (sh.dir / "job.sh").write_text("\ufeff#!/bin/sh\r\n#PBS \u2013N\u00a0\u201cpasted\u201d\r\necho $PBS_JOBNAME\r\n")
    assert sh.read(f"pasted.o{number(sh('qsub -W block=true job.sh'))}") == "pasted"


def test_where_output_goes(sh):
    (sh.dir / "logs").mkdir()
    both = "echo out; echo err >&2\n"
    job = sh("qsub -W block=true -o logs -e 'new/$PBS_JOBID.err'", both)
    assert (sh.read(f"logs/{job}.OU"), sh.read(f"new/{job}.err")) == ("out", "err")
    job = sh("cd logs; qsub -W block=true -k oe -j eo -N kept", both)
    assert sh.read(f"kept.e{number(job)}") == "out\nerr"
    sh("qsub -W block=true -R oe -N removed", both)
    assert not list(sh.dir.glob("removed*"))


def test_the_node_file_has_a_line_for_each_process_in_chunk_order(sh):
    request = "-l select=1:ncpus=2:host=gpu3+2:ncpus=8:mpiprocs=2:ngpus=1"
    lines = output_of(sh, request, "cat $PBS_NODEFILE $PBS_GPUFILE; pbsdsh -u -- sh -c 'echo on $PBS_NODENUM' | sort")
    assert lines.split("\n") == ["gpu3", "gpu1", "gpu1", "gpu2", "gpu2", "gpu1-gpu0", "gpu2-gpu0",
                                 "on 0", "on 1", "on 2"]


def test_pbsdsh(sh):
    script = "pbsdsh printenv PBS_NODENUM | sort; pbsdsh -n 3 -- printenv PBS_NODENUM; pbsdsh -c 1 false; echo $?"
    assert output_of(sh, "-l nodes=2:ppn=2", script).split() == ["0", "0", "1", "1", "1", "1"]
    assert "only inside a job" in sh.refused("pbsdsh true")


def test_arrays(sh):
    job = sh("qsub -J 0-4:2%1 -o 'part^array_index^' -j oe", "echo $PBS_ARRAY_INDEX $PBS_ARRAY_ID $PBS_JOBID\n" + WAIT)
    first = job.replace("[]", "[0]")
    assert sh.read("part0").split("\n")[0] == f"0 {job} {first}"
    assert [row.split()[4] for row in sh(f"qstat -t '{job}'").split("\n")[2:]] == ["B", "R", "Q", "Q"]
    sh(f"qdel '{job.replace('[]', '[2]')}'")
    assert sh("qselect -T -s Q") == job.replace("[]", "[4]")
    sh.release()
    reach(sh, job, "F")
    assert sorted(path.name for path in sh.dir.glob("part*")) == ["part0", "part4"]
    torque = sh("qsub.pbs -W block=true -t 1,5", "echo $PBS_ARRAYID\n")
    assert sh.read(f"STDIN.o{number(torque)}.5") == "5"


def test_dependencies(sh):
    first = occupy(sh)
    ok, not_ok = (sh(f"qsub -W depend={kind}:{first}", "true\n") for kind in ("afterok", "afternotok"))
    last = sh("qsub -W depend=on:1", "true\n")
    before = sh(f"qsub -W depend=afterany:{ok},beforeok:{last}", "true\n")
    assert attributes(sh, last)["depend"] == f"afterok:{before}" and sh("qselect -s H").count("\n") == 3
    sh.release()
    reach(sh, last, "F")
    assert attributes(sh, last)["Exit_status"] == 0 and "Exit_status" not in attributes(sh, not_ok)


def test_blocking_gives_the_scripts_code_and_a_limit_says_so(sh):
    assert sh.run("qsub -W block=true", "exit 7\n").returncode == 7
    job = sh.run("qsub -W block=true -l walltime=1 -e errors", "sleep 600\n").stdout.strip()
    assert re.search(r"=>> PBS: job killed: walltime \d+ exceeded limit 1", sh.read("errors"))
    assert attributes(sh, job)["Exit_status"] == -29


@pytest.mark.parametrize("command, status, words", [
    ("qsub -J 5-1", 2, "illegal -J value"),
    ("qsub -l nodes=1$(printf ':f%.0s' {1..5000})", 2, "at most 8192 bytes"),
    ("qsub nowhere.sh", 1, "script file:: "),
    ("qsub -q nowhere", 170, "Unknown queue"),
    ("qsub -l flux=1", 187, "Unknown resource: \"flux\""),
    ("qsub -l walltime=soon", 166, "Illegal attribute or resource value"),
    ("qsub -q short -l walltime=11:00", 188, "allows at most 00:10:00"),
    ("qsub -l select=1:ngpus=5", 188, "asks for 5 GPUs on one node; the most is 4"),
    ("qsub -l select=1,mem=1gb", 5, "resource is: mem"),
    ("qsub -W depend=afterok:999999", 206, "never existed"),
    ("qsub -W stagein=a@b:c", 166, "not staged"),
    ("qdel 999999", 153, "qdel: Unknown Job Id 999999.testlab\n"),
    ("qsig -s LOUD 1", 165, "signal name"),
    ("qstat -F json", 2, "needs -f"),
])
def test_refusals_have_pbss_codes(sh, command, status, words):
    done = sh.run(command, "true\n")
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr


def test_listings(sh):
    assert sh("qstat") == ""
    running = occupy(sh, "-l select=2:ncpus=4:ngpus=1:mem=4gb,walltime=48:00:00")
    held = sh("qsub -h -N a_very_long_job_name", "true\n")
    user = sh("id -un")
    assert sh("qstat").split("\n") == [
        "Job id            Name             User              Time Use S Queue",
        "----------------  ---------------- ----------------  -------- - -----",
        f"{running:17} STDIN            {user:16}  00:00:00 R main            ",
        f"{held:17} a_very_long_job* {user:16}         0 H main            "]
    long = sh(f"qstat -n -u {user}").split("\n")
    assert long[1] == "testlab: " and long[6] == "   gpu1/0*8"
    assert long[5].split()[4:10] == ["--", "2", "8", "8gb", "48:00", "R"]
    assert "Not Running: it is held" in sh("qstat -s -i")
    full = sh(f"qstat -f {running}")
    assert "    Resource_List.ngpus = 2\n" in full and max(map(len, full.expandtabs().split("\n"))) <= 79
    assert sh("qstat -Q main").split("\n")[2].split() == "main 0 2 yes yes 0 1 1 0 0 0 Exe*".split()
    assert sh("qstat -f @testlab").count("Job Id: ") == 2 and "Server: testlab" in sh("qstat -Bf")
    assert sh("pbsnodes -aSj").split("\n")[3].split() == ["gpu1", "job-busy", "1", "1", "0", "8gb/16gb", "0/8", "0/0",
                                                          "2/4", number(running)]
    sh.release()
    reach(sh, running, "F")
    done = sh.run(f"qstat {running}")
    assert done.returncode == 35 and "use -x or -H" in done.stderr


def test_changing_jobs(sh):
    job = sh("qsub -h -l select=1:ncpus=1,walltime=60", "trap 'echo caught' USR1; echo $NCPUS\n" + WAIT)
    assert sh(f"qalter -l select=1:ncpus=3 -N renamed {job}; qrls {job}") == ""
    assert sh.read(f"renamed.o{number(job)}").split()[0] == "3"
    sh(f"qalter -l walltime=50 {job}")
    assert attributes(sh, job)["Resource_List"]["walltime"] == "00:00:50"
    assert sh.run(f"qalter -l select=2 {job}").returncode == 167
    sh(f"qsig -s USR1 {job}")
    until(lambda: "caught" in sh.read(f"renamed.o{number(job)}"), "the signal")
    for signal, state in ("suspend", "S"), ("resume", "R"):
        sh(f"qsig -s {signal} {job}")
        assert attributes(sh, job)["job_state"] == state
    later = sh(f"qsub -a {time.strftime('%Y%m%d%H%M', time.localtime(time.time() + 3600))}", "true\n")
    assert attributes(sh, later)["job_state"] == "W"


@pytest.mark.root
def test_users_may_name_a_priority_but_not_touch_each_others_jobs(sh):
    job, other = occupy(sh), sh.as_user(4101)
    assert other.run(f"qdel {job}").returncode == 159
    assert "stays at 0" in other("qsub -p 100 -W block=true 2>&1", "true\n")
    assert other.run("qmgr -c 'set queue main enabled = false'").returncode == 159


def test_an_interactive_job_has_a_terminal(sh):
    master, slave = pty.openpty()
    session = sh.start("exec qsub -I -l ngpus=2", stdin=slave, stdout=slave, stderr=slave, start_new_session=True)
    seen = bytearray()

    def expect(answer):
        until(lambda: select.select([master], [], [], 0)[0] and seen.extend(os.read(master, 4096)) or answer in seen,
              answer)

    expect(b" ready")
    os.write(master, b"test -t 0 && qstat >/dev/null && echo =$PBS_ENVIRONMENT $CUDA_VISIBLE_DEVICES; exit\n")
    expect(b"=PBS_INTERACTIVE 0,1")
    expect(b" completed")
    assert session.wait(PATIENCE) == 0


def test_qmgr_makes_and_limits_queues(own):
    own("qmgr", """create queue debug queue_type=execution  # for short tests
        s q debug resources_max.walltime = 00:15:00, resources_max.ngpus = 1
        set queue debug max_run = "[u:PBS_GENERIC=1]"; set queue debug max_run += "[o:PBS_ALL=4]"
        set node gpu3 queue = debug
        set server default_queue = debug
        create resource storage type=string""")
    assert own.run("qsub", "true\n").returncode == 173
    own("qmgr -c 'set queue debug enabled = True, started = True'")
    assert output_of(own, "-l storage=scratch/a+b", "echo $PBS_QUEUE; cat $PBS_NODEFILE") == "debug\ngpu3"
    assert "allows at most 1" in own.refused("echo true | qsub -l ngpus=2")
    assert "max_run = [o:PBS_ALL=4],[u:PBS_GENERIC=1]" in own("qstat -Qf debug")
    assert own("sinfo -h -p main -o %N") == "gpu[1-2]"
    printed = own("qmgr -c 'print queue debug'")
    assert "Queue already exists" in own.refused("qmgr -c 'create queue debug'")
    own("qmgr -c 'delete queue debug'")
    own("qmgr", printed)
    assert own("qmgr -c 'print queue debug'") == printed
    own("pbsnodes -o -C 'new fan' gpu2")
    assert own("pbsnodes -l").split() == ["gpu2", "offline", "new", "fan"]
    assert own("pbsnodes -r gpu2; pbsnodes -l") == ""


@pytest.mark.parametrize("ending", ["exit", "lose its shepherd"])
def test_exclusive_compute_mode_is_set_and_restored(machine, ending):
    shell = machine()
    shell(f"LD_LIBRARY_PATH={BUILD}/tests/doubles NVML_DOUBLE_STATE=$PWD roster up")
    shell.write("mode0", "2")
    job = occupy(shell, "-l nodes=1:gpus=2:exclusive_process")
    assert shell("cat mode0 mode1").split() == ["3", "3"]
    shell("touch release" if ending == "exit" else f"kill -9 $(ps -o ppid= -p $(cat STDIN.o{number(job)}))")
    reach(shell, job, "F")
    assert shell("cat mode0 mode1").split() == ["2", "0"]


def test_a_queue_asks_for_that_mode_and_a_card_that_refuses_is_reported(machine):
    shell = machine()
    shell(f"LD_LIBRARY_PATH={BUILD}/tests/doubles roster up")
    shell.configure("[queue all]\nexclusive_compute = yes\n")
    assert "could not be put in exclusive compute mode: GPU-00" in shell.output_of("-G2 --wrap true")
