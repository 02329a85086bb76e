"""A real terminal, in a tmux server of the test's own."""

import shlex

import pytest

from lab import until


class Terminal:
    def __init__(self, shell, command, width, height):
        self.shell = shell
        self.tmux = f"tmux -u -f /dev/null -S {shell.place.make_directory()}/tmux"
        script = f"{command}; echo exited with $?; exec sleep 600"
        shell(f"{self.tmux} new-session -d -x {width} -y {height} bash -c {shlex.quote(script)}")

    def screen(self, with_colour=False):
        return self.shell(f"{self.tmux} capture-pane -p -J {'-e' if with_colour else ''}")

    def shows(self, text):
        """Waits for the text, and returns the screen that has it."""
        return until(lambda: text in (screen := self.screen()) and screen, f"the terminal to show {text}")

    def press(self, *keys):
        self.shell(f"{self.tmux} send-keys {shlex.join(keys)}")

    def resize(self, width, height):
        self.shell(f"{self.tmux} resize-window -x {width} -y {height}")

    def close(self):
        self.shell.run(f"{self.tmux} kill-server")


@pytest.fixture(name="terminal")
def terminal_fixture():
    opened = []

    def start(shell, command, width=100, height=40):
        opened.append(Terminal(shell, command, width, height))
        return opened[-1]

    yield start
    for each in opened:
        each.close()
