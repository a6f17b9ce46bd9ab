#!/usr/bin/env python3
"""How much faster two threads and two ranks do a job, beside what two independent processes get.

usage: speedup.py PROGRAM COMMAND ARGUMENT...

Each time is the least `seconds` of three runs, so it leaves out the start of the program and of MPI.
"""

import json
import os
import subprocess
import sys
from typing import Any

RUNS = 3


def run_together(commands: list[list[str]]) -> dict[str, Any]:
    """The result of the slowest."""
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    outputs = [process.communicate()[0] for process in processes]
    if any(process.returncode != 0 for process in processes):
        sys.exit(f"failed: {' '.join(commands[0])}")
    return max((dict(json.loads(output)) for output in outputs), key=lambda result: result["seconds"])


def main() -> None:
    job = [*sys.argv[1:], "--json", "--quiet", "--threads"]
    mpirun = ["mpirun", "-n", "2", "--oversubscribe", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
    ways = {
        "one thread": [[*job, "1"]],
        "two threads": [[*job, "2"]],
        "two ranks": [[*mpirun, *job, "1"]],
        "two independent processes": [[*job, "1"]] * 2,
    }
    results = {way: [run_together(commands) for _ in range(RUNS)] for way, commands in ways.items()}
    seconds = {way: min(result.pop("seconds") for result in runs) for way, runs in results.items()}
    for way, commands in ways.items():
        speedup = len(commands) * seconds["one thread"] / seconds[way]
        verdict = "same result" if results[way] == results["one thread"] else "ANOTHER RESULT"
        print(f"{way:26}{seconds[way]:8.3f} s  speed-up {speedup:.2f}  {verdict}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main()
