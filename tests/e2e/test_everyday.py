"""roster run, submit, jobs, gpus, logs, wait and cancel."""

import json
import subprocess

import pytest

from lab import PATIENCE, Shell, until
from standin import StandIn
from terminal import terminal_fixture  # noqa: F401

ESCAPE = "\x1b"


def jobs(sh, arguments=""):
    return json.loads(sh(f"roster jobs --json {arguments}"))


def output_of(sh, arguments):
    return sh(f"roster logs -f $(roster submit {arguments})")


def test_run_gives_gpus_and_passes_streams_and_status(sh):
    assert sh("roster run -g 2 sh -c 'echo $CUDA_VISIBLE_DEVICES; cat'", "typed\n") == "0,1\ntyped"
    assert sh("roster run -g 0.25 printenv ROSTER_GPU_FRACTION") == "0.25"
    assert sh("roster run -g slow:1 'echo $SLURMD_NODENAME | tr a-z A-Z'") == "GPU3"
    assert sorted(sh("roster run -N 2 -g 4 printenv SLURM_PROCID").split()) == ["0", "1"]
    assert output_of(sh, "roster run -Q -g 3 printenv SLURM_GPUS_ON_NODE") == "3"
    assert sh.run("roster run --name seven sh -c 'exit 7'").returncode == 7
    assert until(lambda: [job["exit_code"] for job in jobs(sh, "-a --name seven")] == [7], "the job's end")


def test_run_shows_why_it_waits_and_then_has_the_terminal(sh, terminal):
    sh.occupy("-N3 --gres=gpu:4")
    window = terminal(sh, "roster run -g 1 --name talk sh -c 'tty; read word; echo heard $word; exit 3'")
    assert "GPU" in window.shows("(talk) is waiting")
    sh.release()
    assert "is waiting" not in window.shows("/dev/pts/")
    window.press("hello", "Enter")
    assert "heard hello" in window.shows("exited with 3")


def test_a_run_that_is_interrupted_leaves_no_job(sh):
    sh.occupy("-N3 --gres=gpu:4")
    run = sh.start("exec roster run -g 1 --name impatient true")
    until(lambda: jobs(sh, "--name impatient"), "the job")
    run.terminate()
    run.wait(PATIENCE)
    until(lambda: not jobs(sh, "--name impatient"), "the job to go")


def test_submit_keeps_a_commands_words_and_runs_a_program_in_place(sh):
    assert output_of(sh, r"""printf '[%s]' 'a  b' '$HOME' "it's" ''""") == "[a  b][$HOME][it's][]"
    sh.write("helper.py", "WORD = 'beside'")
    sh.write("main.py", "#!/usr/bin/python3", "import helper", "print(helper.WORD)")
    assert output_of(sh, "main.py") == "beside"
    assert jobs(sh, sh("roster submit python3 -u main.py"))[0]["name"] == "main.py"
    assert sorted(output_of(sh, "-N 2 printenv SLURM_PROCID").split()) == ["0", "1"]


@pytest.mark.parametrize("directive, variable", [
    ("#SBATCH --gres=gpu:2", "SLURM_JOB_ID"), ("#PBS -l select=1:ngpus=2", "PBS_JOBID"), ("#$ -l gpu=2", "JOB_ID")])
def test_submit_runs_a_script_in_its_own_dialect_however_it_was_saved(sh, directive, variable):
    sh.write("job", "\ufeff#!/bin/sh\r", f"{directive}\r", f'echo "${variable} $1"\r')
    job = sh("roster submit --name renamed -t 5m job 'one word'")
    said = sh(f"roster logs -f {job}")
    assert said.startswith(job) and said.endswith(" one word")
    assert [(each["name"], each["gpus"], each["time_limit_s"]) for each in jobs(sh, job)] == [("renamed", 2, 300)]


@pytest.mark.parametrize("command, advice", [
    ("run -g 9 true", "`roster gpus`"), ("submit -g 9 true", "`roster gpus`"), ("run -g x true", "--help"),
    ("run -q nowhere true", "`roster config show`"), ("run -q short -t 1h true", "-t"), ("run", "as in"),
    ("submit trian.sh", "check its name"), ("submit notes.py", "`python notes.py`"),
    ("submit empty.sh", "is empty"), ("submit wide.sh", "save it as UTF-8"),
    ("submit -g 1 job.pbs", "directives"), ("logs 999999", "`roster jobs --all`"), ("logs", "as in"),
    ("wait 999999", "`roster jobs --all`"), ("jobs 999999", "`roster jobs --all`"), ("cancel", "--mine"),
    ("cancel 999999", "`roster jobs`"), ("cancel 1_x", "such as"), ("gpus gpu9", "gpu[1-3]"), ("top", "`roster jobs`")])
def test_an_error_says_what_to_do_next(sh, command, advice):
    sh.write("notes.py", "print()").chmod(0o644)
    (sh.dir / "empty.sh").touch()
    (sh.dir / "wide.sh").write_text("#!/bin/sh\n", encoding="utf-16")
    sh.write("job.pbs", "#PBS -N x", "true")
    assert advice in sh.refused(f"roster {command}")
    assert not jobs(sh)


def test_gpus_names_each_holder_and_what_is_out_of_service(own):
    whole, part = own.occupy("-w gpu1 -G2 -J train"), own.occupy("-w gpu2 --gres=gpu:0.25")
    own("scontrol update nodename=gpu3 state=drain reason=fans")
    cards = json.loads(own("roster gpus --json"))
    held = [(card["node"], card["state"], holder["job"], holder["part"])
            for card in cards for holder in card["holders"]]
    assert held == [("gpu1", "held", whole, 1)] * 2 + [("gpu2", "shared", part, 0.25)]
    assert [card["trouble"] for card in cards[8:]] == ["the node is drained: fans"] * 4
    assert len(json.loads(own("roster gpus --json --free"))) == 6
    lines = own("roster gpus gpu1").split("\n")
    assert lines[0].split() == "NODE GPU MODEL HOLDER USE MEMORY HEALTH".split() and len(lines) == 5
    assert lines[1].split() == ["gpu1", "0", "fast", own("id -un"), whole, "train", "-", "-", "ok"]


def test_listings_fit_a_terminal_and_have_colour_only_there(sh, terminal):
    name = "\u8a13\u7df4" * 30
    sh.occupy(f"-G1 -J $'\\e[2J{name}'")
    sh.submit("-H --wrap true")
    piped = sh("roster jobs")
    assert f"?[2J{name}" in piped and ESCAPE not in piped and "until its owner releases it" in piped
    for setting, has_colour in [("", True), ("NO_COLOR=1", False)]:
        window = terminal(sh, f"{setting} roster jobs", width=60)
        lines = window.shows("exited with 0").split("\n")
        assert "GPUS" in lines[0] and "\u2026" in lines[1]
        assert max(len(line) + line.count("\u8a13") + line.count("\u7df4") for line in lines) <= 60
        assert (ESCAPE in window.screen(with_colour=True)) == has_colour


def test_a_listing_without_end_is_printed_as_it_comes(place):
    shell = Shell(place, place.make_directory())
    page = 'jobs { job { id: 7 owner { user: "u" } request { name: "n" } } }' * 500 + "cursor: 1"
    with StandIn(shell.cluster, other=page):
        titles, *rows = shell("roster jobs | head -n 2100").split("\n")
        assert shell("roster jobs --json | head -n 600").count('"id": "7"') == 599
    assert len(rows) == 2099 and {row.index("waiting") for row in rows} == {titles.index("STATE")}


def test_logs_follows_a_job_from_before_it_starts(sh):
    sh.write("output", "of an earlier job")
    sh.write("job", "#!/bin/sh", "seq 3; echo oops >&2", "until [ -e release ]; do sleep 0.05; done", "echo 4")
    job = sh.submit("-H -o output -e errors job")
    assert f"roster logs -f {job}" in sh.refused(f"roster logs {job}")
    follower = sh.start(f"roster logs -f {job}", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    sh(f"scontrol release {job}")
    assert follower.stdout.readline() == "1\n"
    sh.release()
    assert follower.stdout.read() == "2\n3\n4\n" and follower.stderr.read().endswith("oops\n")
    assert follower.wait(PATIENCE) == 0
    assert sh(f"roster logs -n 2 {job}") == "3\n4"


@pytest.mark.root
def test_another_users_job_cannot_drive_the_terminal_show_the_readers_files_or_be_cancelled(sh, terminal):
    job = sh.as_user(4001)(r"roster submit -o mine printf 'a\033[2Jb\n'")
    terminal(sh, f"roster logs -f {job}").shows("a?[2Jb")
    sh(f"roster wait {job}; echo secret > private; ln -sf private mine")
    assert "does not belong to the job's owner" in sh.refused(f"roster logs {job}")
    theirs = sh.as_user(4001)("roster submit sleep 600")
    assert "ask its owner" in sh.as_user(4002).refused(f"roster cancel {theirs}")
    sh("roster cancel --name sleep")
    assert [each["state"] for each in jobs(sh)] == ["running"]


def test_wait_exits_as_the_worst_job_did(sh):
    array = sh("roster submit -a 0-2 'echo task $SLURM_ARRAY_TASK_ID; exit $((2 * SLURM_ARRAY_TASK_ID))'")
    done = sh.run(f"roster wait {array}")
    assert done.returncode == 4 and f"roster logs {array}_1" in done.stderr
    assert sh.run(f"roster wait {array}_0").returncode == 0
    assert [sh(f"roster logs {array}_{task}") for task in (0, 2)] == ["task 0", "task 2"]
    assert "name one task" in sh.refused(f"roster logs {array}")
    first = sh("roster submit touch first")
    sh(f"roster submit --after {first} cp first second && roster submit roster wait && roster wait && test -e second")


def test_a_long_wait_says_why_and_can_give_up(sh):
    job = sh.submit("-H --wrap true")
    waiter = sh.start(f"roster wait {job}", stderr=subprocess.PIPE, text=True)
    assert "until its owner releases it" in waiter.stderr.readline()
    assert sh.run(f"roster wait --timeout 1s {job}").returncode == 124
    sh(f"roster cancel {job}")
    assert "was cancelled" in waiter.stderr.read() and waiter.wait(PATIENCE) == 1


def test_cancel_takes_just_the_tasks_that_are_named(sh):
    running, array = sh.occupy(), sh.submit("-H -a 1-9 --wrap true")
    sh(f"roster cancel {array}_1 {array}_2 '{array}_[5-9]'")
    assert [(job["id"], job["count"]) for job in jobs(sh)] == [(running, 1), (f"{array}_[3-4]", 2)]
    sh("roster cancel --waiting")
    assert [job["id"] for job in jobs(sh)] == [running]
    sh("roster cancel --mine")
    until(lambda: jobs(sh, running)[0]["state"] == "cancelled", "the job to end")
