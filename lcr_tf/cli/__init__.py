"""The command line: parse options, call a workflow, print.

Commands import their workflow when they run, so that `--help` waits for no library.
"""

from lcr_tf.cli.app import app
from lcr_tf.cli.runner import run_app


def main() -> None:
    """The `lcr-tf` command."""
    run_app(app)
