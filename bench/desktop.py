#!/usr/bin/env python3
"""Measures the desktop app beside an empty Tauri window, and prints the tables of docs/performance.md.

Needs Linux and the packages that .ci/desktop installs. Nothing outside a scratch folder is read. It takes a release
build, a few minutes of timing, and ten idle ones.
"""
import argparse
import json
import mmap
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
UI = ROOT / "crates/desktop/ui"
# The small corpus is recent, so that the first chart has bars in the sampled half of the window.
SIZES = {"small": ["--calls", "2000", "--days", "14"], "million": ["--calls", "1000000", "--lean"]}
STEPS = ["import", "start", "pages", "idle"]
PAGES = ["Explore", "Sources", "Settings", "Overview"]
# In the screen's byte order: the first series of a chart, and the empty window's page.
CHART, TEAL = b"\xe8\x66\x63", b"\x80\x80\x00"


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0, **options)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def family(pid):
    """The /proc folders of a process and all its descendants."""
    folders = [Path(f"/proc/{pid}")]
    with suppress(OSError):
        for children in folders[0].glob("task/*/children"):
            for child in children.read_text().split():
                folders += family(child)
    return folders


def read_each(process, name):
    for folder in family(process.pid):
        with suppress(OSError):
            yield (folder / name).read_text()


def private_mebibytes(process):
    lines = (line.split() for text in read_each(process, "smaps_rollup") for line in text.splitlines())
    return sum(int(line[1]) for line in lines if line[0] in ("Private_Clean:", "Private_Dirty:")) / 1024


def cpu_seconds(process):
    ticks = (int(field) for text in read_each(process, "stat") for field in text.rpartition(")")[2].split()[11:15])
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


class Screen:
    """Xvfb's pixels in the right half of the window, where no caret, scroll bar or status changes by itself."""

    def __init__(self, path):
        with open(path, "rb") as file:
            self.pixels = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header = struct.unpack_from(">25I", self.pixels)
        first, row_bytes = header[0] + header[19] * 12, header[12]
        self.rows = [first + y * row_bytes + 700 * 4 for y in range(0, 860, 6)]

    def sample(self):
        return b"".join(self.pixels[row:row + 540 * 4] for row in self.rows)

    def milliseconds_to_draw(self, since, colour=b""):
        """Until the last change before a still second, with `colour` on screen."""
        shown, changed_at = self.sample(), None
        while not (changed_at and time.time() - changed_at > 1 and colour in shown):
            if time.time() - since > 60:
                sys.exit("nothing was drawn")
            time.sleep(0.003)
            if (sample := self.sample()) != shown:
                shown, changed_at = sample, time.time()
        return (changed_at - since) * 1000


class Page:
    """The app's page, through WebDriver."""

    def __init__(self, port, app, screen):
        self.url, self.screen = f"http://127.0.0.1:{port}/session", screen
        session = self.post("", capabilities={"alwaysMatch": {"webkitgtk:browserOptions": {"binary": str(app)}}})
        self.url += "/" + session["sessionId"]

    def post(self, path, **body):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(opener.open(self.url + path, json.dumps(body).encode()))["value"]

    def run(self, script):
        return self.post("/execute/sync", script=f"const $ = (css) => document.querySelector(css); {script}", args=[])

    def time(self, script):
        at = time.time() + 0.1
        self.run(f"setTimeout(() => {{ {script} }}, {at * 1000} - Date.now())")
        return self.screen.milliseconds_to_draw(at)

    def open(self, name):
        return self.time(f"$('nav [aria-label={name}]').click()")


class Bench:
    def __init__(self, args, screen, env):
        self.args, self.screen, self.env = args, screen, env
        self.windows = {
            "empty window": (args.empty, TEAL, env),
            "empty window, not composited": (args.empty, TEAL, env | {"WEBKIT_DISABLE_DMABUF_RENDERER": "1"}),
            "app": (args.app, CHART, env),
        }

    def measure_import(self):
        with running(self.args.app, env=self.env) as app:
            started = busy_at = time.time()
            peak = used = 0
            while time.time() - busy_at < 3:
                time.sleep(0.1)
                peak, before, used = max(peak, private_mebibytes(app)), used, cpu_seconds(app)
                busy_at = time.time() if used - before > 0.05 else busy_at
            row("first import", f"{busy_at - started:.1f} s, peak {peak:.0f} MiB, then {private_mebibytes(app):.0f} MiB")

    def measure_start(self):
        times = {name: [] for name in self.windows}
        for _ in range(self.args.rounds):
            for name, (program, colour, env) in self.windows.items():
                started = time.time()
                with running(program, env=env):
                    times[name].append(self.screen.milliseconds_to_draw(started, colour))
                time.sleep(0.3)
        for name, results in times.items():
            row(f"start, {name}", f"{spread(results)}; the app takes {median(times['app']) / median(results):.2f}x")

    def measure_pages(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with running("WebKitWebDriver", f"--port={port}", env=self.env | {"TAURI_WEBVIEW_AUTOMATION": "true"}):
            time.sleep(1)
            page, rounds = Page(port, self.args.app, self.screen), range(self.args.rounds)
            time.sleep(3)
            for name, results in zip(PAGES, zip(*([page.open(name) for name in PAGES] for _ in rounds))):
                row(f"open {name}", spread(results))
            page.open("Explore")
            page.run("$('.menu button').click()")
            for name, value in ("30 days", 30), ("all time", "all"):
                select = "const range = $('select[aria-label=Range]')"
                page.run(f"{select}; range.value = '{value}'; range.dispatchEvent(new Event('change'))")
                time.sleep(1)
                row(f"filter, {name}", spread([page.time("$('.option input').click()") for _ in 2 * [*rounds]]))
            shown = int(page.run("return $('tfoot data').value"))
            calls = json.loads(Path(self.env["HOME"], "truth.json").read_text())["totals"]["calls"]
            if shown != calls:
                sys.exit(f"the table shows {shown} calls instead of {calls}")

    def measure_idle(self):
        for name, (program, _, env) in self.windows.items():
            seconds = self.args.idle_seconds if name == "app" else min(self.args.idle_seconds, 60)
            with running(program, env=env) as process:
                time.sleep(10)
                used, sizes, until = cpu_seconds(process), [], time.time() + seconds
                while time.time() < until:
                    sizes.append(private_mebibytes(process))
                    time.sleep(min(5, seconds))
                load = (cpu_seconds(process) - used) / seconds
                row(f"idle, {name}", f"{sum(sizes) / len(sizes):.0f} MiB, at most {max(sizes):.0f}; {load:.3%} of a core")


def spread(milliseconds):
    return f"{median(milliseconds):.0f} ms ({min(milliseconds):.0f} to {max(milliseconds):.0f})"


def row(name, figures):
    print(f"| {name} | {figures} |", flush=True)


def build():
    for command in ["ci"], ["run", "bundle", "--", "--bundles", "deb"]:
        subprocess.run(["npm", "--prefix", UI, *command], check=True)
    subprocess.run(["cargo", "build", "--release", "-p", "tokledger-desktop", "--example", "empty_window"], cwd=ROOT, check=True)
    release = ROOT / "target/release"
    for package in release.glob("bundle/deb/*.deb"):
        print(f"{package.name}: {package.stat().st_size / 2**20:.1f} MiB")
    return release / "tokledger-desktop", release / "examples/empty_window"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--home", type=Path, help="a home that corpus.py wrote, with recent calls, instead of fresh ones")
    parser.add_argument("--steps", nargs="+", choices=STEPS[1:], default=STEPS[1:], help="what to measure after the import")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--idle-seconds", type=int, default=600)
    parser.add_argument("--built", nargs=2, type=Path, metavar=("APP", "EMPTY"), help="otherwise both are built")
    args = parser.parse_args()
    args.app, args.empty = (path.resolve() for path in args.built or build())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def serve(*command):
            return stack.enter_context(running(*command, stdout=subprocess.PIPE, text=True)).stdout.readline().strip()

        display = serve("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-fbdir", scratch, "-nolisten", "tcp", "-noreset")
        bus = serve("dbus-daemon", "--print-address", "--config-file", UI / "tests/native/session-bus.conf")
        screen = Screen(scratch / "Xvfb_screen0")
        for size in [args.home.name] if args.home else args.sizes:
            home = args.home.resolve() if args.home else scratch / size / "home"
            if not args.home:
                subprocess.run([sys.executable, ROOT / "bench/corpus.py", home, "--end", str(date.today()), *SIZES[size]], check=True)
            env = {name: str(scratch / size / name) for name in ("TOKLEDGER_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
            env |= {"HOME": str(home), "PATH": os.environ["PATH"], "TZ": "UTC", "LANG": "en_US.UTF-8", "DISPLAY": f":{display}"}
            env |= {"NO_AT_BRIDGE": "1", "DBUS_SESSION_BUS_ADDRESS": bus, "DBUS_SYSTEM_BUS_ADDRESS": bus}
            print(f"\n| {size} corpus | |\n|---|---|")
            bench = Bench(args, screen, env)
            for step in "import", *args.steps:
                if step != "idle" or size != "small":
                    getattr(bench, f"measure_{step}")()


if __name__ == "__main__":
    main()
