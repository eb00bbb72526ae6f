#!/usr/bin/env python3
"""Loads a receiver on loopback with Claude Code events at a steady rate, and checks that none is lost.

The receiver and its ledger live in a scratch folder. Linux only: CPU time and memory come from /proc.
"""
import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

START_NANOS = 1_772_359_200 * 10**9


def attributes(pairs):
    kind = lambda value: "intValue" if isinstance(value, int) else "stringValue"
    return [{"key": key, "value": {kind(value): value}} for key, value in pairs.items()]


# As many attributes as a real event has.
EVENT = json.dumps({"timeUnixNano": "%(nanos)d", "attributes": attributes({
    "event.name": "api_request", "session.id": "session-%(session)d", "request_id": "req_%(number)024d",
    "model": "claude-sonnet-4-5", "input_tokens": 10, "output_tokens": "%(output)d", "cache_read_tokens": 1000,
    "cache_creation_tokens": 100, **{f"other.attribute_{index}": "some value" for index in range(20)}})})


def output_of(number):
    return 1 + number % 997


def send(address, token, batches, options, began):
    """Sends each batch at its time, and returns how long each took to be acknowledged."""
    connection, waits = http.client.HTTPConnection(address), []
    for batch in batches:
        numbers = range(batch * options.batch, (batch + 1) * options.batch)
        events = ",".join(EVENT % {"nanos": START_NANOS + number * 10**6, "session": batch % options.sessions,
                                   "number": number, "output": output_of(number)} for number in numbers)
        body = '{"resourceLogs":[{"scopeLogs":[{"logRecords":[%s]}]}]}' % events
        time.sleep(max(0, began + numbers[0] / options.rate - time.monotonic()))
        sent = time.monotonic()
        connection.request("POST", "/v1/logs", body, {"Authorization": f"Bearer {token}", "Content-Type": "application/json"})
        response = connection.getresponse()
        if (answer := (response.status, response.read())) != (200, b"{}"):
            sys.exit(f"batch {batch} was answered with {answer}")
        waits.append(time.monotonic() - sent)
    return waits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    for name, default, meaning in [("rate", 5000, "events a second"), ("seconds", 60, "how long to send"),
                                   ("batch", 100, "events a request"), ("senders", 8, "connections"),
                                   ("sessions", 50, "distinct sessions")]:
        parser.add_argument(f"--{name}", type=int, default=default, help=meaning)
    options = parser.parse_args()
    batches = options.rate * options.seconds // options.batch
    events = batches * options.batch

    with tempfile.TemporaryDirectory() as home:
        binary, scratch = options.binary.resolve(), {"env": {"HOME": home, "TOKLEDGER_HOME": home}, "text": True}
        token = subprocess.check_output([binary, "receiver", "token", "claude"], **scratch).strip()
        with subprocess.Popen([binary, "receiver", "run", "--port", "0"], stderr=subprocess.PIPE, **scratch) as receiver:
            try:
                address, began = receiver.stderr.readline().split("//")[1].strip(), time.monotonic()
                share = lambda sender: send(address, token, range(sender, batches, options.senders), options, began)
                with ThreadPoolExecutor(options.senders) as pool:
                    waits = sorted(sum(pool.map(share, range(options.senders)), []))
                seconds, process = time.monotonic() - began, Path(f"/proc/{receiver.pid}")
                ticks = sum(map(int, (process / "stat").read_text().split()[13:15]))
                peak_kib = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
            finally:
                receiver.kill()
        totals = json.loads(subprocess.check_output([binary, "total", "--json"], **scratch))["totals"]

    print(f"{events} events in {seconds:.1f} s ({events / seconds:.0f}/s), {totals['calls']} in the ledger")
    print(f"acknowledged in {waits[len(waits) // 2] * 1000:.0f} ms (median), {waits[len(waits) * 99 // 100] * 1000:.0f} ms (p99)")
    print(f"receiver: {ticks / os.sysconf('SC_CLK_TCK'):.1f} s of CPU, peak {peak_kib / 1024:.0f} MiB")
    if (totals["calls"], totals["output"]) != (events, sum(map(output_of, range(events)))):
        sys.exit("the ledger differs from what was sent")


main()
