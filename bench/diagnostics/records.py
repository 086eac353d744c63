"""What the diagnostics find. Each record is one line of `--json`. Accuracies are fractions, with 95% intervals."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt

from ..schema import Strict

Real = Annotated[float, AfterValidator(lambda value: round(value, 5))]
Share = Annotated[Real, Field(ge=0, le=1)]
Interval = tuple[Real, Real]
Name = Annotated[str, Field(max_length=1000)]


class Types(Strict):
    """A probe on the held-out words whose type was, or was not, among those that it was fitted on."""

    n: NonNegativeInt
    accuracy: Share
    control: Share


class Probed(Strict):
    """One probe at one layer and site."""

    layer: NonNegativeInt
    task: Name
    site: Name
    probe: Name
    n: NonNegativeInt
    accuracy: Share
    ci: Interval
    by_seed: list[Share]
    majority: Share
    control: Share
    control_ci: Interval
    selectivity: Real
    selectivity_ci: Interval
    untrained: Share
    untrained_ci: Interval
    seen: Types | None
    unseen: Types | None


class Parsed(Strict):
    """The structural probe at one layer. `n` counts gold edges."""

    layer: NonNegativeInt
    n: NonNegativeInt
    uuas: Share
    ci: Interval
    by_seed: list[Share]
    spearman: Real | None
    chain: Share
    chain_spearman: Real | None
    above_chain: Real
    above_chain_ci: Interval
    untrained: Share
    untrained_ci: Interval


class Drawn(Strict):
    """A held-out sentence with its gold edges, and those that the structural probe recovers."""

    layer: NonNegativeInt
    words: list[str]
    gold: list[tuple[int, int]]
    recovered: list[tuple[int, int]]


class Resolved(Strict):
    """Where in the stack a task is resolved."""

    task: Name
    site: Name
    centre_of_gravity: Real
    expected_layer: Real | None
    weights: list[Real]
    cumulative: list[Share]


class Accuracies(Strict):
    """On some pairs: unedited, edited, and under the two random controls."""

    n: NonNegativeInt
    baseline: Share
    accuracy: Share
    ci: Interval
    random: Share
    """As many random directions, or neurons."""
    random_norm: Share
    """A random edit of the same norm."""


class Edited(Accuracies):
    """One edit at one layer and site."""

    layer: NonNegativeInt
    site: Name
    method: Name
    strength: Real
    rank: NonNegativeInt
    baseline_ci: Interval
    change: Real
    change_ci: Interval
    flipped: Share
    """The pairs in which the other sentence is now preferred."""
    flipped_random: Share
    damage: Real
    """The nats lost by both sentences together: what the edit costs everything but the choice between them."""
    damage_random: Real
    fresh: Share | None
    """A new probe's held-out accuracy after erasure, to be set against `majority`."""
    majority: Share | None
    by_attractors: dict[Name, Accuracies]


class Forms(Strict):
    """The probabilities of two verb forms in one sentence."""

    layer: NonNegativeInt
    site: Name
    method: Name
    strength: Real
    sentence: str
    subject: str
    before: dict[str, float]
    after: dict[str, float]
    random: dict[str, float]


class Kept(Strict):
    """Probes on only the top, the bottom and a random `k` neurons of a ranking."""

    layer: NonNegativeInt
    site: Name
    ranking: Name
    k: NonNegativeInt
    n: NonNegativeInt
    majority: Share
    top: Share
    top_ci: Interval
    bottom: Share
    bottom_ci: Interval
    random: Share
    random_ci: Interval
    neurons: list[int]


class Patched(Strict):
    """What one state, taken from the sentence with the other subject number, does to the verb's log-odds."""

    layer: NonNegativeInt
    position: Name
    n: NonNegativeInt
    effect: Real
    """In nats, towards the other number."""
    ci: Interval
    share: Real | None
    """Of the effect of swapping the subject itself. None if that has none."""


class Shared(Strict):
    """How many of their top `k` agreement neurons two suites have in common."""

    layer: NonNegativeInt
    first: Name
    second: Name
    k: NonNegativeInt
    shared: NonNegativeInt
    expected: Real
    p: float
    """Hypergeometric, after Holm's adjustment for all layers and pairs of suites."""
    untrained: NonNegativeInt
    ceiling: NonNegativeInt
    """What two halves of one suite share, in the suite where that is less."""
