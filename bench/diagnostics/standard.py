"""The standard set of diagnostics."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...probing import Specimen
from ...probing.interventions import VERB
from ...suites import load_suite
from ..files import PathLike, check_writable
from ..results import Identity
from .diagnosis import SUITE, Diagnosis, Procedure, diagnosis_path, read_diagnosis, write_diagnosis
from .erasing import at_strengths, fit_erasers
from .items import SUBJECT
from .measure import Measure
from .probes import probe
from .tasks import number_task


def diagnose(
    model: Any,
    *,
    layers: Sequence[int] | None = None,
    limit: int | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> Diagnosis:
    """Probe for number at each layer, erase it by INLP and by LEACE, and reflect it.

    The model and the options are those of `Specimen`, or else one itself. With `out`, the diagnosis is stored in that
    folder, and one that is already there is not made again.
    """
    specimen = model if isinstance(model, Specimen) else Specimen(model, **options)
    source = specimen.source
    procedure = Procedure.of(source.settings, limit, list(layers or ()))
    identity = Identity(source.name, specimen.fingerprint, source.commit, source.step)
    if out is not None:
        if (path := diagnosis_path(Path(out), identity, procedure)).exists():
            return read_diagnosis(path)
        check_writable(Path(out))

    suite = load_suite(SUITE)
    task = number_task(suite)
    probes = probe(specimen, task, layers)
    erasers = fit_erasers(specimen, task, layers)
    reflections = at_strengths((found for found in erasers if found.method == "inlp"), [2.0])
    edits = Measure(specimen, suite, (SUBJECT, VERB), task.spent, limit).run([*erasers, *reflections])
    identity = replace(identity, parameters=specimen.scorer.parameters)
    diagnosis = Diagnosis(model=identity, procedure=procedure, probes=probes, edits=edits)
    if out is not None:
        write_diagnosis(diagnosis, Path(out))
    return diagnosis
