"""The command line. Each command imports what is heavy only when it runs."""

import atexit
import gc
import io
import logging
import os
import sys

import typer

from ...suites.collector import rare_collections
from ..errors import USER_ERRORS
from ..terminal import printable
from . import diagnostics, judge, leaderboard, learnability, suites
from .compare import compare
from .report import report
from .run import run
from .score import score
from .submit import submit

app = typer.Typer(
    help="Test what grammar a language model has learned.", add_completion=False, pretty_exceptions_enable=False
)
app.command()(run)
app.command()(score)
app.command()(compare)
app.command()(report)
app.command()(submit)
app.add_typer(suites.app, name="suites")
app.add_typer(leaderboard.app, name="leaderboard")
app.add_typer(diagnostics.app)
app.add_typer(judge.app)
app.add_typer(learnability.app)


@rare_collections()
def main(arguments: list[str] | None = None) -> int:
    """Run a command and give its exit status. A user's mistake is one line on standard error."""
    atexit.register(gc.freeze)  # A last search for garbage among torch's objects would add a tenth to a short run.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows, say, cannot take Hebrew.
        sys.stdout.reconfigure(errors="backslashreplace")
    notices = logging.StreamHandler()
    logger = logging.getLogger("minpairs")
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        return int(app(arguments or ["--help"], prog_name="minpairs", standalone_mode=False) or 0)
    except BrokenPipeError:  # As in `minpairs suites export blimp | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except USER_ERRORS as error:
        named = isinstance(error, OSError) and error.filename
        return _fail(f"{error.strerror}: '{error.filename}'" if isinstance(error, OSError) and named else str(error), 1)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See --help.", 2)
    finally:
        logger.removeHandler(notices)


def _fail(message: str, status: int) -> int:
    print(f"minpairs: {printable(message)}", file=sys.stderr)
    return status
