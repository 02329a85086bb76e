"""Grid Engine's commands, and what its jobs find."""

import re
import xml.etree.ElementTree as ElementTree

import pytest

from lab import until

WAIT = "until [ -e release ]; do sleep 0.05; done\n"


@pytest.fixture
def ge(sh):
    sh.env["ROSTER_QSUB_DIALECT"] = "gridengine"
    return sh


@pytest.fixture
def site(own):
    own.configure("[cluster]\nqsub_dialect = gridengine\n")
    return own


def submit(sh, options, script):
    return sh(f"qsub -terse -cwd -j y {options}", script + "\n").split("\n")[0].split(".")[0]


def output_of(sh, options, script):
    return sh.read(f"STDIN.o{submit(sh, f'-sync y {options}', script)}")


def states(sh):
    return {row.split()[0]: row.split()[4] for row in sh("qstat").split("\n")[2:]}


def reach(sh, job, state):
    until(lambda: states(sh).get(job) == state, f"{job} to be {state}")


def edit(sh, command, script):
    return sh(f"EDITOR=\"sed -i '{script}'\" {command}")


def test_a_script_its_defaults_and_its_variables(ge):
    (ge.dir / "work").mkdir()
    ge.write(".sge_request", "# mine", "-v A=home,B=home -l h_rt=60")
    ge.write("work/job.sh", "#$ -N first -v B=script", "#$OLD_COMMAND", "pwd; echo $JOB_NAME $A $B ${C-none} $1",
             "echo $SGE_TASK_ID $NSLOTS $QUEUE $SGE_O_WORKDIR $(umask)", "#$-j y  # late, but it counts", "echo e >&2")
    said = ge("cd work; C=3 qsub -sync y -N second job.sh -l").split("\n")
    job = re.fullmatch(r'Your job (\d+) \("second"\) has been submitted', said[0])[1]
    assert said[1] == f"Job {job} exited with exit code 0."
    assert ge.read(f"second.o{job}").split("\n") == [str(ge.dir), "second home script none -l",
                                                     f"undefined 1 main {ge.dir}/work 0022", "e"]
    assert "category     -l h_rt=60" in ge(f"qacct -j {job}")


def test_interpreters_and_commands(ge):
    assert output_of(ge, "-S /usr/bin/python3", "#!/bin/false\nprint(6 * 7)") == "42"
    ge("qsub -sync y -cwd -o out -b y echo '$JOB_NAME' a '|' tr a b")
    ge("qsub -sync y -cwd -o out -b y -shell n echo '$JOB_NAME'")
    assert ge.read("out") == "echo b\n$JOB_NAME"


def test_each_host_has_its_own_ids(ge):
    blocker = ge.occupy("-w gpu2 --gres=gpu:1 -c3")
    script = "cat $PE_HOSTFILE; for h in gpu1 gpu2; do qrsh -inherit $h 'echo $HOSTNAME \"$SGE_HGR_gpu\"'; done"
    assert output_of(ge, "-pe mpi 10 -l gpu=2,h='gpu[12]'", script).split("\n") == [
        "gpu1 8 main@gpu1 UNDEFINED", "gpu2 2 main@gpu2 UNDEFINED", "gpu1 0 1", "gpu2 2 3"]
    assert "resource map          1:    gpu=gpu2=(0)" in ge(f"qstat -j {blocker}")


def test_arrays_and_holds_on_them(ge):
    said = ge("qsub -terse -h -cwd -N parts -t 1:2 -o 'part.$TASK_ID'", "echo $SGE_TASK_LAST; exit 1\n")
    parts, tasks = said.split(".")
    assert tasks == "1-2:1"
    each = submit(ge, "-t 1-2 -hold_jid_ad parts", "cat part.$SGE_TASK_ID")
    whole = submit(ge, "-hold_jid 'par*',999999", "cat part.*")
    assert ge(f"qrls {parts} -t 2") == f"modified hold of job-array task {parts}.2"
    assert ge.read(f"STDIN.o{each}.2") == "2" and states(ge)[whole] == "hqw"
    ge("qrls parts")
    assert ge.read(f"STDIN.o{whole}") == "2\n2"
    done = ge.run("qsub -sync y -cwd -t 3-5:2", "exit $SGE_TASK_ID\n")
    assert done.returncode == 3
    assert re.findall(r"\.(\d) exited with exit code (\d)", done.stderr) == [("3", "3"), ("5", "5")]


def test_exit_99_runs_it_again_and_100_holds_it(ge):
    assert output_of(ge, "", "echo $RESTARTED; [ $RESTARTED = 1 ] || exit 99") == "0\n1"
    job = submit(ge, "", "[ -e mended ] || exit 100")
    after = submit(ge, f"-hold_jid {job}", "echo after")
    reach(ge, job, "Eqw")
    assert states(ge)[after] == "hqw"
    assert re.search("error reason +1: +its script exited with 100", ge(f"qstat -j {job}"))
    assert f"cleared error state of job {job}" in ge(f"touch mended; qmod -cj {job}")
    assert ge.read(f"STDIN.o{after}") == "after"
    assert re.findall(r"exit_status +(\d+)", ge(f"qacct -j {job}")) == ["100", "0"]


def test_limits_kill_at_once_unless_it_asks_for_notice(ge):
    traps = "trap 'echo USR1' USR1; trap 'echo USR2; exit' USR2; trap 'echo TERM' TERM; echo ready; " + WAIT
    done = ge.run("qsub -sync y -cwd -o out -l s_rt=3,h_rt=5", traps)
    assert (done.returncode, ge.read("out")) == (1, "ready\nUSR1") and "signal SIGKILL" in done.stderr
    job = submit(ge, "-notify -j n", traps)
    ge.read(f"STDIN.o{job}")
    assert ge(f"qdel {job}").endswith(f"has registered the job {job} for deletion")
    until(lambda: ge.read(f"STDIN.o{job}") == "ready\nUSR2", "the notice")


@pytest.mark.parametrize("command, status, words", [
    ("qsub -zork", 2, 'invalid option argument "-zork"'),
    ("qsub.gridengine -j oe", 7, 'invalid option argument "-j oe"'),
    ("qsub nowhere.sh", 14, "Unable to read script file"),
    ("qsub -l flux=1", 1, 'Unable to run job: unknown resource "flux"'),
    ("qsub -l gpu=many", 1, 'attribute "gpu" is not a integer value'),
    ("qsub -q nowhere", 1, 'requests unknown queue "nowhere"'),
    ("qsub -pe nowhere 2", 1, "does not exist; there are smp, mpi"),
    ("qsub -t 0-3", 1, "0 is an invalid task id"),
    ("qsub -N 1abc", 1, "cannot start with a digit"),
    ("qsub -l gpu=5", 1, "no suitable queues: asks for 5 GPUs on one node; the most is 4\nExiting.\n"),
    ("qsub -q short -l h_rt=1::", 1, "allows at most 00:10:00"),
    ("qdel 999999", 1, 'denied: job "999999" does not exist'),
    ("qhold 999999", 3, 'denied: job "999999" does not exist'),
    ("qstat -j 999999", 1, "Following jobs do not exist: \n999999"),
    ("qacct -j 999999", 1, "error: job id 999999 not found"),
])
def test_refusals(ge, command, status, words):
    done = ge.run(command, "true\n")
    assert done.returncode == status and words in done.stdout + done.stderr


def test_listings(ge):
    assert ge("qstat") == ""
    running = submit(ge, "-N 'a<b&c_long_name' -pe smp 2 -l gpu=3,h=gpu1", WAIT)
    waiting = submit(ge, "-t 3-10 -l gpu=2,h=gpu1", "true")
    rows = ge("qstat").split("\n")
    assert rows[1] == "-" * 113 and rows[2][:40] == f"{running:>7} 0.50000 a<b&c_long {ge('id -un'):12} "
    assert rows[2].split()[7:] == ["main@gpu1", "2"] and rows[3].split()[7:] == ["1", "3-10:1"]
    assert len(ge("qstat -g d -s p").split("\n")) == 2 + 8
    assert "main@gpu1                      BIP   0/2/8" in ge("qstat -f") and "\thc:gpu=1\n" in ge("qstat -F gpu")
    assert "the most free is 1" in ge(f"qstat -j {waiting}")
    assert "hc:gpu=1.000000" in ge("qhost -F gpu -h gpu1")
    for command, path in [("qstat", "queue_info/job_list/JB_name"), ("qstat -f", "*/Queue-List/job_list/JB_name"),
                          (f"qstat -j {running}", "*/element/JB_job_name"), ("qhost -j", "host/job_list/JB_name")]:
        assert ElementTree.fromstring(ge(f"{command} -xml")).findtext(path) == "a<b&c_long_name"
    assert ge(f"qdel {waiting}.5-6").endswith(f"has deleted job-array tasks 5,6 of job {waiting}")


def test_qalter_replaces_the_list(ge):
    job = submit(ge, "-h -pe smp 2 -l gpu=1,h=gpu1", "echo $NSLOTS $HOSTNAME $SGE_HGR_gpu; " + WAIT)
    assert ge(f"qalter -l gpu=2,ssd,h_rt=90 {job}") == f"modified hard resource list of job {job}"
    ge(f"qalter -h U {job}")
    assert ge.read(f"STDIN.o{job}") == "2 gpu2 0 1"
    ge(f"qalter -l gpu=2,ssd,h_rt=80 {job}")
    assert "gpu=2,h_rt=80,ssd=TRUE" in ge(f"qstat -j {job}")
    assert "already started" in ge.run(f"qalter -l h_rt=70 {job}").stdout
    assert ge(f"qmod -sj {job}").endswith(f"- suspended job {job}") and states(ge)[job] == "s"


def test_qrsh_and_qlogin(ge):
    done = ge.run("qrsh -l gpu=1 'tr a b; echo $SGE_HGR_gpu $JOB_NAME $PWD; exit 3'", "a\n")
    assert (done.returncode, done.stdout, done.stderr) == (3, f"b\n0 tr {ge.dir}\n", "")
    assert ge("qlogin", "echo $JOB_NAME\n").endswith("QLOGIN")
    ge.occupy("-N3 --exclusive")
    assert "could not be scheduled" in ge.refused("qrsh true")
    assert "could not be scheduled" in ge.refused("qsub -now y -b y true")


def test_naming_cards_with_masks_under_an_alias(site):
    assert 'added "cuda"' in edit(site, "qconf -mc", "\\$ a cuda cu RSMAP <= YES HOST 0 0 alias=gpu")
    site("qconf -mattr exechost complex_values 'cuda=2(left:SCCCCScccc right:SccccSCCCC)' gpu1")
    assert "gpu=2(left:SCCCCScccc right:SccccSCCCC)" in site("qconf -se gpu1")
    for told, cores in ("left left 0", "0-3"), ("right right 1", "4-7"):
        job = submit(site, "-l cu=1,h=gpu1", "echo $SGE_HGR_cuda $SGE_HGR_gpu $CUDA_VISIBLE_DEVICES; " + WAIT)
        assert (site.read(f"STDIN.o{job}"), site.job(job)["CPU_IDs"]) == (told, cores)
    assert "cuda=gpu1=(right)" in site(f"qstat -j {job}")
    for value, words in [("gpu=5(a b c d e)", "names 5 GPUs, but the node has 4"), ("gpu=1(a:SCC)", "SCCCCSCCCC"),
                         ("gpu=3(a b)", "has amount 3 but 2 elements"), ("flux=1", "not a complex attribute")]:
        assert words in site.refused(f"qconf -mattr exechost complex_values '{value}' gpu2")
    shown = site("roster config show")
    assert site("roster config apply /dev/stdin; roster config show", shown) == shown


def test_the_sites_own_complexes(site):
    site.write("table", site("qconf -sc"), "fpga f RSMAP <= YES YES 0 0", "model model STRING == YES NO NONE 0",
               "token token INT <= YES JOB 0 0", "scratch scratch MEMORY <= YES YES 0 0")
    assert site("qconf -Mc table").count("added") == 4 and "not been changed" in site("qconf -Mc table")
    edit(site, "qconf -me gpu3", "s/^complex_values.*/complex_values fpga=5(A A 1-3), \\\\\\\\\\n model=K80/")
    site("qconf -aattr exechost complex_values token=1 global")
    assert "complex_values        fpga=5(A A 1-3),gpu=4(0-3),model=K80\n" in site("qconf -se gpu3")
    assert site("sinfo -h -N -p main -o %f").split() == ["red", "blue,ssd", "model.K80"]
    job = submit(site, "-pe smp 3 -l f=1,model=k80,token=1,scratch=9T", "echo $SGE_HGR_fpga; " + WAIT)
    assert site.read(f"STDIN.o{job}") == "A A 1"
    assert "licence token" in site(f"qstat -j {submit(site, '-l token=1', 'true')}")
    assert "still referenced" in site.refused("qconf -sc | grep -v ^fpga >table; qconf -Mc table")
    assert "your edit is in" in site.refused("TMPDIR=$PWD EDITOR='sed -i s/RSMAP/MAP/' qconf -mc")


def test_queues_and_parallel_environments(site):
    site("qconf -sp smp | sed 's/smp/pairs/; s/.pe_slots/2/' >pe; qconf -Ap pe")
    edit(site, "qconf -aq long.q", "s/^hostlist.*/hostlist gpu2 gpu3/")
    site("qconf -mattr queue h_rt 0:10:00 main")
    assert (site("qconf -spl").split(), site("qconf -sql").split()[0]) == (["mpi", "pairs", "smp"], "long.q")
    assert output_of(site, "-pe 'pa*' 4 -q long.q", "cut -d' ' -f1,2 $PE_HOSTFILE") == "gpu2 2\ngpu3 2"
    assert output_of(site, "", "echo $QUEUE") == "main" and output_of(site, "-l h_rt=1::", "echo $QUEUE") != "main"
    assert site("qmod -d long.q@gpu2").endswith('changed state of "long.q@gpu2" (disabled)')
    assert output_of(site, "-q long.q", "echo $HOSTNAME") == "gpu3"
    site("qmod -e 'long.q@*'; qconf -dq long.q; qconf -dp pairs")
    assert site("sinfo -h -R") == "" and "does not exist" in site.refused("qconf -sq long.q")


def test_a_prolog_sets_variables_and_asks_for_another_try(site):
    site.write("prolog", "#!/bin/sh", "echo prolog $1 $PWD; [ -e tried ] || { touch tried; exit 99; }",
               "echo CUDA_VISIBLE_DEVICES=7 >>$SGE_JOB_SPOOL_DIR/environment")
    site.write("epilog", "#!/bin/sh", "echo epilog; sleep 600 &")
    site(f"qconf -mattr queue prolog '{site.dir}/prolog $queue' main; qconf -mattr queue epilog {site.dir}/epilog main")
    prolog = f"prolog main {site.dir}"
    assert output_of(site, "", "echo $CUDA_VISIBLE_DEVICES").split("\n") == [prolog, "epilog", prolog, "7", "epilog"]
    site.write("prolog", "#!/bin/sh", "echo no >&2; exit 3")
    job = submit(site, "", "true")
    reach(site, job, "Eqw")
    assert "the prolog exited with 3: no" in site(f"qstat -j {job}") and site("sinfo -h -R") == ""


@pytest.mark.root
@pytest.mark.parametrize("setting", ["script_prolog = root@", "prolog = "])
def test_a_root_prolog_gives_a_file_to_the_jobs_own_group(site, setting):
    site.write("prolog", "#!/bin/sh", f"cd {site.dir}; echo ${{SECRET-none}} $(id -u) >card$JOB_ID",
               "chgrp $(sed -n 's/^add_grp_id=//p' $SGE_JOB_SPOOL_DIR/config) card$JOB_ID; chmod 640 card$JOB_ID")
    site.configure(f"[cluster]\n{setting}{site.dir}/prolog\n")
    user = site.as_user(4101)
    first = submit(user, "-v SECRET=1 -l h=gpu1", "cat card$JOB_ID; " + WAIT)
    assert site.read(f"STDIN.o{first}") == "none 0"
    assert "Permission denied" in output_of(user, "-l h=gpu1", f"cat card{first}; true")
    site.write("prolog", "#!/bin/sh", "exit 100")
    reach(user, submit(user, "", "true"), "Eqw")
    site.write("prolog", "#!/bin/sh", "test $HOSTNAME != gpu2")
    submit(user, "-l h=gpu2", "true")
    until(lambda: site("qstat -f -q main@gpu2").endswith(" E"), "the error state")
    site("qmod -d main")
    assert site("qmod -cq main").endswith("(no error)") and site("sinfo -h -R") == ""


@pytest.mark.root
def test_only_a_hard_memory_limit_is_enforced(machine):
    shell = machine()
    shell("roster up")
    if "limited to what a job has booked" not in shell("roster doctor"):
        pytest.skip("on this machine memory is not limited")
    hog = "qsub -sync y -cwd -l {}=64M -b y -shell n /usr/bin/python3 -c 'bytearray(b\"x\") * 2**27'"
    assert [shell.run(hog.format(name)).returncode for name in ("mem_free", "h_vmem")] == [0, 1]
