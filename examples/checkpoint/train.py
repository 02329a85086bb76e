"""Stands in for a training run that saves its place at SIGUSR1 or SIGTERM, and takes it up again."""

import signal
import sys
import time
from pathlib import Path

UNFINISHED = 99
STOPS = {signal.SIGUSR1, signal.SIGTERM}
steps, checkpoint = int(sys.argv[1]), Path("checkpoint")

signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)  # so that they are heeded only between steps
first = int(checkpoint.read_text()) if checkpoint.exists() else 0
print(f"starting at step {first}", flush=True)
for step in range(first + 1, steps + 1):
    time.sleep(0.1)  # the work
    if signal.sigpending() & STOPS:
        # A rename replaces the file whole, so being killed here spoils nothing.
        Path("checkpoint.new").write_text(str(step))
        Path("checkpoint.new").replace(checkpoint)
        print(f"saved step {step}")
        sys.exit(UNFINISHED)
checkpoint.unlink(missing_ok=True)
print(f"finished {steps} steps")
