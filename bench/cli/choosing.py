"""The argument and options with which commands choose among stored results."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Results = Annotated[
    list[Path], Argument(metavar="RESULTS...", help="Folders that `run --out` wrote, or folders or files in them.")
]
Values = list[str] | None


def _choice(name: str, what: str) -> Any:
    return Option(name, help=what, rich_help_panel="Choosing results (each may be repeated)")


def wanted(
    suite: Annotated[Values, _choice("--suite", "A suite's name, as its signature has it.")] = None,
    model: Annotated[Values, _choice("--model", "A model's or a training run's name, or a fingerprint.")] = None,
    method: Annotated[Values, _choice("--method", "A scoring method.")] = None,
    limit: Annotated[Values, _choice("--limit", "A sample's pairs per paradigm, or `all`.")] = None,
    convention: Annotated[Values, _choice("--convention", "A convention.")] = None,
    dtype: Annotated[Values, _choice("--dtype", "A precision.")] = None,
    hash: Annotated[Values, _choice("--hash", "The hash in a signature: one seed or version of a suite.")] = None,
) -> dict[str, Values]:
    """The options of `load_chosen`."""
    return locals()
