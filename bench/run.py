#!/usr/bin/env python3
"""Times tokledger beside ccusage on fresh corpora, checks its totals, and prints the tables of docs/performance.md.

Needs Linux, GNU time, and npm unless --ccusage names the native binary. Nothing outside a scratch folder is read.
"""
import argparse
import contextlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
PEER = "@ccusage/ccusage-linux-x64"
SIZES = {"small": ["--calls", "2000"], "default": [], "million": ["--calls", "1000000", "--lean"],
         "ten-million": ["--calls", "10000000", "--lean"]}
DAILY = ["daily", "--json", "--timezone", "UTC"]
COMMANDS = [
    "daily --by project --json", "session --json", "hourly --json", "daily --percentiles --json", "blocks --json",
    "statusline", "explain 2026-06-01 --json", "prices --json", "sources --json", "check",
]
RUN_ONCE = ["verify", "backup {scratch}/backup.db", "export --package detail {scratch}/detail", "collect --rescan",
            "retention --details 30 --yes"]


class Bench:
    def __init__(self, scratch):
        self.scratch, self.home, self.data = scratch, scratch / "home", scratch / "data"

    def generate(self, *arguments):
        seed = str(random.getrandbits(48))
        subprocess.run([sys.executable, ROOT / "bench/corpus.py", self.home, "--seed", seed, *arguments], check=True)
        subprocess.run(["sync", "-f", self.home], check=True)

    def run(self, *command, stdin="", data=None):
        """Seconds, peak MiB and output."""
        peak, env = self.scratch / "peak", {"HOME": str(self.home), "TOKLEDGER_HOME": str(data or self.data), "TZ": "UTC"}
        started = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f%M", "-o", peak, *command], env=env, input=stdin.encode(), capture_output=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(f"{command}: {done.stderr.decode()}")
        return seconds, int(peak.read_text()) / 1024, done.stdout

    def daily(self, binary):
        result = self.run(binary, *DAILY)
        got, want = json.loads(result[2])["totals"], json.loads((self.home / "truth.json").read_text())["totals"]
        if any(got[key] != want[key] for key in ("calls", "cache_read", "cache_write", "output")):
            sys.exit(f"wrong totals: {got} instead of {want}")
        return result

    def race(self, binary, peer, rounds):
        runs = {"ccusage": [], "first run": [], "nothing new": [], "1,000 new calls": []}
        for _ in range(rounds):
            shutil.rmtree(self.data, ignore_errors=True)
            runs["ccusage"].append(self.run(peer, *DAILY, "--offline"))
            runs["first run"].append(self.daily(binary))
            runs["nothing new"] += [self.daily(binary) for _ in range(3)]
            self.generate("--calls", "1000", "--days", "1")
            runs["1,000 new calls"].append(self.daily(binary))
        for name, results in runs.items():
            row(name, results, median(result[0] for result in runs["ccusage"]))
        calls = json.loads((self.home / "truth.json").read_text())["totals"]["calls"]
        print(f"| ledger | {sum(path.stat().st_size for path in self.data.iterdir()) / calls:.0f} bytes a call | | |")

    def largest_log(self, binary):
        """The write-ahead log is gone when a run ends, so it is watched during one."""
        shutil.rmtree(self.data)
        largest = 0
        with ThreadPoolExecutor() as threads:
            run = threads.submit(self.daily, binary)
            while not run.done():
                with contextlib.suppress(FileNotFoundError):
                    largest = max(largest, (self.data / "ledger.db-wal").stat().st_size)
                time.sleep(0.002)
            run.result()
        print(f"| write-ahead log, at most | {largest / 2**20:.0f} MiB | | |")

    def long_lines(self, binary):
        """One log of 2 GB, in which every line has 12 MB."""
        text, calls = "a line of text\n" * 750_000, 86
        log = self.home / ".claude/projects/app/long.jsonl"
        log.parent.mkdir(parents=True)
        with log.open("w") as lines:
            for number in range(calls):
                reply = {"id": f"msg_{number:024}", "content": text, "usage": {"input_tokens": 1, "output_tokens": 1}}
                for kind, message in (("user", {"content": text}), ("assistant", reply)):
                    print(json.dumps({"message": message, "type": kind, "timestamp": "2026-03-01T10:00:00Z"}), file=lines)
        result = self.run(binary, *DAILY)
        if json.loads(result[2])["totals"]["output"] != calls:
            sys.exit("wrong totals for the log with long lines")
        row("one log of 2 GB", [result])

    def commands(self, binary, peer):
        transcript = max(self.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime)
        status = json.dumps({"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": "/",
                             "model": {"id": "claude-opus-4-6", "display_name": "Opus"}, "workspace": {"current_dir": "/", "project_dir": "/"}})
        for command in COMMANDS + RUN_ONCE:
            repeats = 1 if command in RUN_ONCE else 3
            arguments = command.format(scratch=self.scratch).split()
            row(f"`{command.split(' {')[0]}`", [self.run(binary, *arguments, stdin=status) for _ in range(repeats)])
        row("`import`", [self.run(binary, "import", self.scratch / "detail", data=self.scratch / "other")])
        if peer:
            row("`ccusage statusline`", [self.run(peer, "statusline", "--offline", "--no-cache", stdin=status)])


def row(name, results, peer_seconds=None):
    seconds, mebibytes = (median(result[index] for result in results) for index in (0, 1))
    ratio = f"{peer_seconds / seconds:.1f}x" if peer_seconds else ""
    print(f"| {name} | {seconds:.3f} s | {mebibytes:.0f} MiB | {ratio} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["small", "default", "million"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tokledger", type=Path, help="a built binary; otherwise it is built, and the library is timed too")
    parser.add_argument("--ccusage", type=Path)
    args = parser.parse_args()
    binary, peer = args.tokledger, args.ccusage
    if not binary:
        subprocess.run(["cargo", "build", "--release", "--locked", "-p", "tokledger-cli"], cwd=ROOT, check=True)
        binary = ROOT / "target/release/tokledger"
    if not peer:
        subprocess.run(["npm", "install", "--prefix", ROOT / "target/peer", f"{PEER}@20.0.24"], check=True)
        peer = ROOT / "target/peer/node_modules" / PEER / "bin/ccusage"
        peer.chmod(0o755)
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"\n| {size} corpus | Time | Peak memory | Faster than ccusage |\n|---|---|---|---|")
            bench = Bench(Path(scratch))
            bench.generate(*SIZES[size])
            bench.race(binary.resolve(), peer.resolve(), args.rounds)
            bench.largest_log(binary.resolve())
            # ccusage's status line takes 1.6 GiB for each million calls.
            bench.commands(binary.resolve(), None if size == "ten-million" else peer.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        Bench(Path(scratch)).long_lines(binary.resolve())
    for calls in () if args.tokledger else ("1000000", "10000000"):
        print(f"\n| library, {calls} calls | |\n|---|---|", flush=True)
        subprocess.run(["cargo", "run", "--quiet", "--release", "-p", "tokledger", "--example", "bench", calls], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
