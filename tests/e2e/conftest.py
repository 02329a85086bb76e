import os
import shutil
import tempfile
from pathlib import Path

import pytest

from lab import DATA, Shell
from network import Pair

BUILD = Path(os.environ.get("ROSTER_BUILD", Path(__file__).resolve().parents[2] / "build-test"))


class Place:
    """A directory that every user can reach, with its own copy of the commands."""

    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="roster-test-"))
        self.root.chmod(0o755)
        shutil.copytree(BUILD / "bin", self.root / "bin", symlinks=True)
        self.home = None
        self.reports = self.make_directory()
        self.environment = {
            "PATH": f"{self.root}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "LANG": "C.UTF-8",
            "HWLOC_COMPONENTS": "-pci",  # that plug-in's library leaks
            "ASAN_OPTIONS": f"log_path={self.reports}/asan",
            "UBSAN_OPTIONS": f"log_path={self.reports}/ubsan:print_stacktrace=1",
        }

    def make_directory(self):
        path = Path(tempfile.mkdtemp(dir=self.root))
        path.chmod(0o1777)
        return path

    def take_reports(self):
        text = "".join(path.read_text() for path in self.reports.iterdir())
        for path in self.reports.iterdir():
            path.unlink()
        return text


def pytest_configure(config):
    config.addinivalue_line("markers", "root: needs root, for other users, namespaces or cgroups")


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session")
def _place():
    place = Place()
    yield place
    reports = place.take_reports()
    shutil.rmtree(place.root)
    assert not reports, reports


@pytest.fixture
def place(_place):
    """Each test has an empty home, and fails if a sanitizer has anything to say."""
    _place.home = _place.make_directory()
    yield _place
    reports = _place.take_reports()
    assert not reports, reports


@pytest.fixture(scope="session")
def _lab(_place):
    _place.home = _place.make_directory()
    shell = Shell(_place, _place.root / "lab")
    shell(f"roster up --emulate {DATA}/lab.conf")
    yield shell.cluster
    shell("roster down --cancel")


@pytest.fixture
def sh(place, _lab):
    """A shell on the shared cluster of data/lab.conf, which the test leaves idle."""
    shell = Shell(place, _lab)
    yield shell
    shell.empty_queue()


@pytest.fixture
def machine(place):
    """Makes shells whose cluster directories do not exist yet, and stops whatever they start."""
    shells = []

    def make(**options):
        shells.append(Shell(place, place.make_directory() / "cluster", **options))
        return shells[-1]

    yield make
    for shell in reversed(shells):
        shell.run("roster down --cancel")


@pytest.fixture
def own(machine):
    """A shell on a cluster of data/lab.conf that the test may harm."""
    shell = machine()
    shell(f"roster up --emulate {DATA}/lab.conf")
    return shell


@pytest.fixture(scope="session")
def _pair(_place):
    pair = Pair(_place)
    try:
        pair.start()
        yield pair
    finally:
        pair.close()


@pytest.fixture
def pair(place, _pair):
    """Two machines with a network between them, which the test leaves up and idle."""
    yield _pair
    _pair.on("east").empty_queue()
