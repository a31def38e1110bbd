"""The ``avlib`` command, which is also ``python -m avlib``."""

import signal
import sys
import warnings
from collections.abc import Sequence

from avlib.command.arguments import build_parser
from avlib.errors import AVLibError, plain_warning


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and report bad input without a traceback."""
    options = vars(build_parser().parse_args(arguments))
    warnings.formatwarning = plain_warning
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that an unfinished file is cleared away
    try:
        from avlib.command import actions  # slow, and --help does not need it
        from avlib.progress import keep_bars_out_of_logs

        keep_bars_out_of_logs()
        getattr(actions, options.pop("command"))(**options)
    except (AVLibError, OSError) as error:
        sys.exit(f"avlib: {error}")
    except KeyboardInterrupt:
        sys.exit("avlib: interrupted. Downloads and tracked lips are kept for the next run.")


if __name__ == "__main__":
    main()
