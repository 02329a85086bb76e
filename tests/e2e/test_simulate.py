"""roster simulate, on traces small enough to work out by hand."""

import random

import pytest

# Id, submit, run, cores, limit and user, on four cores.
# Job 2 has to wait for job 1; job 3 would delay it, and job 4 not.
JOBS = [(1, 0, 100, 3, 100, 1), (2, 10, 50, 4, 60, 2), (3, 20, 30, 1, 200, 3), (4, 30, 40, 1, 60, 3)]


def swf(jobs):
    return "; A comment\n" + "".join(f"{job} {submit} -1 {run} {cores} -1 -1 {cores} {limit} -1 1 {user}{' -1' * 6}\n"
                                     for job, submit, run, cores, limit, user in jobs)


def schedule(sh, arguments):
    sh(f"roster simulate {arguments} --schedule out.csv")
    return sh.read("out.csv").splitlines()


@pytest.mark.parametrize("policy, starts", [("fifo", [0, 100, 150, 150]), ("easy", [0, 100, 150, 30]),
                                            ("default", [0, 100, 150, 30])])
def test_each_policy_gives_its_schedule(sh, policy, starts):
    (sh.dir / "t.swf").write_text(swf(JOBS))
    assert schedule(sh, f"--swf t.swf --cores 4 --policy {policy}") == ["job,submit,start,end,cores"] + [
        f"{job},{submit},{start},{start + run},{cores}" for (job, submit, run, cores, *_), start in zip(JOBS, starts)]


def easy_starts(jobs, total):
    """The textbook algorithm on one pool of cores."""
    starts, running, waiting, coming = {}, [], [], list(jobs)
    while coming or running:
        now = min([job[1] for job in coming[:1]] + [starts[job] + job[2] for job in running])
        running = [job for job in running if starts[job] + job[2] > now]
        while coming and coming[0][1] <= now:
            waiting.append(coming.pop(0))
        shadow = None
        for job in list(waiting):
            free = total - sum(other[3] for other in running)
            if shadow is None and job[3] > free:
                for shadow in sorted(starts[other] + other[4] for other in running):
                    extra = total - job[3] - sum(other[3] for other in running if starts[other] + other[4] > shadow)
                    if extra >= 0:
                        break
            elif job[3] <= free and (shadow is None or now + job[4] <= shadow or job[3] <= extra):
                if shadow is not None and now + job[4] > shadow:
                    extra -= job[3]
                starts[job] = now
                running.append(job)
                waiting.remove(job)
    return [starts[job] for job in jobs]


@pytest.mark.parametrize("cores", [64, 2500])
def test_easy_is_the_textbook_algorithm_on_one_node_or_several(sh, cores):
    draw = random.Random(cores)
    jobs = []
    for number in range(1, 201):
        run = draw.randint(1, 900)
        jobs.append((number, 97 * number + draw.randint(0, 90), run, max(1, int(cores * draw.random() ** 3)),
                     run + draw.randint(0, 2000), draw.randint(1, 5)))
    (sh.dir / "t.swf").write_text(swf(jobs))
    rows = schedule(sh, f"--swf t.swf --cores {cores} --policy easy")[1:]
    assert [float(row.split(",")[2]) for row in rows] == easy_starts(jobs, cores)


def test_it_shows_progress_and_says_what_it_leaves_out(sh):
    (sh.dir / "t.swf").write_bytes(b"\xef\xbb\xbf" + swf(
        JOBS + [(5, 40, -1, 1, 9, 1), (6, 50, 5, 9, 9, 1)]).replace("\n", "\r\n").encode())
    done = sh.run("roster simulate --swf t.swf --cores 4 --policy easy")
    assert done.stdout.splitlines()[1].split()[:3] == ["easy", "4", "2.53"]
    assert "100%" in done.stderr and "1 job that did not run" in done.stderr and "such as job 6" in done.stderr


@pytest.mark.parametrize("option, text, words", [
    ("--swf", swf(JOBS) + "5 60 1\n", "t:6: it has 3 fields"),
    ("--swf", swf(JOBS).replace(" 30 1 ", " 3O 1 "), 't:4: its run time, "3O", is not a number'),
    ("--swf", "; nothing\n", "no rows"),
    ("--philly", "timestamp,duration\n", "t:1: the first row has no column called num_gpus"),
    ("--philly", "timestamp,duration,num_gpus\n\n10/9/2017 7:01,5,1\n", "t:3: its timestamp"),
    ("--philly", "timestamp;duration;num_gpus\n0;5,5;1\n", "decimal point"),
])
def test_a_malformed_row_is_named_by_its_line(sh, option, text, words):
    (sh.dir / "t").write_text(text)
    assert words in sh.refused(f"roster simulate {option} t --gpus 4")


def test_unsorted_gpu_jobs_from_a_spreadsheet(sh):
    sh.write("t.csv", '"num_gpus";"Timestamp";"duration"', "4;2017-10-09 00:00:30;10", "3;2017-10-09 00:00:00;100.0",
             ";;")
    rows = [row.split(",") for row in schedule(sh, "--philly t.csv --gpus 4")[1:]]
    assert [(row[0], int(row[2]) - int(row[1]), row[4]) for row in rows] == [("1", 70, "4"), ("2", 0, "3")]


def test_pods_are_packed_in_parts_of_gpus_and_cpus(sh):
    sh.write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model", "a,2000,1000,2,T4", "b,1000,1000,2,T4")
    sh.write("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec", "p,500,10,1,500,")
    said = sh("roster simulate --pods pods.csv --nodes nodes.csv --seeds 2")
    assert said.splitlines()[-1].split() == ["mean", "75.00%", "75.00%"]  # the second node runs out of CPU


def test_a_cluster_replays_its_own_history_under_other_settings(own):
    for _ in range(2):
        own.submit("--wait -G4 --wrap true")
    assert [row.split(",")[::4] for row in schedule(own, "--history")[1:]] == [["1", "4"], ["2", "4"]]
    own("(roster config show; echo '[queue main]\nmax_job_gpus = 2') > trial.conf")
    assert "allows at most 2" in own.refused("roster simulate --history --config trial.conf")
