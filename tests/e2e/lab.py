"""Real clusters for end-to-end tests, driven only through the commands."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "data"
PROGRAMS = DATA.with_name("programs")
PATIENCE = 30


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Shell:
    """One user, in one directory, with one cluster."""

    def __init__(self, place, cluster, uid=None, prefix=()):
        self.place, self.cluster, self.prefix = place, Path(cluster), list(prefix)
        self.dir = place.home
        self.env = dict(place.environment, ROSTER_DIR=str(cluster), HOME=str(self.dir))
        if uid is not None:
            self.prefix += ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]

    def as_user(self, uid):
        return Shell(self.place, self.cluster, uid, self.prefix)

    def start(self, command, **options):
        return subprocess.Popen([*self.prefix, "bash", "-c", command], cwd=self.dir, env=self.env, **options)

    def run(self, command, stdin=""):
        return subprocess.run([*self.prefix, "bash", "-c", command], cwd=self.dir, env=self.env, input=stdin,
                              capture_output=True, errors="replace", timeout=3 * PATIENCE)

    def __call__(self, command, stdin=""):
        done = self.run(command, stdin)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout.rstrip("\n")

    def refused(self, command):
        done = self.run(command)
        assert done.returncode not in (0, 126, 127), f"{command}\n{done.stdout}{done.stderr}"
        return done.stderr

    def write(self, name, *lines):
        path = self.dir / name
        path.write_text("\n".join(lines) + "\n")
        path.chmod(0o755)
        return path

    def read(self, name):
        """The file's text, once it ends in a newline."""
        path = self.dir / name
        until(lambda: path.exists() and path.read_text().endswith("\n"), name)
        return path.read_text().rstrip("\n")

    def submit(self, arguments):
        return self(f"sbatch --parsable {arguments}")

    def output_of(self, arguments):
        return self.read(f"slurm-{self.submit(f'--wait {arguments}')}.out")

    def job(self, job_id):
        return dict(re.findall(r"(\S+?)=(\S*)", self(f"scontrol -d show job {job_id}")))

    def reach(self, job_id, state):
        until(lambda: self.job(job_id)["JobState"] == state, f"job {job_id} to be {state}")
        return self.job(job_id)

    def occupy(self, arguments=""):
        """Starts a job that runs until it is cancelled or `release` is called; returns once it runs."""
        job_id = self.submit(f"{arguments} --wrap 'echo $$; until [ -e release ]; do sleep 0.05; done'")
        self.read(f"slurm-{job_id}.out")
        return job_id

    def pid_of(self, job_id):
        return int(self.read(f"slurm-{job_id}.out").split()[0])

    def release(self):
        (self.dir / "release").touch()

    def empty_queue(self):
        self("squeue -h -o %i | xargs -r scancel -Q -s KILL || true")
        until(lambda: not self("squeue -h"), "an empty queue")

    def kill_daemon(self, name):
        pid = int((self.cluster / "run" / f"{name}.pid").read_text())
        os.kill(pid, signal.SIGKILL)
        until(lambda: not is_alive(pid), f"{name} to die")

    def configure(self, text):
        """Adds to the configuration."""
        self("{ roster config show; cat; } | roster config apply /dev/stdin", text)
