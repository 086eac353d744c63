"""Runs, result files, statistics and the command line.

The names below are imported on first use, so that `minpairs --help` loads no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analysis.comparison import Comparison, compare
    from .callback import MinpairsCallback
    from .errors import BenchError
    from .present.curves import plot
    from .present.drawing import save_figure
    from .report import write_report
    from .results import Result
    from .run import evaluate
    from .store import load_results

__all__ = [
    "BenchError",
    "Comparison",
    "MinpairsCallback",
    "Result",
    "compare",
    "evaluate",
    "load_results",
    "plot",
    "save_figure",
    "write_report",
]

_MODULES = {
    "BenchError": "errors",
    "Comparison": "analysis.comparison",
    "MinpairsCallback": "callback",
    "Result": "results",
    "compare": "analysis.comparison",
    "evaluate": "run",
    "load_results": "store",
    "plot": "present.curves",
    "save_figure": "present.drawing",
    "write_report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
