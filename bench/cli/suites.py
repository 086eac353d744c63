"""`minpairs suites`: see, check, fetch and make suites."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from ...suites import Pair, Suite, load_suite
from ...suites.catalog import catalog
from ...suites.check import ADVICE, check_suite
from ...suites.conll import read_treebank
from ...suites.download import cache_folder
from ...suites.extract import Constructions, extract
from ...suites.load import builtin_suites, locate
from ...suites.substitute import nonce_variants
from ..files import atomic
from ..terminal import printable, table
from .options import BadColumn, GoodColumn, Json, Limit, Seed, flag

logger = logging.getLogger(__name__)
app = Typer(help="See, check, fetch and make suites of minimal pairs.", no_args_is_help=True)

SHOWN_VALUES = 12
SHOWN_FINDINGS = 20

Spec = Annotated[str, Argument(metavar="SUITE", help="A name, name/part, a file, a folder, or hf:ID.")]
Out = Annotated[Path | None, Option(dir_okay=False, help="Write to this file in place of standard output.")]
Treebank = Annotated[list[Path], Argument(help="CoNLL-U files of one language, or the folder that holds them.")]
Dependencies = Annotated[
    Constructions, Option(help="Subjects and their verbs, or any long dependency whose pattern always agrees.")
]
Whole = Annotated[bool, flag("--whole", help="Write whole sentences. By default they stop at the target word.")]


@app.command("list")
def list_suites() -> None:
    """The built-in suites and the public sets."""
    rows = [(name, "", "built in", description) for name, description in builtin_suites().items()]
    rows += [(name, f"{entry.pairs:,}", entry.licence, entry.description) for name, entry in catalog().items()]
    print(table(rows, ["suite", "pairs", "licence", "description"]))


@app.command()
def show(spec: Spec, seed: Seed = 0, good_column: GoodColumn = None, bad_column: BadColumn = None) -> None:
    """A suite's licence, citation and conditions, and an example of each paradigm."""
    suite = load_suite(spec, seed=seed, good_column=good_column, bad_column=bad_column)
    paradigms: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    conditions: dict[str, set[str | int]] = defaultdict(set)
    for pair in suite.pairs:
        paradigms[pair.phenomenon, pair.paradigm].append(pair)
        for key, value in pair.conditions.items():
            conditions[key].add(value)

    facts = [
        (suite.name, suite.description or "your own pairs"),
        ("Pairs", f"{len(suite):,} in {len({pair.group for pair in suite.pairs}):,} groups"),
        ("Forms", ", then ".join(suite.forms or ())),
        ("Licence", suite.licence),
        ("Cite", suite.citation),
        ("Content hash", suite.content_hash),
        *((f"By {key}", _listing(values)) for key, values in conditions.items()),
    ]
    for label, fact in facts:
        if fact:
            print(printable(f"{label}: {fact}"))
    rows = []
    for labels, pairs in paradigms.items():
        first, star = pairs[0], "" if suite.forms else "*"
        lines = filter(None, [first.context and f"({first.context})", first.good, star + first.bad])
        rows += [(*labels, f"{len(pairs):,}", next(lines)), *(("", "", "", line) for line in lines)]
    print(f"\n{table(rows, ['phenomenon', 'paradigm', 'pairs', 'example'])}")


@app.command()
def export(
    spec: Spec,
    out: Out = None,
    limit: Limit = None,
    seed: Seed = 0,
    good_column: GoodColumn = None,
    bad_column: BadColumn = None,
) -> None:
    """Write a suite as JSON Lines, with BLiMP's names for the sentences."""
    _write_pairs(load_suite(spec, limit=limit, seed=seed, good_column=good_column, bad_column=bad_column), out)


@app.command()
def check(
    spec: Spec, seed: Seed = 0, good_column: GoodColumn = None, bad_column: BadColumn = None, json: Json = False
) -> None:
    """Report duplicates, identical pairs, empty cells and unbalanced cells, with line numbers."""
    pairs, findings = check_suite(spec, seed=seed, good_column=good_column, bad_column=bad_column)
    if json:
        _write_lines((finding._asdict() for finding in findings), None)
    else:
        counts: Counter[str] = Counter()
        for kind, place, message in findings:
            counts[kind] += 1
            if counts[kind] <= SHOWN_FINDINGS:
                print(printable(f"{place}: {kind}: {message}"))
        summary = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items()) or "none"
        shortened = max(counts.values(), default=0) > SHOWN_FINDINGS
        print(f"Pairs: {pairs:,}. Findings: {summary}.{' --json lists them all.' if shortened else ''}")
    if any(finding.kind not in ADVICE for finding in findings):
        raise Exit(1)


@app.command()
def fetch(
    specs: Annotated[list[str], Argument(metavar="SUITE...", help="Public sets or their parts, or hf:ID.")],
    good_column: GoodColumn = None,
    bad_column: BadColumn = None,
) -> None:
    """Fill the cache, ahead of a job that has no network."""
    for spec, address in [(spec, locate(spec)) for spec in specs]:
        if public := address.public_set():
            public.fetch()
            print(f"{spec} is in {cache_folder()}")
        elif spec.startswith("hf:"):
            load_suite(spec, good_column=good_column, bad_column=bad_column)
            print(f"{spec} is in the cache of the datasets library")
        else:
            print(f"{spec} needs no download")


@app.command("extract")
def extract_pairs(
    treebank: Treebank, constructions: Dependencies = Constructions.SUBJECT_VERB, whole: Whole = False, out: Out = None
) -> None:
    """Write a Universal Dependencies treebank's agreement pairs, with their attractor counts."""
    suite = extract(read_treebank(*treebank), constructions, whole=whole)
    _write_pairs(suite, out)
    _log_counts(suite)


@app.command()
def nonce(
    treebank: Treebank,
    constructions: Dependencies = Constructions.SUBJECT_VERB,
    variants: Annotated[int, Option(min=1, max=100, help="Nonce variants of each pair.")] = 9,
    seed: Seed = 0,
    whole: Whole = False,
    out: Out = None,
) -> None:
    """Write the pairs of `extract`, each with variants whose content words are drawn at random."""
    suite = nonce_variants(read_treebank(*treebank), constructions, variants=variants, seed=seed, whole=whole)
    _write_pairs(suite, out)
    _log_counts(suite)


def _listing(values: Iterable[str | int]) -> str:
    ordered = sorted(values, key=lambda value: (isinstance(value, str), value))
    rest = f" and {len(ordered) - SHOWN_VALUES:,} more" if len(ordered) > SHOWN_VALUES else ""
    return ", ".join(map(str, ordered[:SHOWN_VALUES])) + rest


def _log_counts(suite: Suite) -> None:
    counts = Counter(int(pair.conditions["attractors"]) for pair in suite.pairs)
    cells = ", ".join(f"{count:,} with {attractors}" for attractors, count in sorted(counts.items()))
    logger.info("Pairs: %s. By attractors: %s.", f"{len(suite):,}", cells)


def _write_pairs(suite: Suite, out: Path | None) -> None:
    # `"targets": null` says that a pair has none, so that a reader does not take the word that differs for one.
    _write_lines((pair.record() | {"targets": pair.targets} for pair in suite.pairs), out)


def _write_lines(records: Iterable[Mapping[str, Any]], out: Path | None) -> None:
    """JSON Lines in UTF-8, whatever the terminal's encoding."""
    import jsonlines

    if out is None:
        jsonlines.Writer(sys.stdout.buffer).write_all(records)
        sys.stdout.buffer.flush()
    else:
        with atomic(out) as temporary, jsonlines.open(temporary, "w") as writer:
            writer.write_all(records)
