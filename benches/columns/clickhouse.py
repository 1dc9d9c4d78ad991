#!/usr/bin/env python3
"""Times a sequence count and a funnel on ClickHouse and on matchregex: the same rows, in memory, on one thread.

ClickHouse counts with the fastest of a few ways to ask. It needs `pip install chdb`, and builds under target/columns.
"""

import argparse
import subprocess
import sys
import time

from chdb.session import Session
from scratch import HERE, WORK, build

STEPS = "kind = 0, kind = 1, kind = 2"
# Each job's value for a user, and its answer from those.
JOBS = {
    "sequenceCount": (f"sequenceCount('(?1).*(?2).*(?3)')(at, {STEPS})", "sum(value)"),
    "windowFunnel": (f"windowFunnel(90)(at, {STEPS})", "countIf(value = 3)"),
}
FILTERS = ["", "WHERE kind <= 2"]


def fill(session: Session, rows: int, each: int) -> None:
    """Each user has an event about every 30 s, of one of 16 kinds. It also leaves each column in a file."""
    session.query("SET max_threads = 1")
    session.query("CREATE TABLE events (user UInt32, at UInt32, kind UInt8) ENGINE = Memory")
    at = f"1700000000 + 30 * (number % {each}) + cityHash64(number, 1) % 30"
    session.query(f"INSERT INTO events SELECT intDiv(number, {each}), {at}, cityHash64(number, 2) % 16 FROM numbers({rows})")
    for column in ("user", "at", "kind"):
        (WORK / column).write_bytes(session.query(f"SELECT {column} FROM events", "RowBinary").bytes())


def ask(session: Session, query: str) -> tuple[float, int]:
    begin = time.perf_counter()
    answer = int(session.query(query, "CSV").bytes())
    return time.perf_counter() - begin, answer


def compare(rows: int, each: int) -> bool:
    """Prints the table, and tells whether the answers are equal."""
    executable, session, all_agree = build("funnels", (HERE / "funnels.rs").read_text(encoding="utf-8")), Session(), True
    fill(session, rows, each)
    ours = subprocess.run([executable, WORK], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    print(f"ns for each row, beside ClickHouse {session.query('SELECT version()', 'TSV').bytes().decode().strip()}")
    print(f"{'job':14} {'answer':>9} {'ours':>9} {'its time':>9} {'push_columns':>12}")
    for (name, (value, total)), line in zip(JOBS.items(), ours, strict=True):
        queries = [f"SELECT {total} FROM (SELECT {value} AS value FROM events {only} GROUP BY user)" for only in FILTERS]
        seconds, answer = min(ask(session, query) for query in queries * 5)
        our_answer, our_seconds = int(line.split()[0]), float(line.split()[1])
        all_agree &= answer == our_answer
        times = f"{1e9 * seconds / rows:9.2f} {1e9 * our_seconds / rows:12.2f} {seconds / our_seconds:5.1f}x"
        print(f"{name:14} {answer:9} {our_answer:9} {times}")
    return all_agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="how many rows (default: %(default)s)")
    parser.add_argument("--key-rows", type=int, default=1000, help="how many each user has (default: %(default)s)")
    arguments = parser.parse_args()
    if min(arguments.rows, arguments.key_rows) < 1:
        parser.error("counts must be above zero")
    try:
        agree = compare(arguments.rows, arguments.key_rows)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    sys.exit(0 if agree else "error: the answers differ")


if __name__ == "__main__":
    main()
