"""`minpairs run`."""

import json
import logging
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from ...scoring import check_choices, open_model, steps_of
from ...suites import DEFAULT_SUITES
from ..terminal import printable
from . import options as shared

logger = logging.getLogger(__name__)


@shared.sharing(loading=shared.loading)
def run(
    *,
    models: Annotated[
        list[str], Argument(metavar="MODEL...", help="Hub ids, id@revision, folders, or a Trainer's output folder.")
    ],
    suite: Annotated[
        list[str] | None,
        Option(
            help="A name from `suites list`, name/part, a file, a folder or hf:ID. May be repeated.",
            show_default=", ".join(DEFAULT_SUITES),
            rich_help_panel=shared.SUITES,
        ),
    ] = None,
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    good_column: shared.GoodColumn = None,
    bad_column: shared.BadColumn = None,
    method: shared.Method = None,
    convention: shared.Convention = "default",
    loading: dict[str, Any],
    out: Annotated[Path, Option(help="Where results are stored, and found again.")] = Path("minpairs-runs"),
    shard: Annotated[str | None, Option(metavar="I/N", help="Do share I of N, counting from 0.")] = None,
    as_json: shared.Json = False,
) -> None:
    """Evaluate models on suites of minimal pairs."""
    check_choices(method, convention, loading["dtype"])
    share = None if shard is None else _parse_shard(shard)
    opener = partial(open_model, method=method, convention=convention, **loading)

    from ..present.summary import describe
    from ..run import load_suites
    from ..shards import Shard
    from ..sweep import Sweep

    specs = dict.fromkeys(suite or DEFAULT_SUITES)
    suites = load_suites(specs, limit, seed=seed, good_column=good_column, bad_column=bad_column)
    sweep = Sweep(list(dict.fromkeys(step for model in models for step in steps_of(model))), opener, suites, out)
    done = set()
    for result in sweep.results(Shard(*share) if share else None):
        print(json.dumps(result.summary()) if as_json else describe(result), flush=True)
        done.add(result.model)
    sweep.raise_failures()
    if len(done) > 1 and not as_json:
        by_step = ["--by", "step"] if all(model.step is not None for model in done) else []
        logger.info("Side by side: %s", printable(shlex.join(["minpairs", "compare", str(out), *by_step])))


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise BadParameter(f"'{text}' is not I/N with I from 0 to N - 1, as in 0/4.", param_hint="--shard")
    return int(match[1]), int(match[2])
