#!/usr/bin/env python3
"""other_agents.py TOKLEDGER CCUSAGE: time both on a made-up OpenCode database and Gemini CLI folder.

Each is timed on a first run and after ten new calls, and tokledger's totals are checked against the
generator's own sums. CCUSAGE is the native binary, not its Node launcher. Exits 1 on a wrong total.
"""
import argparse
import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path
from statistics import median

START_MS = 1_790_000_000_000
SESSION_CALLS = 100
NEW_CALLS = 10
TEXT = "The quick brown fox jumps over the lazy dog. " * 100

OPENCODE_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (id text PRIMARY KEY, project_id text, parent_id text, directory text, title text,
                      version text, time_created integer, time_updated integer);
CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, time_created integer,
                   time_updated integer, data text);
CREATE TABLE event (id text PRIMARY KEY, aggregate_id text, seq integer, type text, data text);
CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX part_message_id_id_idx ON part (message_id, id);
CREATE INDEX event_aggregate_type_seq_idx ON event (aggregate_id, type, seq);
"""


def compact(value):
    return json.dumps(value, separators=(",", ":"))


class Corpus:
    """Sessions of SESSION_CALLS calls, half a minute apart. `add` goes on in the newest session."""

    def __init__(self, home):
        self.home, self.random, self.totals = home, random.Random(1), Counter()

    def calls(self, count):
        for _ in range(count):
            number = self.totals["calls"]
            uncached, cached, output, reasoning = (self.random.randrange(1, most) for most in (3000, 90000, 900, 200))
            self.totals.update(calls=1, uncached_input=uncached, cache_read=cached, output=output + reasoning)
            session, place = divmod(number, SESSION_CALLS)
            yield number, session, place, START_MS + number * 30_000, (uncached, cached, output, reasoning)

    def text(self, most):
        return TEXT[: self.random.randrange(most)]


class OpenCode(Corpus):
    def add(self, count):
        path = self.home / ".local/share/opencode/opencode.db"
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path)
        if not self.totals:
            database.executescript(OPENCODE_SCHEMA)

        def insert(table, *row):
            database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)

        for number, index, place, at, (uncached, cached, output, reasoning) in self.calls(count):
            session, message, folder = f"ses_{index:026}", f"msg_{number:025}b", f"/home/dev/app{index % 20}"
            if place == 0:
                insert("session", session, "global", None, folder, "title", "1.19.5", at, at)
            if place % 4 == 0:
                prompt = {"role": "user", "time": {"created": at}, "agent": "build"}
                insert("message", f"msg_{number:025}a", session, at, at, compact(prompt))
            tokens = {"total": uncached + cached + output + reasoning, "input": uncached, "output": output,
                      "reasoning": reasoning, "cache": {"write": 0, "read": cached}}
            data = {"parentID": f"msg_{number - place % 4:025}a", "role": "assistant", "mode": "build", "agent": "build",
                    "path": {"cwd": folder, "root": "/"}, "cost": output / 1e5, "tokens": tokens, "modelID": "gpt-5",
                    "providerID": "openai", "time": {"created": at + 1, "completed": at + 900}, "finish": "stop"}
            insert("message", message, session, at + 1, at + 900, compact(data))
            parts = ({"type": "text", "text": self.text(600)}, {"type": "step-finish", "tokens": tokens})
            for order, part in enumerate(parts):
                insert("part", f"prt_{number:025}{order}", message, session, at, at, compact(part))
            update = {"sessionID": session, "info": {"id": message, **data}}
            insert("event", f"evt_{number:026}", session, place, "message.updated.1", compact(update))
        database.commit()
        database.close()


class Gemini(Corpus):
    def add(self, count):
        for _, index, place, at, (uncached, cached, output, reasoning) in self.calls(count):
            stamp = datetime.fromtimestamp(at / 1000, timezone.utc).isoformat(timespec="milliseconds")[:-6] + "Z"
            chats = self.home / f".gemini/tmp/app{index % 20}/chats"
            lines = []
            if place == 0:
                chats.mkdir(parents=True, exist_ok=True)
                chats.with_name(".project_root").write_text(f"/home/dev/app{index % 20}")
                lines.append({"sessionId": self.id(), "projectHash": "0" * 64, "startTime": stamp, "kind": "main"})
            tokens = {"input": uncached + cached, "output": output, "cached": cached, "thoughts": reasoning,
                      "tool": 0, "total": uncached + cached + output + reasoning}
            reply = {"id": self.id(), "timestamp": stamp, "type": "gemini", "content": self.text(600), "thoughts": [],
                     "tokens": tokens, "model": "gemini-2.5-pro"}
            touch = {"$set": {"lastUpdated": stamp}}
            lines += [{"id": self.id(), "timestamp": stamp, "type": "user", "content": [{"text": self.text(2000)}]},
                      touch, reply, touch]
            if place % 4:
                tool = {"id": self.id(), "name": "read_file", "args": {"path": "src/main.rs"}}
                lines += [{**reply, "toolCalls": [{**tool, "status": "scheduled"}]},
                          {**reply, "toolCalls": [{**tool, "status": "success", "result": self.text(2000)}]}]
            with (chats / f"session-{index:08}.jsonl").open("a") as chat:
                chat.writelines(compact(line) + "\n" for line in lines)

    def id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128)))


def timed(command, home):
    """The wall and processor seconds of a command, and its output."""
    def processor_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    env = {"HOME": str(home), "TOKLEDGER_HOME": str(home / "ledger"), "TZ": "UTC"}
    wall, processor = time.perf_counter(), processor_seconds()
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True)
    return (time.perf_counter() - wall, processor_seconds() - processor), json.loads(done.stdout)


def race(corpus, args):
    """Prints the medians, and returns whether every total was right."""
    corpus.add(args.calls)
    subprocess.run(["sync", "-f", corpus.home], check=True)
    is_exact = True
    for step, prepare in (("first run", lambda: shutil.rmtree(corpus.home / "ledger", ignore_errors=True)),
                          (f"{NEW_CALLS} new calls", lambda: corpus.add(NEW_CALLS))):
        ours, theirs = [], []
        for _ in range(args.rounds):
            prepare()
            seconds, report = timed([args.tokledger, "daily", "--json", "-z", "UTC"], corpus.home)
            ours.append(seconds)
            is_exact &= all(report["totals"][name] == total for name, total in corpus.totals.items())
            theirs.append(timed([args.ccusage, "daily", "--json", "--offline", "-z", "UTC"], corpus.home)[0])
        (wall, processor), (peer_wall, peer_processor) = (map(median, zip(*runs)) for runs in (ours, theirs))
        print(f"{type(corpus).__name__:9} {step:13} tokledger {wall:.3f} s ({processor:.3f} s CPU)  "
              f"ccusage {peer_wall:.3f} s ({peer_processor:.3f} s CPU)  {peer_wall / wall:.1f}x", flush=True)
    return is_exact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokledger", type=lambda path: str(Path(path).absolute()))
    parser.add_argument("ccusage", type=lambda path: str(Path(path).absolute()))
    parser.add_argument("--calls", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    for kind in (OpenCode, Gemini):
        with tempfile.TemporaryDirectory() as home:
            if not race(kind(Path(home)), args):
                sys.exit(f"{kind.__name__}: the totals are wrong")


if __name__ == "__main__":
    main()
