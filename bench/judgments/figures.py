"""The labelled scatter plot of a model against people, and the plot of its preferences by class."""

from collections.abc import Sequence
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..present.drawing import WIDTH, styled
from ..stats import Floats, cross, encode
from ..terminal import printable
from .correlation import Correlation
from .preferences import MEASURES, on_scale
from .tables import verbs_in_classes

if TYPE_CHECKING:
    from .judgment import Judgment

MOST_LABELS = 300

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#777777")
_MARKERS = "os^DvPX*"
_PLACES = [(3, 0, "left", "center"), (-3, 0, "right", "center"), (0, 2.5, "center", "bottom"), (0, -3, "center", "top")]

Labels = tuple[Floats, Floats, Sequence[str]]


def draw(judgment: "Judgment") -> Figure:
    # The last of each kind of score is the one by verb, where there are verbs.
    panels = list({found.scores: found for found in judgment.correlations}.values())
    with styled():
        figure = Figure(figsize=(WIDTH, 5.2 * max(1, len(panels))), layout="constrained")
        rows = figure.subplots(max(1, len(panels)), squeeze=False)[:, 0]
        figure.suptitle(printable(f"{judgment.model} on {judgment.suite.name}"), fontsize="large")
        labels = [_scatter(axes, judgment, found) for axes, found in zip(rows, panels, strict=False)]
        labels = labels or [_strips(rows[0], judgment)]
        FigureCanvasAgg(figure)
        figure.draw_without_rendering()  # Labels are placed by their size on the page, so the layout comes first.
        figure.set_layout_engine("none")
        for axes, own in zip(rows, labels, strict=True):
            _label(axes, *own)
    return figure


def _scatter(axes: Axes, judgment: "Judgment", found: Correlation) -> Labels:
    pairs, units, view = judgment.suite.pairs, judgment.units, found.view
    if found.scores == "raw" and judgment.paired:
        kinds = [judgment.forms[side] for side in view.column]
    else:
        kinds = [pairs[row].paradigm for row in view.row]
    codes, names = encode(kinds if len(set(kinds)) <= len(_COLOURS) else [""] * len(kinds))
    handles = [
        axes.scatter(found.model[codes == code], found.people[codes == code], s=9, c=colour, marker=marker, lw=0)
        for code, colour, marker in zip(range(len(names)), _COLOURS, _MARKERS, strict=False)
    ]
    if len(names) > 1:
        axes.legend(handles, list(map(printable, names)), loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    if found.pearson.value is not None:
        ends = np.array([found.model.min(), found.model.max()])
        axes.plot(ends, np.polyval(np.polyfit(found.model, found.people, 1), ends), color="0.6", zorder=0)
        figures = f"Pearson {found.pearson.value:.3f}, Spearman {found.spearman.value:.3f}"
        ceiling = "" if found.reliability is None else f", ceiling {found.reliability:.3f}"
        axes.set_title(f"{found.scores.capitalize()} scores by {found.level}, n = {found.n:,}: {figures}{ceiling}")
    less = ", {} less {}".format(*judgment.forms) if found.scores == "difference" else ""
    chose = judgment.study.ratings[0].slot == "preference"
    axes.set_xlabel(printable(f"model: {MEASURES[judgment.measure]}{less}"))
    axes.set_ylabel(printable(f"people: preference for {judgment.forms[0]}" if chose else f"people: rating{less}"))
    if found.level != "item":
        return found.model, found.people, [units.names[units.codes[row]] for row in view.row]
    sentences = [
        pairs[row].bad if side == 1 else pairs[row].good for row, side in zip(view.row, view.column, strict=True)
    ]
    return found.model, found.people, sentences


def _strips(axes: Axes, judgment: "Judgment") -> Labels:
    """A column for each class, with a point for each verb in it, and the class's mean."""
    column, classes = encode(pair.paradigm for pair in judgment.suite.pairs)
    point, place = cross(column, judgment.units.codes)
    first, second = judgment.forms
    # Real verbs crowd at the ends of the scale from 0 to 100, and so are told apart by their differences.
    named = bool(verbs_in_classes(judgment))
    values = judgment.differences if named else on_scale(judgment.differences, judgment.measure)
    heights = np.bincount(point, values) / np.bincount(point)
    spread = np.zeros(len(place)) if named else np.random.default_rng(0).uniform(-0.12, 0.12, len(place))
    axes.scatter(place + spread, heights, s=7, c=_COLOURS[0], lw=0, alpha=1 if named else 0.5)

    cells = judgment.by.get("paradigm", {classes[0]: judgment.overall} if len(classes) == 1 else {})
    for name, cell in cells.items():
        if cell and (mean := cell.difference if named else cell.preference).value is not None:
            beside = classes.index(str(name)) + (-0.42 if named else -0.25)
            axes.plot([beside], [mean.value], "D", color=_COLOURS[1])
            axes.plot([beside] * 2, mean.ci or [mean.value] * 2, color=_COLOURS[1])
    axes.axhline(0 if named else 50, color="0.45", linewidth=0.8, linestyle=":")
    axes.set_xticks(range(len(classes)), list(map(printable, classes)), rotation=90 if len(classes) > 8 else 0)
    axes.set_xlim(-0.6, len(classes) - 0.4)
    axes.set_title(f"The {judgment.units.kind}s, and to their left the mean with its 95% interval")
    if not named:
        axes.set(ylim=(0, 100), ylabel=printable(f"preference for {first} over {second}"))
        return np.zeros(0), np.zeros(0), []
    axes.set_ylabel(printable(f"{MEASURES[judgment.measure]}, {first} less {second}"))
    verbs = dict(zip(point.tolist(), judgment.units.codes.tolist(), strict=True))
    return place + spread, heights, [judgment.units.names[verbs[index]] for index in range(len(place))]


def _label(axes: Axes, x: Floats, y: Floats, texts: Sequence[str]) -> None:
    """Name each point where that covers no other point or name. The outlying ones choose first."""
    if not texts:
        return
    points = axes.transData.transform(np.column_stack([x, y]))
    taken = np.hstack([points - 1.5, points + 1.5])  # [boxes, (left, bottom, right, top)]
    outlying = np.argsort(-np.hypot(*(points - np.median(points, axis=0)).T), kind="stable")
    for index in outlying[:MOST_LABELS]:
        text = shorten(printable(texts[index]), 45, placeholder="...")
        label = axes.annotate(text, (x[index], y[index]), (0, 0), textcoords="offset points", size=5.5, color="0.2")
        for right, up, horizontal, vertical in _PLACES:
            label.set(position=(right, up), horizontalalignment=horizontal, verticalalignment=vertical)
            box = label.get_window_extent().padded(-0.5)
            clear = (taken[:, :2] > box.max).any(axis=1) | (taken[:, 2:] < box.min).any(axis=1)
            if clear.all() and axes.bbox.x0 < box.x0 and box.x1 < axes.bbox.x1 + 10:
                taken = np.vstack([taken, box.extents])
                break
        else:
            label.remove()
