#!/usr/bin/env python3
"""Times `push_columns` on random patterns, each beside a hand-written loop over the same columns.

Every seed gives other patterns, so only general gains show. It builds under target/columns.
"""

import argparse
import random
import subprocess
import sys

from draw import draw
from scratch import build

PROLOGUE = """#![allow(warnings)]
#[path = "../../benches/columns/harness.rs"]
mod harness;
use harness::*;
use matchregex::prelude::*;
"""
MATCHER = "pub fn ours(columns: Columns, tally: &mut Tally) { Matcher::new().push_columns(columns, |it| tally.add(it)).unwrap() }"


def program(count: int, seed: int) -> str:
    rng, modules, rows = random.Random(seed), [], []
    for index in range(count):
        workload = draw(rng)
        modules.append(f"mod w{index} {{\nuse super::*;\n{workload.matcher()}\n{MATCHER}\n{workload.by_hand()}\n}}")
        name, reads_run = f"{index:2} {workload.pattern()}", str(workload.reads_run()).lower()
        rows.append(f'("{name}", {reads_run}, w{index}::by_hand, w{index}::ours),')
    sizes = "let [rows, each] = [1, 2].map(|index| std::env::args().nth(index).unwrap().parse().unwrap());"
    return "\n".join([PROLOGUE, *modules, "fn main() {", sizes, "run(rows, each, &[", *rows, "]);\n}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=24, help="how many patterns (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="chooses them (default: any)")
    parser.add_argument("--rows", type=int, default=1_500_000, help="how many rows (default: %(default)s)")
    parser.add_argument("--key-rows", type=int, default=3750, help="how many each key has (default: %(default)s)")
    arguments = parser.parse_args()
    if min(arguments.count, arguments.rows, arguments.key_rows) < 1:
        parser.error("counts must be above zero")
    print(f"seed {arguments.seed}", flush=True)
    try:
        executable = build("drawn", program(arguments.count, arguments.seed))
        subprocess.run([executable, str(arguments.rows), str(arguments.key_rows)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
