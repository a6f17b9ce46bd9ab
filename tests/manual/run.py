#!/usr/bin/env python3
"""Runs each `sh` block of the manual as a reader would type it: in a new shell, at the top of the checkout.

It needs what tests/run builds, and an `out` folder that does not exist yet. A line that ends in `# exits with 1` must
do that. The blocks that build and test saltus itself are left to their readers.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LEFT_OUT = re.compile(r"^(tests/run|cmake --preset)\b", re.MULTILINE)


def blocks_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [block for block in blocks if not LEFT_OUT.search(block)]


def as_script(block):
    """`set -e` alone would pass over a failure in the middle of `a && b`."""
    lines = ["set -e"]
    for line in block.replace("\\\n", " ").splitlines():
        status = 1 if line.endswith("# exits with 1") else 0
        lines.append(f"status=0; {{ :; {line}\n}} || status=$?; test $status = {status}")
    return "\n".join(lines)


def main():
    if (ROOT / "out").exists():
        sys.exit("move the folder out away first: the manual's commands write there")
    pages = [Path(name).resolve() for name in sys.argv[1:]]
    pages = pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
    failures = 0
    for page in pages:
        for block in blocks_of(page):
            start = time.monotonic()
            outcome = subprocess.run(
                ["bash", "-c", as_script(block)], cwd=ROOT, capture_output=True, text=True, check=False
            )
            verdict = "ok" if outcome.returncode == 0 else "FAILED"
            print(f"{verdict:6} {time.monotonic() - start:4.0f} s  {page.relative_to(ROOT)}", flush=True)
            if outcome.returncode != 0:
                failures += 1
                print(block, outcome.stdout[-2000:], outcome.stderr[-2000:], sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
