"""How every command and script behaves: messages on stderr, results on stdout, and exit codes."""

import atexit
import gc
import io
import json
import logging
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from lcr_tf.errors import InputError
from lcr_tf.option_names import convert_keywords_to_options

if TYPE_CHECKING:
    from lcr_tf.workflows.results import GridRunResult, WorkflowResult

INPUT_ERROR_EXIT_CODE = 2


def create_app(help: str | None = None) -> typer.Typer:
    """Create a Typer app with plain output. With `help`, it prints that when given no argument."""
    return typer.Typer(
        help=help,
        add_completion=False,
        no_args_is_help=help is not None,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help starts faster, and does not parse brackets
    )


def run_app(app: typer.Typer) -> None:
    """Run `app`. An input, system or memory error exits with one message and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot encode every label
    log = logging.getLogger("lcr_tf")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_ConsoleHandler()], False
    # The imports create a million long-lived objects, which full collections would scan in vain.
    gc.set_threshold(700, 10, 1000)
    atexit.register(gc.freeze)
    try:
        app()
    except (InputError, OSError) as error:
        message = str(error)
    except MemoryError as error:
        message = f"This needs more memory than the machine has. Use a smaller input. {error}"
    print(f"Error: {convert_keywords_to_options(message)}", file=sys.stderr)
    sys.exit(INPUT_ERROR_EXIT_CODE)


def run_script(command: Callable[..., None]) -> None:
    """Run one function as a script that behaves like an `lcr-tf` command."""
    app = create_app()
    app.command()(command)
    run_app(app)


def print_run_result(result: GridRunResult, as_json: bool) -> None:
    """Print the result of a grid run, as text or as JSON."""
    from lcr_tf.workflows.results import convert_to_records

    if as_json:
        claim_checks = [
            asdict(claim_check)
            for section in result.sections
            for claim_check in section.claim_checks
        ]
        summary = {"report": result.report, "notice": result.warning_text, "verdicts": claim_checks}
        print_json(summary | {"results": convert_to_records(result.results)})
    else:
        blocks = [result.warning_text, *(section.format_text() for section in result.sections)]
        print(*filter(None, blocks), f"Report: {result.report}", sep="\n\n")


def print_summary(summary: WorkflowResult, as_json: bool) -> None:
    """Print the result of a command, as text or as JSON."""
    if as_json:
        print_json(summary.json_summary)
    else:
        print(summary.text)


def print_json(value: Any) -> None:
    """Print `value` as JSON, with paths as strings."""
    print(json.dumps(value, indent=1, default=str))


class _ConsoleHandler(logging.Handler):
    """Print log messages above the progress bars, with options in place of keywords."""

    def emit(self, record: logging.LogRecord) -> None:
        from lcr_tf.progress import console

        console.out(convert_keywords_to_options(record.getMessage()), highlight=False)
