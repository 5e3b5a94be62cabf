"""Runs the benchmarks, and exits 1 if a target is missed."""

import argparse
import asyncio
import importlib
import os
import sys
from pathlib import Path

from benchmarks.chart import chart
from benchmarks.rig import cpu_name

NAMES = (
    "frameworks",
    "commands",
    "sentences",
    "held_out",
    "phrasings",
    "ringing",
    "voice",
    "wake",
    "speakers",
    "notes",
    "day",
    "watch",
    "latency",
    "early",
    "interruption",
    "faults",
    "wide",
    "limits",
    "slow_host",
    "week",
    "soak",
    "years",
    "api",
)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"of: {', '.join(NAMES)}")
    parser.add_argument("--chart", type=Path, help="draw the ratios to the peers in this SVG file")
    args = parser.parse_args()
    if unknown := set(args.names) - set(NAMES):
        parser.error(f"no benchmark {', '.join(unknown)}; there are: {', '.join(NAMES)}")
    print(f"{cpu_name()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Measure | Result | Target |\n|---|---|---|")
    figures = []
    for name in args.names:
        module = importlib.import_module(f"benchmarks.{name}")
        with asyncio.Runner(loop_factory=getattr(module, "LOOP", None)) as runner:
            figures += (measured := runner.run(module.run()))
        print(*measured, sep="\n", flush=True)
    if args.chart:
        args.chart.write_text(chart(figures))
    return not all(figure.met for figure in figures)


sys.exit(main())
