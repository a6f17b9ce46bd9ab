"""The program `saltus`, which lies inside the package."""

import os
import signal
import sys

from saltus import install_prefix


def main() -> None:
    """Becomes the program."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python ignores these, and the program would inherit that.
    os.execv(install_prefix() / "bin" / "saltus", ["saltus", *sys.argv[1:]])


if __name__ == "__main__":
    main()
