#!/usr/bin/env python3
"""Runs the manual's `sh` and `python` blocks as a reader would type them. It needs what tests/run builds.

A page runs in a scratch copy of the checkout. A tutorial, which is a page that says "Save this as `NAME`:" before a
block, runs in an empty folder with an installed saltus, and each `text` block in it is output that must appear.
A line that ends in `# exits with 1` must do that.
"""

import argparse
import importlib.util
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(?:Save this as\s`([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"<?-?\d+\.?\d*(?:e[-+]?\d+)?%?")

# Blocks that build or test saltus itself.
LEFT_OUT = re.compile(r"^(tests/run|cmake --preset|docs/site/build)|--target saltus_product", re.MULTILINE)
# Its Python is run by tests/sdk/python.
PYTHON_LEFT_OUT = ROOT / "docs/python.md"
# With --quick, a block ends before such a line, and outside tutorials a search takes one iteration.
SLOW = re.compile(r"cmake -[BS]|mpirun|saltus train|--study|--sweep|example_(arrow|granular|sim_to_real|every_pair)|python")
SLOW_SCENES = re.compile(r"examples/(billiards|cloth_throw|smoke|hopper)|gait|optimize \S*box_pose")


def quick_lines(lines, is_tutorial):
    for line in lines:
        if line.startswith("cmake --build build --target") and "&&" not in line:
            continue
        line = re.sub(r"^cmake --build build --target .*&& ", "", line)
        if SLOW.search(line) or SLOW_SCENES.search(line):
            return
        yield line if is_tutorial else re.sub(r"(saltus optimize \S+)", r"\1 --set optimize.iterations=1", line)


def as_script(lines):
    """`set -e` alone would pass over a failure in the middle of `a && b`."""
    script = ["set -e"]
    for line in lines:
        status = 1 if line.endswith("# exits with 1") else 0
        script.append(f"status=0; {{ :; {line}\n}} || status=$?; test $status = {status}")
    return "\n".join(script)


def same_line(shown, printed):
    """The same words, and numbers within 1%. An error in percent may be anything, since a verdict stands beside it."""
    if "".join(NUMBER.sub("#", shown).split()) != "".join(NUMBER.sub("#", printed).split()):
        return False
    pairs = zip(NUMBER.findall(shown), NUMBER.findall(printed))
    return all(a.endswith("%") or math.isclose(float(a), float(b), rel_tol=0.01) for a, b in pairs)


class Reader:
    """One reader of one page."""

    def __init__(self, page, folder, prefix, options):
        self.page, self.folder, self.options = page, folder, options
        self.blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
        self.is_tutorial = any(name for name, _, _ in self.blocks)
        self.environment = dict(os.environ)
        self.python = ""  # A block goes on from those before it.
        if self.is_tutorial:
            self.environment["PATH"] = f"{prefix / 'bin'}:{os.environ['PATH']}"
        else:
            (folder / "build").symlink_to(options.build)
            for name in ("examples", "tests"):
                (folder / name).symlink_to(ROOT / name)
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{self.environment['PATH']}"

    def command_of(self, language, block):
        if language == "python" and self.page != PYTHON_LEFT_OUT and importlib.util.find_spec("saltus"):
            self.python += block
            return [sys.executable, "-c", self.python]
        if language != "sh" or LEFT_OUT.search(block):
            return None
        lines = block.replace("\\\n", " ").splitlines()
        return ["bash", "-c", as_script(quick_lines(lines, self.is_tutorial) if self.options.quick else lines)]

    def first_fault(self):
        printed = None
        for name, language, block in self.blocks:
            if name:
                (self.folder / name).write_text(block, encoding="utf-8")
            elif language == "text" and self.is_tutorial and printed:
                for shown in block.splitlines():
                    if shown and not any(same_line(shown, line) for line in printed.splitlines()):
                        return f"This line was not printed:\n{shown}\nThe output was:\n{printed}"
            elif command := self.command_of(language, block):
                run = subprocess.run(
                    command, cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
                )
                if run.returncode != 0:
                    return f"{block}\n{run.stdout[-2000:]}\n{run.stderr[-2000:]}"
                printed = run.stdout
            else:
                printed = None
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="default: all")
    parser.add_argument("--quick", action="store_true", help="leave out what compiles, trains or searches for long")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    options.build = options.build.resolve()
    sys.path.append(str(options.build / "site-packages"))
    os.environ["PYTHONPATH"] = sys.path[-1]
    if not importlib.util.find_spec("saltus"):
        print("This build has no Python package, so `python` blocks are left out.")
    pages = [page.resolve() for page in options.pages]
    pages = pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "prefix"
        subprocess.run(["cmake", "--install", options.build, "--prefix", prefix], capture_output=True, check=True)
        for page in pages:
            start = time.monotonic()
            fault = Reader(page, Path(tempfile.mkdtemp(dir=scratch)), prefix, options).first_fault()
            print(f"{'FAILED' if fault else 'ok':6} {time.monotonic() - start:5.1f} s  {page.relative_to(ROOT)}", flush=True)
            if fault:
                failures += 1
                print(fault)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
