"""The `landca` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the program with this process's arguments, and exit with its status."""
    # Python's handler would only act once the program had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["landca", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
