"""roster top, in tmux."""

import re

from lab import until
from terminal import terminal_fixture  # noqa: F401

COLOUR = re.compile(r"\x1b\[3[1-3]m")


def test_it_follows_the_cluster_and_says_why_at_one_key(sh, terminal):
    running = sh.occupy("-N3 --gres=gpu:3 -t 10 -J $'tr\\e[2Jain'")
    window = terminal(sh, "roster top -i 0.1")
    screen = window.shows("q quit")
    assert "9 of 12 GPUs held, 3 free; 1 running, 0 waiting" in screen
    assert re.search(r"gpu2 +up +\u2588{3}\u00b7 +3/4", screen) and screen.count(f"{running} tr?[2Jain") == 9
    assert COLOUR.search(window.screen(with_colour=True))
    waiting = sh("roster submit -g 4 --name wide true")
    window.shows("1 waiting")
    window.press("w")
    window.shows(f"Job {running} (tr?[2Jain) has been running")  # the cursor has stayed on its job
    window.press("x", "Up", "w")
    assert "It should start" in window.shows(f"Job {waiting} (wide) has waited")
    window.press("x", "Tab", "Tab", "End", "Enter")
    window.shows("GPU 3 of gpu3 is free.")
    window.press("x", "z")
    until(lambda: "WHERE OR WHY" not in window.screen(), "one pane alone")
    sh.release()
    window.shows("0 of 12 GPUs held")
    window.press("q")
    window.shows("exited with 0")


def test_it_outlasts_a_tiny_window_and_a_cluster_that_goes_away(own, terminal):
    window = terminal(own, "NO_COLOR=1 roster top -i 0.1", width=8, height=2)
    window.shows("testlab")
    window.resize(120, 30)
    window.shows("USERS OR TROUBLE")
    assert not COLOUR.search(window.screen(with_colour=True))
    own("roster down")
    window.shows("`roster up`")
    own("roster up")
    window.shows("q quit")
