"""Blocks and records as text. Each format has one function that makes any text inert, and all text goes through it."""

import base64
import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..terminal import printable, table
from .blocks import Block, Cell, Fold, Heading, Image, Number, Table, text_of

Record = Mapping[str, Any]

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=\S)|(?<=www)\.")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # A row must not start with an argument of `\\`.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def as_terminal(blocks: Iterable[Block]) -> str:
    return _joined(map(_terminal, _plain(blocks)))


def as_markdown(blocks: Iterable[Block]) -> str:
    """In GitHub's dialect."""
    return _joined(map(_markdown, blocks))


def as_latex(blocks: Iterable[Block]) -> str:
    """The tables, for the booktabs package, and the paragraphs as comments."""
    parts = _plain([r"Needs \usepackage{booktabs}", *blocks])
    return _joined(_latex(block) if isinstance(block, Table) else f"% {printable(block)}" for block in parts)


def as_html(title: str, blocks: Iterable[Block]) -> str:
    """One page that needs no other file."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__package__.rpartition(".")[0], "data")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"kind": lambda part: type(part).__name__, "printable": printable}
    return environment.get_template("page.html").render(title=title, blocks=blocks) + "\n"


def data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def as_json(records: Iterable[Record]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def as_csv(records: Iterable[Record]) -> str:
    """A row per record, with a column for each key of `by` and for each end of an interval."""
    rows = [dict(_flattened(record)) for record in records]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_no_formula, line) for line in lines)
    return text.getvalue()


DOCUMENTS: Mapping[str, Callable[[Iterable[Block]], str]] = {
    "terminal": as_terminal,
    "markdown": as_markdown,
    "latex": as_latex,
}
RECORDS: Mapping[str, Callable[[Iterable[Record]], str]] = {"csv": as_csv, "json": as_json}


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(part for part in parts if part) + "\n"


def _plain(blocks: Iterable[Block]) -> Iterator[str | Table]:
    """For the formats that have only paragraphs and tables."""
    for block in blocks:
        match block:
            case Fold(summary, inner):
                yield from _plain([summary, *inner])
            case Heading(text) | Image(text):
                yield text
            case _:
                yield block


def _terminal(block: str | Table) -> str:
    if not isinstance(block, Table):
        return printable(block)
    grid = table([list(map(text_of, row)) for row in block.rows], block.headers)
    return f"{printable(block.title)}\n{grid}\n{printable(block.note)}".rstrip().lstrip("\n")


def _markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_markdown_text(text)}"
        case Image(description, source):
            return f"![{_markdown_text(description)}]({source})"
        case Fold(summary, blocks):
            return as_markdown([Heading(summary, 3), *blocks]).rstrip()
        case Table(title, headers, rows, note):
            rule = ["--:" if numeric else ":--" for numeric in block.numeric()]
            lines = [map(_markdown_text, headers), rule, *(map(_markdown_text, row) for row in rows)]
            grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
            return _joined([title and _markdown(Heading(title, 3)), grid, _markdown_text(note)]).rstrip()
    return _markdown_text(block)


def _markdown_text(cell: Cell) -> str:
    return cell.text if isinstance(cell, Number) else _MARKDOWN.sub(r"\\\g<0>", printable(cell))


def _latex(block: Table) -> str:
    def line(cells: Iterable[Cell]) -> str:
        return " & ".join(map(_latex_text, cells)) + r" \\"

    return "\n".join(
        [
            r"\begin{table*}",  # Intervals make a table too wide for one of a paper's two columns.
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in block.numeric())}}}",
            r"\toprule",
            line(block.headers),
            r"\midrule",
            *map(line, block.rows),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{_latex_text(f'{block.title}. {block.note}')}}}",
            r"\end{table*}",
        ]
    )


def _latex_text(cell: Cell) -> str:
    if isinstance(cell, Number):
        return f"${cell.text}$".replace(" [", r"\ [").replace(",", "{,}").replace("{,} ", ", ")
    return re.sub("-(?=-)", "-{}", printable(cell).translate(_LATEX))


def _flattened(record: Record) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if key == "ci":
            yield from zip(("ci_low", "ci_high"), value, strict=True)
        elif isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        else:
            yield key, value


def _no_formula(value: Any) -> Any:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)
