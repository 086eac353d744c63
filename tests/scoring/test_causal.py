import random

import pytest
import torch
import transformers
from tiny import CAUSAL, SENTENCES, VOCABULARY, causal_score, tiny_model, tiny_tokenizer, token_logprobs

from minpairs.scoring import Request, ScoringError, SentenceError, head, load_scorer

FALLS_BACK = {"gpt_neo", "rwkv", "bloom", "mamba"}


@pytest.fixture(scope="module")
def tokenizer():
    return tiny_tokenizer()


@pytest.fixture
def model():
    return tiny_model()


def expected(model, tokenizer, sentences):
    return pytest.approx([causal_score(model, tokenizer, text) for text in sentences], abs=5e-4)


@pytest.mark.parametrize("architecture", CAUSAL)
def test_scores_equal_a_plain_forward_pass(architecture, tokenizer, caplog, monkeypatch):
    monkeypatch.setattr(head, "_CPU_TILE", 5000)  # Several tiles, the last one short.
    model = tiny_model(architecture)
    scorer = load_scorer(model, tokenizer, batch_size=4)
    assert scorer.score(SENTENCES) == expected(model, tokenizer, SENTENCES)
    assert scorer.fast == (architecture not in FALLS_BACK), caplog.text
    assert ("plain batches" in caplog.text) == (architecture in FALLS_BACK)


def test_an_unknown_twist_is_caught_by_the_self_check(model, tokenizer, caplog):
    def sharpen(module, inputs, output):
        output.logits = output.logits * 1.001

    model.register_forward_hook(sharpen)
    assert load_scorer(model, tokenizer).score(SENTENCES) == expected(model, tokenizer, SENTENCES)
    assert "differs from this model's own forward pass" in caplog.text


@pytest.mark.parametrize(("twist", "fast"), [(1, True), (1.02, False)])
def test_a_model_that_magnifies_rounding_keeps_the_fast_path_unless_it_differs(twist, fast, tokenizer):
    def sharpen(module, inputs, output):
        output.logits = output.logits * twist

    model = tiny_model()
    for block in model.transformer.h:
        block.mlp.c_proj.weight.data += 10  # The next layer norm takes this off again, but not its rounding.
    model.register_forward_hook(sharpen)
    scorer = load_scorer(model, tokenizer)
    assert scorer.score(SENTENCES) == pytest.approx([causal_score(model, tokenizer, s) for s in SENTENCES], abs=0.05)
    assert scorer.fast == fast


def test_longer_inputs_are_checked_anew(tokenizer):
    model = tiny_model("gpt_neo", window_size=40)
    scorer = load_scorer(model, tokenizer)
    scorer.score(SENTENCES[:2])
    assert scorer.fast
    long = [" ".join(SENTENCES[:6]), " ".join(SENTENCES[1:7])]
    assert scorer.score(long + SENTENCES) == expected(model, tokenizer, long + SENTENCES)


@pytest.mark.parametrize("seed", range(4))
def test_a_score_is_the_same_in_any_batch_and_order(seed, tokenizer):
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(["the", "key", "is", "x"], k=rng.choice([1, 3, 6, 70]))) for _ in range(30)]
    model = tiny_model("llama")
    tokenizer = tiny_tokenizer(padding_side=rng.choice(["left", "right"]))
    scorer = load_scorer(model, tokenizer, batch_size=rng.choice([1, 3, None]))
    assert scorer.score(texts) == expected(model, tokenizer, texts)
    assert scorer.fast


def test_each_prefix_is_fed_once_and_no_last_token(model, tokenizer):
    scorer = load_scorer(model, tokenizer)
    scorer.score(SENTENCES)  # The self-check is over after this.
    fed = []
    model.get_input_embeddings().register_forward_hook(lambda module, inputs, output: fed.append(inputs[0].numel()))
    scorer.score(SENTENCES)
    sequences = [tuple(tokenizer.encode(text, add_special_tokens=False)) for text in SENTENCES]
    assert sum(fed) == len({ids[:length] for ids in sequences for length in range(len(ids))})


@pytest.mark.parametrize(
    ("options", "tokens", "lead", "start", "end"),
    [
        ({}, {}, "", [0], []),
        ({}, {"bos_token": None}, "", [1], []),
        ({"start_token": "<pad>"}, {"bos_token": None, "eos_token": None}, "", [2], []),
        ({"convention": "lm-eval"}, {}, " ", [0], []),
        ({"convention": "blimp"}, {}, " ", [0], [1]),
    ],
)
def test_what_stands_around_the_sentence(model, options, tokens, lead, start, end):
    tokenizer = tiny_tokenizer(**tokens)
    ids = start + tokenizer.encode(lead + SENTENCES[0], add_special_tokens=False) + end
    [score] = load_scorer(model, tokenizer, **options).score_requests([Request(SENTENCES[0])])
    assert (score.logprob, score.tokens) == (pytest.approx(sum(token_logprobs(model, ids)), abs=1e-4), len(ids) - 1)


def test_no_start_token_names_the_option(model):
    with pytest.raises(ScoringError, match="--start-token"):
        load_scorer(model, tiny_tokenizer(bos_token=None, eos_token=None))


def test_a_span_is_scored_given_its_prefix(model, tokenizer):
    text = "The key here seems rusty."
    whole, prefix = (causal_score(model, tokenizer, part) for part in ("The key here seems", "The key here"))
    [score] = load_scorer(model, tokenizer).score_requests([Request(text, (13, 18))])
    assert score.logprob == pytest.approx(whole - prefix, abs=1e-4)


def test_a_token_across_the_border_is_counted_for_both_sentences(model, tokenizer):
    good, bad = "The keys", "The keyq"
    assert tokenizer.tokenize(good)[-1] == "Ġkeys"
    assert tokenizer.tokenize(bad)[-1] == "q"
    scores = load_scorer(model, tokenizer).score_requests([Request(good, (7, 8), bad), Request(bad, (7, 8), good)])
    margin = causal_score(model, tokenizer, good) - causal_score(model, tokenizer, bad)
    assert scores[0].logprob - scores[1].logprob == pytest.approx(margin, abs=1e-4)


def test_word_scores_are_the_steps_of_the_sentence_score(model, tokenizer):
    words = ["Zebras", "naïvely", "quibble!"]
    totals = [0, *(causal_score(model, tokenizer, " ".join(words[: n + 1])) for n in range(3))]
    [found] = load_scorer(model, tokenizer, convention="default").score_words([" ".join(words)])
    assert [word for word, *_ in found] == words
    assert [logprob for _, logprob, _ in found] == pytest.approx(torch.tensor(totals).diff().tolist(), abs=1e-3)


def test_text_past_the_context_is_refused_and_text_that_just_fits_is_not(tokenizer):
    scorer = load_scorer(tiny_model(max_position_embeddings=8), tokenizer)
    assert scorer.score_requests([Request("q" * 8)])[0].tokens == 8
    with pytest.raises(SentenceError, match=r"'qqqqqqqqq'.*9 tokens.*at most 8"):
        scorer.score(["The key", "q" * 9])


def test_nan_names_its_own_sentence_and_not_a_neighbour(tokenizer):
    model = tiny_model("llama")
    model.get_input_embeddings().weight.data[tokenizer.convert_tokens_to_ids("Z")] = torch.nan
    with pytest.raises(SentenceError, match=r"Zebras.*nan"):
        load_scorer(model, tokenizer).score(SENTENCES)


def test_a_bidirectional_model_is_not_scored_as_causal(tokenizer):
    config = transformers.BertConfig(vocab_size=VOCABULARY, hidden_size=32, num_attention_heads=4, num_hidden_layers=2)
    with pytest.raises(ScoringError, match="not causal"):
        load_scorer(transformers.BertLMHeadModel(config), tokenizer).score(SENTENCES)


def test_a_borrowed_model_is_scored_in_float32_without_dropout_and_handed_back(tokenizer):
    model = tiny_model(resid_pdrop=0.5).to(torch.bfloat16).train()
    model.transformer.h[0].eval()

    def state():
        modules = [(module, module.training, sorted(vars(module))) for module in model.modules()]
        weights = [(weight.data_ptr(), weight.dtype, weight.requires_grad) for weight in model.parameters()]
        return modules, weights, model.config._attn_implementation, torch.backends.cuda.matmul.fp32_precision

    before = state()
    with torch.autocast("cpu"):
        scores = load_scorer(model, tokenizer).score(SENTENCES)
    assert state() == before
    assert scores == expected(model.float().eval(), tokenizer, SENTENCES)


def test_half_precision_when_asked_keeps_the_log_softmax_in_float32(tokenizer):
    model = tiny_model("llama").to(torch.bfloat16)
    scorer = load_scorer(model, tokenizer, dtype="bfloat16")
    assert scorer.score(["A"]) == pytest.approx([causal_score(model, tokenizer, "A")], abs=1e-5)
    assert scorer.fast


@pytest.mark.parametrize("architecture", ["gpt2", "bloom"])
def test_batches_are_halved_when_memory_runs_out(architecture, tokenizer, caplog):
    model = tiny_model(architecture)

    def allocate(module, inputs):
        if inputs[0].numel() > 40:
            torch.empty(2**60)  # The allocator's real error.

    model.get_input_embeddings().register_forward_pre_hook(allocate)
    assert load_scorer(model, tokenizer).score(SENTENCES) == expected(model, tokenizer, SENTENCES)
    assert "Out of memory" in caplog.text
