"""`.venv/bin/python -m benchmarks [NAME...]` runs them, and exits 1 if a target is missed."""

import asyncio
import importlib
import os
import sys

from benchmarks.rig import cpu_name

NAMES = (
    "frameworks",
    "commands",
    "phrasings",
    "wake",
    "day",
    "latency",
    "first_sound",
    "faults",
    "wide",
    "slow_host",
    "week",
    "soak",
    "years",
    "api",
)


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are: {', '.join(NAMES)}")
    print(f"{cpu_name()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Measure | Result | Target |\n|---|---|---|")
    missed = False
    for name in names or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        with asyncio.Runner(loop_factory=getattr(module, "LOOP", None)) as runner:
            figures = runner.run(module.run())
        for figure in figures:
            print(figure, flush=True)
            missed |= not figure.met
    return missed


sys.exit(main(sys.argv[1:]))
