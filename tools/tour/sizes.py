"""The tour's usual sizes, and its models. The scorer was tuned on none of these."""

USUAL = {
    "pairs": 46_000,  # Zorro's
    "sampled pairs": 4_600,
    "masked pairs": 46,
    "edited pairs": 160,
    "pairs (limit)": 20,  # In each paradigm. Ten times that is all that `agreement` holds out.
    "sentences": 10_000,
    "probed sentences": 1_000,
    "states": 5_000,
    "models": 3,
    "entries": 20,
    "rescored pairs": 200,
    "words": 200_000,  # UD English EWT's
    "generated pairs": 5_000,
    "rated items": 5_000,  # DAIS's
}

STAND_IN = "../stand-in"
"""A Qwen3 with two layers of width 64 and random weights: so quick that what is timed is minpairs' own work."""
CAUSAL, MASKED, SEQ2SEQ = "EleutherAI/pythia-14m", "distilbert/distilbert-base-uncased", "google/flan-t5-small"


def sizes(scale):
    return {unit: max(2, round(usual * scale)) for unit, usual in USUAL.items()}
