"""roster web: its data, its metrics, and its page in Chromium."""

import http.client
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from conftest import BUILD
from lab import PATIENCE, Shell, until
from standin import StandIn

MARKUP = "<img src=x onerror=alert(1)>\"'</script>"


class Server:
    def __init__(self, shell, arguments):
        self.process = shell.start(f"exec roster web --listen 0 -i 0.1 {arguments}", stdout=subprocess.PIPE, text=True)
        self.address = re.search(r"http://(127\.0\.0\.1:\d+)/", self.process.stdout.readline())[1]

    def ask(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def state_with(self, **totals):
        def look():
            state = json.loads(self.ask("/api/state").text)
            return totals.items() <= state.get("totals", {}).items() and state
        return until(look, totals)


@pytest.fixture
def serve():
    servers = []

    def start(shell, arguments=""):
        servers.append(Server(shell, arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.process.terminate()
    assert all(server.process.wait(PATIENCE) == 0 for server in servers)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync "
                 "disable-component-update disable-dev-shm-usage window-size=1280,900").split():
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return browser.execute_script(script, selector)


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_the_data_and_metrics_tell_the_truth_and_are_documented(sh, serve):
    running = sh.occupy("-N3 --gres=gpu:3 -t 10")
    sh.occupy("--gres=gpu:0.5")
    array = sh("roster submit -g 2 -a 1-3 true")
    server = serve(sh)
    state = server.state_with(gpus=12, held_gpus=9.5, free_gpus=2, running_jobs=2, waiting_jobs=3, waiting_gpus=6)
    assert state["nodes"][0]["gpus"][0]["holders"] == [{"job": running, "user": sh("id -un"), "part": 1}]
    [waiting] = state["waiting"]
    assert waiting["id"] == f"{array}_[1-3]" and "GPU" in waiting["reason"]
    assert abs(waiting["expected_start"] - state["running"][0]["end_time"]) < 60
    until(lambda: server.state_with()["use"]["hour"]["held"][-1], "the use to be recorded")

    metrics = server.ask("/metrics").text
    sh(f"{BUILD}/promtool check metrics", metrics)
    assert {"roster_up 1", "roster_held_gpus 9.5", 'roster_gpus{state="shared"} 1', "roster_waiting_jobs 3",
            f'roster_user_held_gpus{{user="{sh("id -un")}"}} 9.5',
            'roster_gpu_held_ratio{node="gpu2",gpu="0"} 1'} <= set(metrics.split("\n"))
    manual = (Path(__file__).parents[2] / "docs/web.md").read_text()
    names = keys_of(state) | set(re.findall(r"# TYPE (\w+)", metrics))
    assert not {name for name in names if f"`{name}`" not in manual}


def test_it_only_reads_and_answers_only_to_its_own_names(sh, serve):
    server = serve(sh, "--allow-host gpus.example")
    for host, status in [("localhost:1", 200), ("[::1]:80", 200), ("GPUS.example", 200), ("other.example", 403),
                         ("localhost.other.example", 403), ("127.0.0.1.other.example", 403), ("", 403)]:
        assert server.ask("/api/state", Host=host).status == status, host
    assert server.ask("/api/state", "POST").status in (405, 501)
    assert server.ask("/../setup").status == 404
    policy = server.ask("/", "HEAD").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert "--listen" in sh.refused(f"roster web --listen {server.address}")


def test_the_page_shows_the_cluster_and_users_text_stays_text(own, serve, browser):
    own.env["NAME"] = MARKUP
    own.occupy('-N2 -w gpu[1-2] --gres=gpu:3 -t 10 -J "$NAME"')
    own('scontrol update nodename=gpu3 state=drain reason="$NAME"; roster submit -g 4 -t 5 --name "$NAME" true')
    server = serve(own)
    browser.get(f"http://{server.address}/")
    until(lambda: texts(browser, "#queue td"), "the queue")
    assert [len(texts(browser, f"#map .card.{state}")) for state in ("held", "free", "unavailable")] == [6, 2, 4]
    assert texts(browser, "#queue bdi") == [MARKUP] and "GPU" in texts(browser, "#queue td")[-1]
    assert texts(browser, "#timeline bdi") == [MARKUP] * 2 and len(texts(browser, "#timeline .planned")) == 1
    assert texts(browser, "#chart .held .edge")
    for card in (".held", ".unavailable"):
        webdriver.ActionChains(browser, duration=0).move_to_element(
            browser.find_element("css selector", f"#map .card{card}")).perform()
        assert MARKUP in texts(browser, "#tip")[0]
    browser.find_element("id", "search").send_keys("gpu2")
    assert len(texts(browser, "#map .card:not(.dim)")) == 4
    assert len(texts(browser, "img")) == 1 and browser.get_log("browser") == []

    own("roster down --cancel")
    until(lambda: "`roster up`" in texts(browser, "#problem")[0], "the page to say so")
    assert server.ask("/metrics").text.endswith("\nroster_up 0\n")
    own("roster up")
    until(lambda: not texts(browser, "#problem")[0] and not texts(browser, "#map .held"), "the page to recover")


def test_measured_cards_and_an_endless_queue_cost_the_cluster_nothing_for_each_viewer(place, serve):
    shell = Shell(place, place.make_directory())
    card = 'items { map: "gpu" id: "%d" uuid: "GPU-%d" model: "A100" memory_mib: 40960 off: %s }'
    nodes = """nodes { name: "n" up: true machine { inventory { %s %s } } troubles { uuid: "GPU-1" reason: "Xid 79" }
        card_uses { uuid: "GPU-0" tells_use: true busy_per_cent: 87 memory_mib: 1536 power_mw: 250500 } }"""
    page = "".join(f"jobs {{ job {{ id: {job} owner {{}} request {{}} }} priority {{ order: {-job} }} }}"
                   for job in range(1, 501))
    nodes %= (card % (0, 0, "false"), card % (1, 1, "true"))
    with StandIn(shell.cluster, nodes=nodes, waiting=page + "cursor: 1") as cluster:
        assert [line.split() for line in shell("roster gpus").split("\n")[1:]] == [
            "n 0 A100 free 87% 1.5G/40G ok".split(), "n 1 A100 - - -/40G Xid 79".split()]
        assert "waiting" not in cluster.calls
        server = serve(shell, "-i 3600")
        until(lambda: cluster.calls.count("waiting") == 20, "the looks before and after the history is read")
        asked = len(cluster.calls)
        state = server.state_with(waiting_jobs=5000, more_waiting=True, busy_gpus=0.87, faulty_gpus=1)
        assert len(state["waiting"]) == 500 and state["waiting"][0]["id"] == "500"
        metrics = server.ask("/metrics").text
        shell(f"{BUILD}/promtool check metrics", metrics)
        assert {'roster_gpu_busy_ratio{node="n",gpu="0"} 0.87', 'roster_gpu_power_watts{node="n",gpu="0"} 250.5',
                'roster_gpu_faulty{node="n",gpu="1"} 1', "roster_waiting_truncated 1"} <= set(metrics.split("\n"))
        assert len(cluster.calls) == asked


def test_a_thousand_nodes_are_all_drawn_and_can_be_searched(own, serve, browser):
    own.configure("[node big[0001-1000]]\nsockets = 1\ncores_per_socket = 8\nmemory = 8G\ngpu = 0-7 type=h100\n")
    browser.get(f"http://{serve(own).address}/")
    until(lambda: len(texts(browser, "#map .card")) == 8012, "every GPU")
    assert browser.execute_script("return document.getElementById('map').offsetHeight < innerHeight")
    browser.find_element("id", "search").send_keys("big0777")
    assert texts(browser, "#map .name b") == ["big0777"]
