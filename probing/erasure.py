"""Removing a property from hidden states, by INLP or LEACE, and random edits to compare that with."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ..scoring.loading import unwrap
from ..suites.wholefile import replacing
from .errors import ProbingError
from .hooks import find_blocks
from .linear import PENALTY, Features

FORMAT = "minpairs-eraser"
FORMAT_VERSION = 1
_ONE_SIDED_95 = 1.645
_FIRM_PENALTY = 0.3
"""INLP asks a probe with this penalty first, and the usual one only when that fails. A firmer probe points nearer to
the classes' difference in means, so that several times fewer directions go."""


class Sample(NamedTuple):
    """States [words, width] with their classes, numbered from 0."""

    states: Tensor
    labels: Tensor


@dataclass(frozen=True, eq=False)
class Eraser:
    """The edit h - strength * left @ right @ (h - mean). Strength 1 erases a property, and 2 reflects it."""

    mean: Tensor
    left: Tensor
    """[width, rank]: the directions in which states are moved."""
    right: Tensor
    """[rank, width]: the directions that are read."""
    strength: float = 1.0
    layer: int | None = None
    about: Mapping[str, str] = field(default_factory=dict)
    """Where it comes from: the model, the task, the site and the method."""

    @property
    def rank(self) -> int:
        return len(self.right)

    def __call__(self, states: Tensor) -> Tensor:
        """Edit states [..., width]."""
        if states.shape[-1] != len(self.mean):
            raise ProbingError(f"This eraser is for states of width {len(self.mean)}, not {states.shape[-1]}.")
        precise = torch.promote_types(states.dtype, torch.float32)
        mean, left, right = (part.to(precise).to(states.device) for part in (self.mean, self.left, self.right))
        return (states - self.strength * ((states - mean) @ right.T @ left.T)).to(states.dtype)

    def at_strength(self, strength: float) -> Self:
        return replace(self, strength=strength)

    def random_directions(self, seed: int) -> Self:
        """The control that treats as many random directions in the same way."""
        basis = self._random_basis(seed)
        return replace(self, left=basis, right=basis.T)

    def same_norm(self, seed: int) -> Self:
        """The control that moves each state exactly as far, in random directions."""
        return replace(self, left=self._random_basis(seed) @ torch.linalg.qr(self.left).R)

    @contextmanager
    def applied(self, model: Any, positions: int | slice | list[int] = slice(1, None)) -> Iterator[None]:
        """Inside the block, the model's passes over whole sentences are edited at this layer and these positions."""
        if self.layer is None:
            raise ProbingError("This eraser has no layer. Give it one: dataclasses.replace(eraser, layer=...).")
        blocks = find_blocks(unwrap(model))
        blocks.check(self.layer)

        def visit(layer: int, states: Tensor) -> Tensor:
            if layer == self.layer:
                states = states.clone()
                states[:, positions] = self(states[:, positions])
            return states

        with blocks.tapped(visit):
            yield

    def to_bytes(self) -> bytes:
        """The content of a safetensors file."""
        header = {"version": FORMAT_VERSION, "strength": self.strength, "layer": self.layer, "about": dict(self.about)}
        parts = {name: getattr(self, name).contiguous().clone() for name in ("mean", "left", "right")}
        return safetensors.torch.save(parts, {FORMAT: json.dumps(header)})

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as temporary:
            temporary.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = json.loads(file.metadata()[FORMAT])
                if (version := header["version"]) <= FORMAT_VERSION:
                    mean, left, right = map(file.get_tensor, ("mean", "left", "right"))
                    if not left.T.shape == right.shape == (len(right), *mean.shape):
                        raise ValueError("its shapes do not fit")
                    return cls(mean, left, right, float(header["strength"]), header["layer"], header["about"])
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
            raise ProbingError(f"{path} is not a whole eraser. `minpairs erase --save DIR` writes them.") from error
        raise ProbingError(
            f"{path} has format version {version}, and this minpairs reads up to {FORMAT_VERSION}. Upgrade minpairs."
        )

    def _random_basis(self, seed: int) -> Tensor:
        noise = torch.randn(self.left.shape, generator=torch.Generator().manual_seed(seed), dtype=self.left.dtype)
        basis: Tensor = torch.linalg.qr(noise).Q
        return basis


def inlp(train: Sample, held_out: Sample) -> Eraser:
    """Project out one probe's directions after another, until a fresh probe does no better than the majority class."""
    classes, width = _classes(train, held_out), train.states.shape[1]
    majority = majority_accuracy(held_out)
    chance = majority + _ONE_SIDED_95 * (majority * (1 - majority) / len(held_out.labels)) ** 0.5
    mean, basis = train.states.double().mean(0), torch.zeros(width, 0, dtype=torch.float64)
    while True:
        eraser = Eraser(mean, basis, basis.T)
        states, unseen = eraser(train.states), eraser(held_out.states)
        probes = (Features(states, penalty).fit(train.labels, classes) for penalty in (_FIRM_PENALTY, PENALTY))
        probe = next((found for found in probes if (found(unseen) == held_out.labels).double().mean() > chance), None)
        if probe is None:
            return eraser
        # Only the differences between classes matter, and only where they lie outside what is gone.
        rows = probe.weight.double() - probe.weight.double().mean(0)
        _, sizes, directions = torch.linalg.svd(rows - rows @ basis @ basis.T, full_matrices=False)
        new = directions[sizes > 1e-6 * rows.norm()][: min(classes - 1, width - basis.shape[1])]
        if not len(new):
            return eraser
        basis = torch.linalg.qr(torch.cat([basis, new.T], 1)).Q


def leace(train: Sample) -> Eraser:
    """The least change after which the classes have one mean, so that no linear probe can tell them apart."""
    from concept_erasure import LeaceEraser  # type: ignore[import-untyped]

    # In float32, or on integer labels, the library may erase nothing and say nothing.
    states = train.states.double()
    one_hot = torch.nn.functional.one_hot(train.labels.unique(return_inverse=True)[1]).double()
    # Its default tolerance would spare rare classes, and its limit on the trace would give up the low rank.
    fitted = LeaceEraser.fit(states, one_hot, svd_tol=1e-7, constrain_cov_trace=False)
    used = fitted.proj_right.norm(dim=1) > 0
    eraser = Eraser(states.mean(0), fitted.proj_left[:, used], fitted.proj_right[used])

    def largest_gap(values: Tensor) -> float:
        return float((one_hot.T @ (values - values.mean(0)) / one_hot.sum(0)[:, None]).abs().max())

    if not largest_gap(eraser(states)) <= 1e-4 * largest_gap(states) + 1e-6 * float(states.abs().max()):
        raise ProbingError("LEACE left the class means apart on these states. Use --method inlp.")
    return eraser


def fresh_accuracy(eraser: Eraser, train: Sample, held_out: Sample) -> float:
    """The held-out accuracy of a new probe, fitted on erased states."""
    probe = Features(eraser(train.states)).fit(train.labels, _classes(train, held_out))
    return float((probe(eraser(held_out.states)) == held_out.labels).double().mean())


def majority_accuracy(held_out: Sample) -> float:
    """The held-out accuracy of the best answer that ignores the states."""
    return float(held_out.labels.bincount().max()) / len(held_out.labels)


def _classes(*samples: Sample) -> int:
    return 1 + max(int(sample.labels.max()) for sample in samples)
