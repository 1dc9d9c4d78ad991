"""Random matchers, each with the plain loop over columns that one would write for it."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Read:
    """An expression as the macro and the loop write it, and the field of a run that it needs."""

    declared: str = ""
    plain: str = ""
    field: str = ""


COMPARISONS = [
    Read("price > First(price)", "price[i] > r.first", "first"),
    Read("price <= First(price) + 8", "price[i] <= r.first + 8", "first"),
    Read("price != Last(price)", "price[i] != r.last", "last"),
    Read("price >= Max(price) - 5", "price[i] >= r.max - 5", "max"),
]
TRENDS = [Read("price > Last(price)", "price[i] > r.last", "last"), Read("price < Last(price)", "price[i] < r.last", "last")]
OUTPUTS = [
    Read(),
    Read(" + Max(price) as u64", " + r.max as u64", "max"),
    Read(" + Count() as u64", " + r.count as u64", "count"),
    Read(" + Sum(price) as u64", " + r.sum as u64", "sum"),
]
# Each field of a run: its type, its first value, and what taking a row does.
FIELDS = {
    "seq": ("u64", "seq[i]", ""),
    "began": ("u64", "ts[i]", ""),
    "first": ("i32", "price[i]", ""),
    "stepped": ("u64", "ts[i]", "r.stepped = ts[i];"),
    "last": ("i32", "price[i]", "r.last = price[i];"),
    "max": ("i32", "price[i]", "r.max = r.max.max(price[i]);"),
    "count": ("u32", "1", "r.count += 1;"),
    "sum": ("i32", "price[i]", "r.sum += price[i];"),
}


@dataclass(frozen=True)
class Test:
    kinds: tuple[int, ...] = ()
    """Without any, every kind fits."""
    comparison: Read = Read()

    def text(self, kind: str, comparison: str) -> str:
        among = f"matches!({kind}, {' | '.join(map(str, self.kinds))})" if self.kinds else ""
        return " && ".join(filter(None, [among, comparison])) or "true"

    def declared(self) -> str:
        return self.text("kind", self.comparison.declared)

    def plain(self) -> str:
        return self.text("kind[i]", self.comparison.plain)


@dataclass(frozen=True)
class Step:
    test: Test
    repeat: str = ""
    unless: Test | None = None


@dataclass(frozen=True)
class Workload:
    steps: list[Step]
    """Neighbours exclude each other, so that no run forks."""
    within: int | None
    """With it, the steps are joined by `->`."""
    silence: tuple[Test, int] | None
    skips_past: bool
    output: Read

    def reads_run(self) -> bool:
        """`Last` of an adjacent step is the row before, whatever the run."""
        fields = {step.test.comparison.field for step in self.steps} - {""}
        return bool(fields if self.within else fields - {"last"})

    def pattern(self) -> str:
        def arrow(index: int, step: Step) -> str:
            if self.within is None or index == 0:
                return ""
            return f"-> not x{index} -> " if step.unless else "-> "

        steps = " ".join(f"{arrow(index, step)}{'abcd'[index]}{step.repeat}" for index, step in enumerate(self.steps))
        return steps + (f" -> not quiet for {self.silence[1]} ms" if self.silence else "")

    def matcher(self) -> str:
        tests = {"abcd"[index]: step.test for index, step in enumerate(self.steps)}
        tests |= {f"x{index}": step.unless for index, step in enumerate(self.steps) if step.unless}
        tests |= {"quiet": self.silence[0]} if self.silence else {}
        clauses = [
            "input: (key: u32, seq: u64, ts: u64, price: i32, kind: u8)",
            "partition_by: key",
            f"pattern: {self.pattern()}",
            "predicates: { " + ", ".join(f"{name} = {test.declared()}" for name, test in tests.items()) + " }",
            f"after_match: {'skip_past_last' if self.skips_past else 'skip_to_next'}",
            f"output: u64 = First(seq){self.output.declared}",
            *(["time: ts in ms", "clock: per_key", f"within: {self.within} ms"] if self.within else []),
        ]
        return "matchregex! { pub struct Matcher {\n" + "".join(f"    {clause};\n" for clause in clauses) + "} }"

    def by_hand(self) -> str:
        """It knows that the rows are sorted, so it has no map: a new key just clears the runs."""
        steps = [step for step in self.steps for _ in range(int(step.repeat[1:-1]) if "{" in step.repeat else 1)]
        read = {"seq", self.output.field, "began" if self.within else "", "stepped" if self.silence else ""}
        fields = {name: FIELDS[name] for name in FIELDS if name in read | {step.test.comparison.field for step in steps}}
        take, emit = "".join(field[2] for field in fields.values()), f"tally.add(r.seq{self.output.plain});"
        onward, last = "r.step += 1; true", len(steps) - 1
        ending = f"due = due.min(ts[i] + {self.silence[1]}); {onward}" if self.silence else f"{emit} done = {str(self.skips_past).lower()}; false"
        arms = []
        for index, (step, after) in enumerate(zip(steps, steps[1:])):
            arms += [f"{index} if {after.test.plain()} => {{ {take} {ending if index + 1 == last else onward} }}"]
            arms += [f"{index} if {step.test.plain()} => {{ {take} true }}"] if step.repeat == "+" else []
            arms += [f"{index} if {after.unless.plain()} => false,"] if after.unless else []
        tests, timer, armed = [test for step in steps for test in (step.test, step.unless) if test], "", ""
        if self.silence:
            quiet, span = self.silence
            arms, tests = [*arms, f"{last} if {quiet.plain()} => false,"], [*tests, quiet]
            armed = f"due = due.min(ts[i] + {span});" if last == 0 else ""
            timer = f"""if due < ts[i] {{
                due = u64::MAX;
                runs.retain(|r| {{
                    let end = r.stepped + {span};
                    if r.step != {last} {{ return true }}
                    if end >= ts[i] {{ due = due.min(end) }} else if end <= r.began + {self.within} {{ {emit} }}
                    end >= ts[i]
                }});
            }}"""
        relevant = Test(tuple(sorted({kind for test in tests for kind in test.kinds})) if self.within else ())
        fresh = f"ts[i] - r.began <= {self.within}" if self.within else "true"
        return f"""
    struct Run {{ step: u8, {", ".join(f"{name}: {field[0]}" for name, field in fields.items())} }}
    pub fn by_hand((key, seq, ts, price, kind): Columns, tally: &mut Tally) {{
        let rows = key.len();
        let (seq, ts, price, kind) = (&seq[..rows], &ts[..rows], &price[..rows], &kind[..rows]);
        let (mut runs, mut current, mut due) = (Vec::<Run>::new(), key[0], u64::MAX);
        for i in 0..rows {{
            if key[i] != current {{
                runs.clear();
                (current, due) = (key[i], u64::MAX);
            }}
            {timer}
            if !{relevant.plain()} {{ continue }}
            let mut done = false;
            runs.retain_mut(|r| !done && {fresh} && match r.step {{
                {" ".join(arms)}
                _ => {str(self.within is not None).lower()},
            }});
            if done {{
                runs.clear();
            }} else if {steps[0].test.plain()} {{
                runs.push(Run {{ step: 0, {", ".join(f"{name}: {field[1]}" for name, field in fields.items())} }});
                {armed}
            }}
        }}
    }}"""


def draw(rng: random.Random) -> Workload:
    def kinds(besides: tuple[int, ...], most: int) -> Test:
        return Test(tuple(sorted(rng.sample([kind for kind in range(8) if kind not in besides], rng.randint(1, most)))))

    has_gaps = rng.random() < 0.65
    by_price, has_silence, most = rng.random() < 0.4 and not has_gaps, has_gaps and rng.random() < 0.3, 2 if has_gaps else 4
    count = rng.randint(1, 2) if has_silence else rng.randint(2, 4)
    steps = [Step(Test() if by_price else kinds((), most))]
    for index in range(1, count):
        before = steps[-1]
        test = Test((), TRENDS[index % 2]) if by_price else kinds(before.test.kinds, most)
        if test.kinds and rng.random() < 0.35:
            test = replace(test, comparison=rng.choice(COMPARISONS))
        repeat = rng.choice(["", "", "", "{2}", "{3}"] + (["+", "+"] if index + 1 < count else []))
        forbids = has_gaps and "+" not in (before.repeat, repeat) and rng.random() < 0.3
        steps.append(Step(test, repeat, kinds(test.kinds, 1) if forbids else None))
    silence = (kinds((), 2), rng.choice([2, 4])) if has_silence else None
    within = rng.choice([6, 12, 30]) if has_gaps else None
    return Workload(steps, within, silence, not has_silence and rng.random() < 0.6, rng.choice(OUTPUTS))
