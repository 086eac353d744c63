"""`minpairs erase`, `steer` and `neurons`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from . import opening
from . import options as shared

if TYPE_CHECKING:
    from ..present.blocks import Block
    from ..schema import Strict

logger = logging.getLogger(__name__)

_SITES = ["subject", "verb"]
_SENTENCE = "One sentence"
Methods = Annotated[list[str] | None, Option("--method", help="inlp or leace. May be repeated.")]


@shared.sharing(loading=shared.loading)
def erase(
    *,
    model: opening.Model,
    layers: opening.Layers = None,
    sites: opening.Sites = None,
    methods: Methods = None,
    task: opening.Task = "number",
    treebank: opening.Treebank = None,
    sentences: opening.Sentences = 2000,
    fit_on: opening.FitOn = None,
    suite: opening.Suite = "agreement",
    limit: opening.Limit = None,
    save: Annotated[Path | None, Option(metavar="DIR", file_okay=False, help="Write the erasers there.")] = None,
    plot: shared.Plot = None,
    loading: dict[str, Any],
    cache: opening.Cache = True,
    as_json: shared.Json = False,
) -> None:
    """Remove a property from each layer by INLP and LEACE, and measure what the model then gets wrong."""
    specimen = opening.open_specimen(model, loading, cache)

    from ...suites import load_suite
    from ..diagnostics.erasing import METHODS, fit_erasers
    from ..diagnostics.measure import Measure
    from ..diagnostics.tables import edit_blocks
    from ..diagnostics.tasks import Sources, load_task
    from ..files import write_bytes
    from ..store import slug

    erased = load_task(task, Sources(treebank or (), sentences, fit_on), specimen)
    measure = Measure(specimen, load_suite(suite), sites or _SITES, erased.spent, limit)
    conditions = fit_erasers(specimen, erased, layers, sites or _SITES, methods or METHODS)
    if save:
        for layer, site, method, eraser, *_ in conditions:
            write_bytes(save / f"{slug(erased.name)}.{site}.{method}.{layer}.safetensors", eraser.to_bytes())
    records = measure.run(conditions)
    opening.show(as_json, (row.model_dump() for row in records), edit_blocks(records))
    opening.draw(plot, lambda figures: figures.edit_figure(records))


@shared.sharing(loading=shared.loading)
def steer(
    *,
    model: opening.Model,
    layers: opening.Layers = None,
    sites: opening.Sites = None,
    strengths: Annotated[
        list[float] | None, Option("--strength", help="1 erases, and 2 (the default) reflects. May be repeated.")
    ] = None,
    methods: Methods = None,
    sentence: Annotated[
        str | None, Option(help="Steer this one, given whole or up to its verb.", rich_help_panel=_SENTENCE)
    ] = None,
    subject: Annotated[
        str | None, Option(help="Its subject, if not the word after the article.", rich_help_panel=_SENTENCE)
    ] = None,
    forms: Annotated[tuple[str, str], Option(help="Its verb's two forms.", rich_help_panel=_SENTENCE)] = ("is", "are"),
    fit_on: opening.FitOn = None,
    suite: opening.Suite = "agreement",
    limit: opening.Limit = None,
    plot: shared.Plot = None,
    loading: dict[str, Any],
    cache: opening.Cache = True,
    as_json: shared.Json = False,
) -> None:
    """Shift states along the number subspace, and count the verbs that flip."""
    if sentence is not None and plot:
        raise BadParameter("It draws a suite's accuracy, so leave out --sentence.", param_hint="--plot")
    specimen = opening.open_specimen(model, loading, cache)

    from ...suites import load_suite
    from ..diagnostics import erasing, tables
    from ..diagnostics.measure import Condition, Measure
    from ..diagnostics.tasks import Sources, load_task

    erasing.check_strengths(strengths or ())
    task = load_task("number", Sources(suite=fit_on), specimen)

    def shifts() -> list[Condition]:
        erasers = erasing.fit_erasers(specimen, task, layers, sites or _SITES, methods or ["inlp"])
        return erasing.at_strengths(erasers, strengths or [2.0])

    if sentence is not None:
        trial = erasing.sentence_trial(sentence, forms, subject, masked=specimen.kind == "masked")
        found = erasing.steer_sentence(specimen, trial, shifts())
        opening.show(as_json, (row.model_dump() for row in found), [tables.forms_table(found)])
        return
    records = Measure(specimen, load_suite(suite), sites or _SITES, task.spent, limit).run(shifts())
    opening.show(as_json, (row.model_dump() for row in records), tables.edit_blocks(records))
    opening.draw(plot, lambda figures: figures.edit_figure(records))


@shared.sharing(loading=shared.loading)
def neurons(
    *,
    model: opening.Model,
    layers: opening.Layers = None,
    sites: opening.Sites = None,
    top: Annotated[list[int] | None, Option(min=1, help="How many to ablate or compare. May be repeated.")] = None,
    overlap: Annotated[
        list[str] | None,
        Option(metavar="SUITE", help="Only compare the agreement neurons of suites, such as clams/french. Repeat it."),
    ] = None,
    task: opening.Task = "number",
    treebank: opening.Treebank = None,
    sentences: opening.Sentences = 2000,
    fit_on: opening.FitOn = None,
    suite: opening.Suite = "agreement",
    limit: opening.Limit = None,
    plot: shared.Plot = None,
    loading: dict[str, Any],
    cache: opening.Cache = True,
    as_json: shared.Json = False,
) -> None:
    """Rank neurons, ablate the top ones, and patch activations; or compare two languages' neurons."""
    specimen = opening.open_specimen(model, loading, cache)

    from ...suites import load_suite
    from ..diagnostics import tables
    from ..diagnostics.measure import Measure
    from ..diagnostics.neurons import overlaps, rank_neurons
    from ..diagnostics.patching import patch
    from ..diagnostics.tasks import Sources, load_task

    if overlap:
        common = overlaps(specimen, [load_suite(spec) for spec in overlap], layers, top, limit)
        opening.show(as_json, ({"kind": "overlap"} | row.model_dump() for row in common), tables.overlap_tables(common))
        opening.draw(plot, lambda figures: figures.overlap_figure(common))
        return

    ranked = load_task(task, Sources(treebank or (), sentences, fit_on), specimen)
    measure = Measure(specimen, load_suite(suite), sites or _SITES, ranked.spent, limit)
    # Number is read from the subject early and from the verb's position late.
    usual = {"subject": 1, "verb": specimen.blocks.depth - 1, "all": specimen.blocks.depth // 2}
    spots = dict.fromkeys((layer, site) for site in sites or _SITES for layer in layers or [usual[site]])
    kept, ablations = rank_neurons(specimen, ranked, list(spots), top)
    ablated = measure.run(ablations)
    patched = patch(specimen, measure, layers) if task == "number" and not measure.whole else []

    blocks: list[Block] = [*tables.kept_tables(kept), *tables.edit_blocks(ablated)]
    if patched:
        blocks.append(tables.patch_table(patched))
    elif task == "number":
        logger.warning("Nothing is patched: that takes a site, and pairs that differ just in their subject's number.")
    kinds: dict[str, Sequence[Strict]] = {"curve": kept, "ablation": ablated, "patch": patched}
    opening.show(as_json, ({"kind": kind} | row.model_dump() for kind, rows in kinds.items() for row in rows), blocks)
    opening.draw(plot, lambda figures: figures.neuron_figure(kept, patched))
