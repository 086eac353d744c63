"""`minpairs report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import choosing
from .options import sharing


@sharing(wanted=choosing.wanted)
def report(
    *,
    results: choosing.Results,
    out: Annotated[Path, Option(metavar="FILE.html", dir_okay=False, help="The page to write.")],
    top: Annotated[int, Option(min=1, help="How many failed pairs to show for each paradigm.")] = 25,
    wanted: dict[str, choosing.Values],
) -> None:
    """Write one HTML page, which works offline, with tables, curves, the failed pairs and any diagnoses."""
    from ..analysis.choose import load_chosen, names_of
    from ..diagnostics.diagnosis import SUITE, load_diagnoses
    from ..report import write_report
    from ..store import result_files

    suite, model = wanted["suite"], wanted["model"]
    diagnoses = [
        found
        for found in load_diagnoses(*results)
        if SUITE in (suite or [SUITE]) and (not model or set(names_of(found.model)) & set(model))
    ]
    # A path that holds diagnoses need not hold scores too.
    scored = [path for path in results if not load_diagnoses(path) or (path.is_dir() and result_files(path))]
    chosen = load_chosen(scored, **wanted) if scored or not diagnoses else []
    write_report(chosen, out, top, diagnoses)
