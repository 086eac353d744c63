"""Options that several commands share."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import BadParameter, Option

from ..errors import BenchError
from ..files import image_format

Command = Callable[..., None]


def sharing(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Let a command's parameter stand for the options of a function, and receive what that makes of them."""
    members = {name: signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def spread(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{option: given.pop(option) for option in members[name]})
            command(**given)

        parameters = [
            parameter.replace(kind=Parameter.KEYWORD_ONLY)
            for name, own in signature(command).parameters.items()
            for parameter in (members[name].values() if name in members else [own])
        ]
        spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        vars(spread)["__signature__"] = Signature(parameters)
        return spread

    return decorate


flag = partial(Option, metavar="")
"""An option that takes no value, which typer would show as if it took a <bool>."""

SUITES = "Suites"

Limit = Annotated[
    int | None, Option(min=1, help="A fixed sample of this many pairs per paradigm.", rich_help_panel=SUITES)
]
Seed = Annotated[
    int, Option(min=0, help="Draw generated suites afresh; 0 is the standard draw.", rich_help_panel=SUITES)
]
GoodColumn = Annotated[str | None, Option(help="Your file's column of grammatical sentences.", rich_help_panel=SUITES)]
BadColumn = Annotated[str | None, Option(help="Your file's column of ungrammatical sentences.", rich_help_panel=SUITES)]

SCORING = "Scoring"

Method = Annotated[
    str | None,
    Option(
        help="Causal: sum (default), mean, mean-char, target, one-prefix, two-prefix. "
        "Masked: pll-word (default), pll, cloze. Encoder-decoder: infill.",
        rich_help_panel=SCORING,
    ),
]
Convention = Annotated[
    str,
    Option(
        help="default, blimp (a space before, an end token after) or lm-eval (a space before).", rich_help_panel=SCORING
    ),
]

MODEL = "Model"

Device = Annotated[
    str | None,
    Option(help="cpu, cuda, cuda:N, mps, or auto to spread over all GPUs. Chosen if left out.", rich_help_panel=MODEL),
]


def loading(
    dtype: Annotated[str, Option(help="float32, float64, bfloat16 or float16.", rich_help_panel=SCORING)] = "float32",
    start_token: Annotated[
        str | None, Option(help="Start from this token, not from BOS or EOS.", rich_help_panel=SCORING)
    ] = None,
    tokenizer: Annotated[
        str | None, Option(help="A Hub id or folder, if not the model's own.", rich_help_panel=MODEL)
    ] = None,
    device: Device = None,
    batch_size: Annotated[
        str, Option(metavar="N|auto", help="Sentences per batch, at most.", rich_help_panel=MODEL)
    ] = "auto",
    trust_remote_code: Annotated[
        bool, flag("--trust-remote-code", help="Run the model's own Python code.", rich_help_panel=MODEL)
    ] = False,
) -> dict[str, Any]:
    """The options of `open_model` that suit every command."""
    automatic = batch_size.partition(":")[0] == "auto"  # lm-eval's users also write auto:N.
    if not (automatic or (batch_size.isdecimal() and int(batch_size) > 0)):
        raise BadParameter(f"'{batch_size}' is neither a positive number nor auto.", param_hint="--batch-size")
    return {
        "dtype": dtype,
        "start_token": start_token,
        "tokenizer": tokenizer,
        "device": device,
        "batch_size": None if automatic else int(batch_size),
        "trust_remote_code": trust_remote_code,
    }


Json = Annotated[bool, flag("--json", help="Print JSON Lines in place of tables.")]
Format = Literal["terminal", "markdown", "latex", "csv", "json"]


def printing(
    form: Annotated[Format, Option("--format", help="How to print.")] = "terminal", as_json: Json = False
) -> Format:
    """--json is short for --format json."""
    if as_json and form not in ("terminal", "json"):
        raise BadParameter(f"--json and --format {form} exclude each other.")
    return "json" if as_json else form


def image_option(text: str) -> Any:
    """An option that names an image, which is checked before the work and not after it."""

    def checked(path: Path | None) -> Path | None:
        try:
            if path:
                image_format(path)
        except BenchError as error:
            raise BadParameter(str(error)) from error
        return path

    return Option(metavar="FILE", dir_okay=False, callback=checked, help=text)


Plot = Annotated[Path | None, image_option("Draw a figure as PNG, SVG or PDF.")]


def word_count(text: str) -> int:
    """A number of words as people write it: 9,500,000, 10M or 2.5B."""
    match = re.fullmatch(r"(\d+(?:\.\d+(?=\D))?)([KMBT]?)", re.sub(r"[,_](?=\d{3})", "", text.upper()))
    if not match:
        raise BadParameter(f"'{text}' is not a number such as 9500000, 10M or 2.5B.")
    return int(Decimal(match[1]) * 1000 ** ["", "K", "M", "B", "T"].index(match[2]))
