"""Time every feature against the yardstick, on small and ten times larger inputs, with its peak memory."""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.speed import chat, commands, library, mapping, research, scale, web
from benchmarks.speed.bench import Bench, Case
from benchmarks.timing import YARDSTICK_PX, unit_seconds, with_places

GROUPS = {
    "detect": mapping.CASES,
    "commands": commands.CASES,
    "python": library.CASES,
    "chat": chat.CASES,
    "web": web.CASES,
    "research": research.CASES,
    "large": scale.CASES,
}
USUAL = [name for name in GROUPS if name != "large"]
HEADINGS = ("Case", "Step", "Inputs", "Seconds", "U", "U for each 256 px pair", "CPU seconds", "Peak GB")


def rows_of(case: Case, bench: Bench, unit: float, options: argparse.Namespace) -> list[list[str]]:
    """A row for each step, with a figure for each size in every cell. Of several runs, the median is kept."""
    found = defaultdict(list)
    for size in case.sizes[: 1 if options.small else None]:
        runs = [case.steps(bench, size) for _ in range(options.runs)]
        for repeats in zip(*runs, strict=True):
            step = sorted(repeats, key=lambda step: step.cost.seconds)[len(repeats) // 2]
            seconds, peak_gb, cpu_seconds = step.cost
            per_pair = _figure(seconds / unit * YARDSTICK_PX / step.px) if step.px else ""
            figures = [_figure(seconds), _figure(seconds / unit), per_pair, _figure(cpu_seconds), f"{peak_gb:.2f}"]
            found[step.name].append([case.label.format(size), *figures])
    return [
        [case.name, name, *("; ".join(filter(None, cells)) for cells in zip(*sizes, strict=True))]
        for name, sizes in found.items()
    ]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def main() -> None:
    listing = "\n".join(f"{group}: {', '.join(case.name for case in cases)}" for group, cases in GROUPS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=USUAL, help="groups or cases, as below; by default all but `large`")
    parser.add_argument("--small", action="store_true", help="only the smallest input of each")
    options = with_places(parser, runs=1).parse_args()
    known = GROUPS | {case.name: [case] for cases in GROUPS.values() for case in cases}
    if unknown := [name for name in options.cases if name not in known]:
        parser.error(f"there is no case {unknown[0]}; --help lists them")

    options.inputs.mkdir(exist_ok=True)
    start, failed = time.perf_counter(), []
    unit = unit_seconds(argparse.Namespace(yardstick=options.yardstick, runs=2))
    print(f"U = {unit:.4f} s\n\n| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|", flush=True)
    # Among the inputs, since the web app reads nothing outside the folder that it serves.
    with tempfile.TemporaryDirectory(prefix="run-", dir=options.inputs) as shared:
        bench = Bench(options.data.resolve(), options.inputs.resolve(), Path(shared).resolve())
        for case in dict.fromkeys(case for name in options.cases for case in known[name]):
            try:
                for row in rows_of(case, bench, unit, options):
                    print(f"| {' | '.join(row)} |", flush=True)
            except Exception as error:  # the other cases still count
                failed.append(case.name)
                print(f"{case.name}: {error!r}".replace("\\n", "\n"), file=sys.stderr)
    print(f"\n{(time.perf_counter() - start) / 60:.1f} minutes in all.")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
