"""What users feel, on four nodes of four GPUs. Every job is a real process, and is checked to have run."""

import time

from probes import BUILD, Figures, Site, cpu_seconds, memory_mib, wait_for

WAITING = 20000


def write_job(site: Site, body: str) -> None:
    (site.home / "ran").write_text("")
    (site.home / "job").write_text(f"#!/bin/sh\n{body}\n")
    (site.home / "job").chmod(0o755)


def await_lines(site: Site, count: int) -> list[str]:
    wait_for(lambda: (site.home / "ran").read_text().count("\n") >= count, 0.01)
    return (site.home / "ran").read_text().split()


def await_empty_queue(site: Site) -> None:
    wait_for(lambda: not site.run("squeue -h -o %i"), 0.1)


def per_second(site: Site, count: int, command: str) -> float:
    write_job(site, "echo >>ran")
    began = time.perf_counter()
    site.run(command)
    await_lines(site, count)
    rate = count / (time.perf_counter() - began)
    await_empty_queue(site)
    return rate


def array_rate(site: Site, count: int) -> float:
    return per_second(site, count, f"sbatch -o /dev/null --gres=gpu:1 -a 1-{count} job")


def handover_ms(site: Site) -> float:
    write_job(site, "date +%s%N >>ran")
    whole_node = "sbatch --parsable -o /dev/null -w n1 --gres=gpu:4"
    first = site.run(f"{whole_node} --wrap 'echo 0 >>ran; exec sleep 999'")
    await_lines(site, 1)
    site.run(f"for i in {{0..40}}; do {whole_node} job; done; scancel {first}")
    starts = await_lines(site, 42)[1:]
    await_empty_queue(site)
    return (int(starts[-1]) - int(starts[0])) / 40 / 1e6


def with_long_queue(site: Site, controller: int) -> Figures:
    write_job(site, "echo >>ran; exec sleep 9999")
    blocked = "sbatch -o /dev/null -t 90 -w n1 --gres=gpu:4 job"
    site.run(blocked)
    await_lines(site, 1)
    rate = WAITING / site.seconds(f"seq {WAITING} | xargs -n1 -P4 {blocked}")
    if int(site.run("squeue -h -t PD -o %i | wc -l")) != WAITING:
        raise RuntimeError("jobs are missing from the queue")
    figures = {
        "20,000 waiting: submissions a second": rate,
        "20,000 waiting: squeue, ms": 1e3 * site.seconds("squeue >/dev/null", 9),
        "20,000 waiting: srun on a free node, ms": 1e3 * site.seconds("srun -w n4 -t 1 true", 3),
        "20,000 waiting: controller, MiB": memory_mib(controller),
        "20,000 waiting: cancel them all, ms": 1e3 * site.seconds("scancel -u root -t PENDING; scancel -u root"),
    }
    await_empty_queue(site)
    return figures


def measure(site: Site, controller: int, count: int) -> Figures:
    return {
        "floor: the script alone, a second": per_second(site, 2000, "seq 2000 | xargs -n1 -P4 ./job"),
        "jobs a second": per_second(site, count, f"seq {count} | xargs -n1 -P4 sbatch -o /dev/null --gres=gpu:1 job"),
        "array tasks a second": array_rate(site, count),
        "srun true, ms": 1e3 * site.seconds("srun --gres=gpu:1 true", 41),
        "handover, ms": handover_ms(site),
        **with_long_queue(site, controller),
    }


def at_rest(site: Site) -> Figures:
    daemons = {"controller": site.pid("controller"), "agent": site.pid("n1")}
    before = {name: cpu_seconds(pid) for name, pid in daemons.items()}
    time.sleep(10)
    figures = {f"idle {name}: CPU in 10 s, ms": 1e3 * (cpu_seconds(pid) - before[name])
               for name, pid in daemons.items()}
    return {**figures, "agent, MiB": memory_mib(daemons["agent"])}


def with_slow_disk(site: Site) -> Figures:
    usual = array_rate(site, 2000)
    site.run(f"roster down; LD_PRELOAD={BUILD}/dev/disk-double.so DISK_DOUBLE_SYNC_MS=10 rosterd controller "
             ">/dev/null 2>&1 & until test -s $ROSTER_DIR/run/controller.pid; do sleep 0.01; done; roster up")
    return {"array tasks a second": usual, "the same with 10 ms a sync": array_rate(site, 2000)}


def wide_step(site: Site) -> Figures:
    (site.home / "wide.conf").write_text("[node n[1-64]]\nsockets = 1\ncores_per_socket = 4\nmemory = 4G\n")
    site.run("roster up --emulate wide.conf")
    step = "test $(srun -N64 -n256 hostname | sort -u | wc -l) = 64"
    return {"256 tasks on 64 nodes, start to end, ms": 1e3 * site.seconds(step, 3)}
