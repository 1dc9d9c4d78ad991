#!/usr/bin/env python3
"""Times Varpulis, Flink CEP and Siddhi beside matchregex, on one stream in one run.

Each workload runs on the fastest of the three that gets its answer. Needs cargo, JDK 17 and pip, which fetches
the engines' jars. Everything is built under target/peers.
"""

import argparse
import csv
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "target" / "peers"

Command = list[str | Path]


def run(command: Command) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class RustEngine:
    name: str

    def build(self) -> Command:
        manifest, target = HERE / self.name / "Cargo.toml", WORK / self.name
        run(["cargo", "build", "--quiet", "--release", "--manifest-path", manifest, "--target-dir", target])
        return [target / "release" / f"{self.name}-bench"]


@dataclass(frozen=True)
class JavaEngine:
    name: str
    wheel: str
    """The makers' own Python package, which holds the jars."""
    jars: tuple[str, ...]
    """How the paths of the needed jars begin."""
    main_class: str

    def build(self) -> Command:
        classes, jars = WORK / self.name / "classes", WORK / self.name / "jars"
        if not jars.exists():
            self.fetch(jars)
        sources = [HERE / "Harness.java", *sorted((HERE / self.name).glob("*.java"))]
        run(["javac", "-nowarn", "-proc:none", "-cp", jars / "*", "-d", classes, *sources])
        options = ["-XX:+UseParallelGC", "-Xms1g", "-Xmx1g"]
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.util", "java.lang")]
        return ["java", *options, *opens, "-cp", f"{classes}:{jars / '*'}", self.main_class]

    def fetch(self, jars: Path) -> None:
        download = jars.with_name("download")
        run([sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", download, self.wheel])
        # Renamed only when complete, so that an interrupted run is not taken for a finished one.
        unpacked = download / "jars"
        unpacked.mkdir(exist_ok=True)
        with zipfile.ZipFile(next(download.glob("*.whl"))) as wheel:
            for member in wheel.namelist():
                if member.startswith(self.jars) and member.endswith(".jar"):
                    (unpacked / Path(member).name).write_bytes(wheel.read(member))
        unpacked.rename(jars)


VARPULIS = RustEngine("varpulis")
FLINK = JavaEngine(
    "flink",
    "apache-flink-libraries==2.3.0",
    ("pyflink/lib/flink-cep", "pyflink/lib/flink-dist", "pyflink/lib/log4j"),
    "FlinkBench",
)
SIDDHI = JavaEngine("siddhi", "PySiddhi==5.1.0", ("__PySiddhiProxy/target/lib/",), "SiddhiBench")


@dataclass(frozen=True)
class Workload:
    name: str
    engine: RustEngine | JavaEngine
    tolerance: float = 0.0
    """The share by which the engine's count of matches may differ from ours."""


WORKLOADS = [
    Workload("kinds", VARPULIS),
    # Where two matches overlap, Flink reports the one that starts first, and matchregex the one that ends first.
    Workload("double_top", FLINK, tolerance=0.03),
    Workload("peak", VARPULIS),
    Workload("rise_within", VARPULIS),
    Workload("absent", FLINK),
    Workload("any_three", SIDDHI),
]


def time_matchregex(workloads: list[Workload], events: int, rounds: int) -> dict[str, dict[str, str]]:
    """Also leaves the stream in events.bin, for the engines to read."""
    options: Command = ["--events", str(events), "--rounds", str(rounds), "--export", WORK, "--exact"]
    run(["cargo", "bench", "--quiet", "-p", "matchregex-benches", "--", *options, *(w.name for w in workloads)])
    with open(WORK / "results.csv", newline="", encoding="utf-8") as results:
        return {row["workload"]: row for row in csv.DictReader(results)}


def compare(workloads: list[Workload], events: int, rounds: int) -> bool:
    """Prints the table, and tells whether every engine found our matches."""
    commands = {engine: engine.build() for engine in dict.fromkeys(workload.engine for workload in workloads)}
    ours = time_matchregex(workloads, events, rounds)
    print("ns for each event, and how many times faster matchregex is")
    print(f"{'workload':12} {'engine':9} {'matches':>8} {'ours':>8} {'its time':>9} {'push':>15} {'push_all':>15}")
    all_agree = True
    for workload in workloads:
        answer = run([*commands[workload.engine], workload.name, WORK / "events.bin", str(rounds)]).split()
        time, matches, row = float(answer[-2]), int(answer[-1]), ours[workload.name]
        expected = int(row["outputs"])
        ratios = " ".join(f"{float(row[way]):8.2f} {time / float(row[way]):5.0f}x" for way in ("push", "push_all"))
        agrees = abs(matches - expected) <= workload.tolerance * expected
        all_agree &= agrees
        line = f"{workload.name:12} {workload.engine.name:9} {matches:8} {expected:8} {time:9.0f} {ratios}"
        print(line if agrees else f"{line}  the matches differ", flush=True)
    return all_agree


def main() -> None:
    by_name = {workload.name: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(by_name)} (default: all)")
    parser.add_argument("--events", type=int, default=2_000_000, help="how many events (default and most: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="count the best of this many (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in by_name]:
        parser.error(f"no workload is named {unknown[0]}")
    try:
        agree = compare([by_name[name] for name in arguments.names or by_name], arguments.events, arguments.rounds)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    sys.exit(0 if agree else "error: an engine found other matches than matchregex")


if __name__ == "__main__":
    main()
