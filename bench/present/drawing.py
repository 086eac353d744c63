"""The look that all figures share: models told apart by colour, marker and dash at once, and text taken literally."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..files import PathLike, image_format, write_bytes
from ..stats import Estimate
from ..terminal import printable

WIDTH = 7.0
"""Inches: the width of a page in a two-column paper."""
CHANCE = 50

# Without a date, the same scores give the same file.
_METADATA: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A `$` in a name is a dollar sign.
    "text.usetex": False,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.8,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "minpairs",
}
# Okabe and Ito's colours, without the yellow. The three cycles have no common factor, and so repeat only after 280.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
_MARKERS = "os^DvPX*"
_DASHES = ("-", (0, (4, 1.5)), (0, (5, 1, 1, 1)), (0, (2, 1)), (0, (7, 1.5)))
_CHANCE_LINE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": ":"}
_HUMAN_LINE: dict[str, Any] = {"color": "0.6", "linewidth": 2.2, "zorder": 1}


@contextmanager
def styled() -> Iterator[None]:
    """A decorator, or a context, inside which figures are made and drawn."""
    with rc_context(_STYLE):
        yield


def grid(rows: int, columns: int, height: float, *, share_x: bool = True) -> tuple[Figure, Any]:
    """A figure, and its axes in rows. `height` is that of one row."""
    figure = Figure(figsize=(WIDTH if columns > 1 else 0.65 * WIDTH, 0.8 + rows * height), layout="constrained")
    axes = figure.subplots(rows, columns, sharex=share_x, sharey=True, squeeze=False)
    figure.supylabel("accuracy (%)", fontsize="medium")
    return figure, axes


def curve(axes: Axes, series: int, points: Sequence[tuple[float, Estimate]], *, band: bool = True) -> None:
    """One model's accuracies, with their 95% intervals as a band or as bars."""
    places, accuracies = [place for place, _ in points], [100 * found.accuracy for _, found in points]
    low, high = ([100 * found.ci[end] for _, found in points] for end in (0, 1))
    look = look_of(series)
    if band and len(points) > 1:
        axes.fill_between(places, low, high, color=look["color"], alpha=0.13, linewidth=0)
    else:
        axes.vlines(places, low, high, color=look["color"], linewidth=0.8)
    axes.plot(places, accuracies, markevery=max(1, len(points) // 12), **look)


def baselines(axes: Axes, points: Sequence[tuple[float, Estimate]], *, chance: bool = True) -> None:
    """Chance, and people's accuracy at those of the points that have it."""
    if chance:
        axes.axhline(CHANCE, gid="chance", **_CHANCE_LINE)
    people = sorted((place, 100 * found.human) for place, found in points if found.human is not None)
    if people:
        axes.plot(*zip(*people, strict=True), gid="people", marker="_", markersize=8, **_HUMAN_LINE)


def finish(figure: Figure, labels: Sequence[str]) -> Figure:
    """Put the legend above the axes, and end their scale at 100%."""
    keys = [(Line2D([], [], **look_of(series)), printable(label)) for series, label in enumerate(labels)]
    drawn = {line.get_gid() for axes in figure.axes for line in axes.lines}
    references = {"people": _HUMAN_LINE, "chance": _CHANCE_LINE}
    keys += [(Line2D([], [], **look), name) for name, look in references.items() if name in drawn]
    handles, texts = zip(*keys, strict=True)
    # A column takes some 0.06 inches a character, and 0.6 for its sample of the line.
    columns = max(1, int(figure.get_figwidth() / (0.6 + 0.06 * max(map(len, texts)))))
    figure.legend(handles, texts, loc="outside upper center", ncols=columns, handlelength=3)
    figure.set_figheight(figure.get_figheight() + 0.17 * ((len(keys) - 1) // columns))
    figure.axes[0].set_ylim(max(figure.axes[0].get_ylim()[0], -2), 102)
    return figure


def render(figure: Figure, kind: str) -> bytes:
    image = io.BytesIO()
    with styled():
        figure.savefig(image, format=kind, dpi=300, metadata=_METADATA[kind], bbox_inches="tight", pad_inches=0.05)
    return image.getvalue()


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure as PNG, SVG or PDF."""
    write_bytes(Path(path), render(figure, image_format(Path(path))))


def look_of(series: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[series % len(_COLOURS)],
        "marker": _MARKERS[series % len(_MARKERS)],
        "linestyle": _DASHES[series % len(_DASHES)],
    }
