"""srun and salloc: streams, exit codes, signals and terminals."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from lab import PATIENCE, is_alive, until

WHERE = "sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME' | sort -n | cut -d' ' -f2 | xargs"
STAY = "sh -c 'echo $$ >pid.$SLURM_PROCID; exec sleep 600'"
PIPES = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def last_job(sh):
    return sh("squeue -h -t all -o %i | sort -n | tail -1")


def test_input_output_and_the_exit_code_pass_through(sh):
    done = sh.run("srun sh -c 'tr a-z A-Z; printf oops >&2; exit 7'", "abc")
    assert (done.stdout, done.returncode) == ("ABC", 7)
    assert done.stderr == "oopssrun: error: gpu1: task 0: Exited with exit code 7\n"
    assert sh.reach(last_job(sh), "FAILED")["ExitCode"] == "7:0"


@pytest.mark.parametrize("command, status, words", [
    ("-n3 sh -c 'exit $SLURM_PROCID'", 2, "task 1: Exited with exit code 1"),
    ("sh -c 'kill -SEGV $$'", 139, "task 0: Segmentation fault"),
    ("nosuchprogram", 2, "execve(): nosuchprogram: No such file or directory"),
    ("/etc/passwd", 13, "Permission denied"),
    ("-K -N2 sh -c 'test $SLURM_PROCID = 1 && exit 3; sleep 600'", 3, "task 1 failed"),
    ("-W1 -n2 sh -c 'test $SLURM_PROCID = 1 || sleep 600'", 1, "did not end in time"),
    ("-t 0:01 -N2 sleep 600", 143, "DUE TO TIME LIMIT"),
    ("", 1, "No command given"),
    ("--gres=gpu:5 true", 1, "asks for 5 GPUs on one node; the most is 4"),
    ("--mpi=pmi3 true", 255, "did you mean pmi"),
    ("--cpu-bind=map_cpu:7 true", 1, "bound to CPU 7, but the step has 0 here"),
    ("-G2 --gpu-bind=map_gpu:2 true", 1, "bound to GPU 2, but the step has 2"),
    ("-o /proc/nowhere/%t true", 1, "/proc/nowhere"),
    ("-i 5 true", 1, "names no task"),
    ("--jobid 99999999 true", 1, "there is no job"),
    ("echo hello >/dev/full", 1, "No space left"),
])
def test_failures_are_told_apart(sh, command, status, words):
    done = sh.run(f"srun {command}")
    assert done.returncode == status and words in done.stderr, done.stderr


def test_a_job_of_its_own_ends_as_timed_out(sh):
    sh.refused("srun -t 0:01 sleep 600")
    sh.reach(last_job(sh), "TIMEOUT")


def test_lines_are_labelled_and_whole(sh):
    lines = sh("srun -n11 -l sh -c 'printf a; sleep 0.1; printf \"b\\nc\"'").splitlines()
    assert sorted(lines) == [f"{rank:2}: {text}" for rank in range(11) for text in ("ab", "c")]
    assert set(sh("srun -N2 -n4 sh -c 'yes $SLURM_PROCID-0123456789 | head -50000'").splitlines()) == {
        f"{rank}-0123456789" for rank in range(4)}


@pytest.mark.parametrize("option, readers", [("", "012"), ("-i 1", "1"), ("-i none", ""), ("-i in.%t", "012")])
def test_input_goes_to_the_tasks_named(sh, option, readers):
    sh("tee in.0 in.1 in.2 <<<word")
    output = sh(f"srun -N2 -n3 -l {option} cat | sort", "word\n")
    assert output.splitlines() == [f"{rank}: word" for rank in readers]


def test_tasks_that_do_not_read_hold_up_nobody(sh):
    script = "if [ $SLURM_PROCID = 0 ]; then wc -c; touch read; else until [ -e read ]; do sleep 0.05; done; fi"
    assert sh(f"head -c 5000000 /dev/zero | srun -N2 sh -c '{script}'") == "5000000"


def test_output_files(sh):
    both = "sh -c 'echo out $SLURM_PROCID; echo error >&2'"
    assert sh(f"srun -N2 -n3 -o 'logs/%s_%N_%n_%2t' -e errors {both} 2>&1; srun -n2 -l -o one {both} 2>&1") == ""
    assert sh("grep . logs/*").split("\n") == [
        "logs/0_gpu1_0_00:out 0", "logs/0_gpu1_0_01:out 1", "logs/0_gpu2_1_02:out 2"]
    assert sh.read("errors") == "error\nerror\nerror"
    assert sh("sort one").split("\n") == ["0: error", "0: out 0", "1: error", "1: out 1"]
    assert sh("srun -o one --open-mode=append echo more; wc -l <one; srun -o one echo new; cat one") == "5\nnew"


def peak_memory_mib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def check_slow_reader(shell, options):
    """With nobody reading, the writer must come to a stop far short of its end; then every byte arrives."""
    shell.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    shell("seq 12000000 >data")
    with open(shell.dir / "data") as data:
        step = shell.start(f"exec srun {options} sh -c 'echo $PPID >runner; exec cat'", stdin=data,
                           stdout=subprocess.PIPE)
        offsets = [-1]

        def has_stalled():
            offsets.append(os.lseek(data.fileno(), 0, os.SEEK_CUR))
            return offsets[-1] > 0 and offsets[-20:].count(offsets[-1]) == 20

        until(has_stalled, "the writer to stall")
        assert offsets[-1] < 30 << 20 and is_alive(shell.read("runner")) and peak_memory_mib(step.pid) < 60
        assert step.communicate(timeout=3 * PATIENCE)[0] == (shell.dir / "data").read_bytes()
    assert step.returncode == 0


def test_a_slow_reader_slows_the_writer_and_loses_nothing(sh):
    check_slow_reader(sh, "")


@pytest.mark.root
def test_so_it_does_across_machines(pair):
    check_slow_reader(pair.on("east"), "-w west")


def test_a_reader_that_leaves_ends_the_step(sh):
    assert sh("srun yes 2>&1 | head -1") == "y"


def test_it_runs_with_its_streams_closed(sh):
    assert sh("srun sh -c 'cat; echo fine >out' <&- >&- 2>&-; cat out") == "fine"


@pytest.mark.parametrize("options, nodes", [
    ("-N2 -n4", "gpu1 gpu1 gpu2 gpu2"),
    ("-N2 -n5 -m cyclic", "gpu1 gpu2 gpu1 gpu2 gpu1"),
    ("-N2 -n6 -m plane=2", "gpu1 gpu1 gpu2 gpu2 gpu1 gpu2"),
    ("-m arbitrary -w gpu3,gpu1,gpu3", "gpu3 gpu1 gpu3"),
    ("-N1 -n10 -O", " ".join(["gpu1"] * 10)),
    ("\u2013gres=gpu:slow:1 \u2212\u2212mpi=pmi2 \u2013gres\u2013flags=enforce\u2013binding", "gpu3"),
])
def test_distribution(sh, options, nodes):
    assert sh(f"srun {options} {WHERE}") == nodes


def test_multi_prog(sh):
    (sh.dir / "programs").write_bytes("\ufeff# ranks\r\n1,3 echo odd %t %o\r\n*\techo \u201cthe rest\u201d".encode())
    assert sh("srun -n4 -l --multi-prog programs ! | sort").split("\n") == [
        "0: the rest !", "1: odd 1 0 !", "2: the rest !", "3: odd 3 1 !"]
    sh.write("gappy", "0 true", "2 true")
    assert "gappy has no command for rank 1" in sh.refused("srun --multi-prog gappy")
    sh.write("wrong", "0 true", "echo hello")
    assert "wrong:2: a line starts with ranks" in sh.refused("srun --multi-prog wrong")


def test_a_tasks_variables(sh):
    names = "PROCID LOCALID NODEID GTIDS STEP_ID STEP_NODELIST STEP_TASKS_PER_NODE NTASKS CPUS_PER_TASK STEP_GPUS"
    values = " ".join(f"$SLURM_{name}" for name in names.split())
    output = sh(f"srun -N2 -n4 -c2 --gres=gpu:2 sh -c 'echo {values} $(($SLURM_TASK_PID - $$))' | sort | tail -1")
    assert output == "3 1 1 2,3 0 gpu[1-2] 2(x2) 4 2 0,1 0"


def test_ctrl_c_asks_twice(sh):
    step = sh.start(f"exec srun -n2 {STAY}", **PIPES, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    pids = [sh.read(f"pid.{rank}") for rank in range(2)]
    step.send_signal(signal.SIGINT)
    assert "one more within 1 sec" in step.stderr.readline() and all(map(is_alive, pids))
    until(lambda: step.send_signal(signal.SIGINT) or not is_alive(pids[0]), "the second to end the step")
    assert "sending Ctrl-C" in step.communicate(timeout=PATIENCE)[1] and not any(map(is_alive, pids))


def test_signals_reach_the_tasks(sh):
    sh.write("task", "#!/bin/sh", "trap 'echo got' USR1", "trap 'echo bye; exit 5' TERM", "echo ready",
             "while :; do sleep 600 & wait; done")
    step = sh.start("exec srun ./task", **PIPES)
    for number, answer in [(0, "ready\n"), (signal.SIGUSR1, "got\n"), (signal.SIGTERM, "bye\n")]:
        step.send_signal(number)
        assert step.stdout.readline() == answer
    assert step.wait(PATIENCE) == 5


def test_cancelling_tells_the_user(sh):
    step = sh.start(f"exec srun -N2 {STAY}", **PIPES)
    sh.read("pid.0"), sh.read("pid.1")
    sh(f"scancel {last_job(sh)}")
    errors = step.communicate(timeout=PATIENCE)[1]
    assert step.returncode == 143 and "Job step aborted" in errors and "ON gpu1 CANCELLED AT" in errors
    sh.reach(last_job(sh), "CANCELLED")


def test_no_process_outlives_its_step(sh):
    assert sh("salloc sh -c \"srun sh -c 'setsid sleep 600 & echo \\$! >pid'; test -e /proc/\\$(cat pid) || echo gone\""
              ) == "gone"


@pytest.mark.parametrize("command", [f"srun -N2 -G2 {STAY}", "salloc -G1 sh -c 'echo $$ >pid.0; read line'"])
def test_a_vanished_command_frees_what_it_held(sh, command):
    client = sh.start(f"exec {command}", stdin=subprocess.PIPE)
    pid = sh.read("pid.0")
    client.kill()
    assert "went away" in sh(f"scontrol show job {sh.reach(last_job(sh), 'CANCELLED')['JobId']}")
    client.communicate()
    until(lambda: not is_alive(pid), "the task to end")


def test_waiting_is_announced_and_can_be_given_up(sh):
    blocker = sh.occupy("-w gpu1 -G4")
    assert "Immediate execution impossible" in sh.refused("srun -I -w gpu1 -G1 true")
    assert "the most free is 0" in sh.refused("salloc -I1 -w gpu1 -G1 true")
    quitter, stayer = (sh.start("exec srun -w gpu1 -G1 echo ran", **PIPES) for _ in range(2))
    for client in (quitter, stayer):
        assert "queued and waiting for resources" in client.stderr.readline()
    quitter.kill()
    until(lambda: len(sh("squeue -h -t PD").splitlines()) == 1, "the abandoned job to go")
    sh(f"scancel {blocker}")
    output, errors = stayer.communicate(timeout=PATIENCE)
    assert output == "ran\n" and stayer.returncode == 0


def test_salloc(sh):
    done = sh.run("salloc -N2 -n3 sh -c 'echo $SLURM_TASKS_PER_NODE; srun true; exit 5'")
    job_id = last_job(sh)
    assert (done.returncode, done.stdout) == (5, "2,1\n")
    assert done.stderr == f"salloc: Granted job allocation {job_id}\nsalloc: Relinquishing job allocation {job_id}\n"
    assert sh("SHELL=bash salloc -Q", "echo ${BASH##*/} $SLURM_JOB_NAME") == "bash interactive"
    assert "Unable to run command" in sh.refused("salloc nosuch")
    assert "exceeded its time limit" in sh(
        "salloc -t 0:01 sh -c 'until grep -q revoked said; do sleep 0.05; done' 2>said; cat said")


def test_an_allocation_without_a_shell_takes_steps_from_outside(sh):
    job_id = sh("salloc --no-shell -G2 2>&1").split()[-1]
    assert sh(f"srun --jobid {job_id} printenv CUDA_VISIBLE_DEVICES SLURM_JOB_ID").split() == ["0,1", job_id]


def test_a_terminal_has_its_size_and_its_ctrl_c(sh):
    master, slave = pty.openpty()
    seen = bytearray()

    def resize(rows, columns):
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(typed, answer):
        os.write(master, typed)
        until(lambda: select.select([master], [], [], 0)[0] and seen.extend(os.read(master, 4096)) or answer in seen,
              answer)

    resize(31, 97)
    modes = termios.tcgetattr(slave)
    step = sh.start("PS1='ready> ' exec srun --pty sh", stdin=slave, stdout=slave, stderr=slave,
                    start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    expect(b"", b"ready> ")
    expect(b"stty size\r", b"31 97")
    resize(40, 120)
    expect(b"until [ \"$(stty size)\" != '31 97' ]; do sleep 0.05; done; stty size\r", b"40 120")
    expect(b"sh -c 'echo $((6 * 7)); exec sleep 600'\r", b"42\r\n")
    expect(b"\x03", b"^C")
    os.write(master, b"exit 6\r")
    assert step.wait(PATIENCE) == 6 and termios.tcgetattr(slave) == modes


def test_pty_without_a_terminal_runs_anyway_and_unbuffered_output_is_one(sh):
    assert "disregarded" in sh("srun --pty true 2>&1")
    assert sh("srun -u sh -c 'test -t 1 && echo terminal'") == "terminal"
