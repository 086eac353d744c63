import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import torch
import transformers
from tiny import SENTENCES, save_checkpoint, tiny_model, tiny_tokenizer

from minpairs.bench import MinpairsCallback, evaluate, load_results, plan
from minpairs.bench.sweep import team


@pytest.mark.parametrize("processes", range(1, 8))
@pytest.mark.parametrize("models", range(1, 6))
def test_every_model_and_every_process_has_work_and_models_are_split_first(models, processes):
    teams = [team(model, models, processes) for model in range(models)]
    loads = Counter(rank for ranks in teams for rank in ranks)
    assert all(teams)
    assert sorted(loads) == list(range(processes))
    assert sum(loads.values()) == max(models, processes)
    assert max(loads.values()) - min(loads.values()) <= 1


def test_a_sweep_goes_on_past_a_broken_checkpoint_and_notes_repeated_weights(cli, pairs, tmp_path):
    for step, seed in [(1, 1), (2, 2), (3, 3), (10, 3)]:
        save_checkpoint(tmp_path / "run" / f"checkpoint-{step}", seed=seed)
    (tmp_path / "run/checkpoint-2/model.safetensors").write_bytes(b"cut off")
    done = cli("run", tmp_path / "run", "--suite", pairs, "--out", tmp_path / "out", "--json")
    assert (done.status, [line["step"] for line in done.json]) == (1, [1, 3, 10])
    assert "1 of 4 models failed" in done.err.splitlines()[-1]
    assert "checkpoint-10 has the same weights as" in done.err


def test_a_sweep_ends_with_the_command_that_compares_its_steps(cli, pairs, tmp_path):
    for step in (1, 2):
        save_checkpoint(tmp_path / "run" / f"checkpoint-{step}", seed=step)
    hint = cli("run", tmp_path / "run", "--suite", pairs, "--out", tmp_path / "my $out").err.splitlines()[-1]
    assert "accuracy by step" in cli(*shlex.split(hint.partition("minpairs ")[2])).out


def test_a_missing_shard_is_reported_and_never_averaged_over(cli, checkpoint, pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "CHUNK_WORK", 100)
    arguments = ("run", checkpoint, "--suite", pairs, "--out", tmp_path / "out", "--json", "--shard")
    cli(*arguments, "2/3")
    waiting = cli(*arguments, "0/3")
    assert (waiting.out, list(tmp_path.glob("out/*/*.jsonl"))) == ("", [])
    assert "for want of shard 1/3." in waiting.err
    assert cli(*arguments, "1/3").json == [evaluate(checkpoint, pairs)[0].summary()]


WORKER = """
import os, signal, sys
from minpairs.bench import plan
from minpairs.bench.cli import main
from minpairs.bench.journal import Journal

plan.CHUNK_WORK = 100
add = Journal.add

def add_then_die(self, *arguments):
    add(self, *arguments)
    with open("chunks.log", "a") as log:
        print(os.environ["RANK"], file=log)
    if os.environ["RANK"] == os.environ.get("VICTIM"):
        os.kill(os.getpid(), signal.SIGKILL)

Journal.add = add_then_die
sys.exit(main())
"""


def test_two_processes_give_the_one_process_result_after_one_is_killed(checkpoint, pairs, tmp_path, monkeypatch):
    (tmp_path / "worker.py").write_text(WORKER)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*torchrun, "--nproc-per-node=2", "worker.py", "run", checkpoint, "--suite", pairs, "--json"]
    killed = subprocess.run(command, cwd=tmp_path, env=os.environ | {"VICTIM": "1"}, capture_output=True, text=True)
    assert (killed.returncode > 0, killed.stdout) == (True, "")
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert again.returncode == 0, again.stderr

    monkeypatch.setattr(plan, "CHUNK_WORK", 100)
    [alone] = evaluate(checkpoint, pairs)
    assert json.loads(again.stdout) == alone.summary()
    assert load_results(tmp_path / "minpairs-runs")[0].margins == pytest.approx(alone.margins, abs=1e-4)
    assert set((tmp_path / "chunks.log").read_text().split()) == {"0", "1"}
    assert "Resuming" in again.stderr


def train(folder, suite=None, **arguments):
    tokenizer = tiny_tokenizer()
    trainer = transformers.Trainer(
        tiny_model(initializer_range=0.02),
        transformers.TrainingArguments(
            folder,
            **{"max_steps": 6, "save_steps": 3, "logging_steps": 1, "learning_rate": 0.01} | arguments,
            per_device_train_batch_size=4,
            use_cpu=True,
            disable_tqdm=True,
        ),
        train_dataset=[tokenizer(sentence) for sentence in SENTENCES[::2]],
        data_collator=transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        processing_class=tokenizer,
    )
    if suite:
        trainer.add_callback(MinpairsCallback(trainer, suite, limit=2))
    trainer.train()
    return trainer


@pytest.mark.parametrize("arguments", [{}, {"bf16": True}, {"save_strategy": "epoch"}])
def test_the_callback_logs_what_a_sweep_finds_and_leaves_training_alone(arguments, cli, tmp_path):
    plain, watched = train(tmp_path / "plain", **arguments), train(tmp_path / "run", "grammar", **arguments)
    assert all(map(torch.equal, plain.model.parameters(), watched.model.parameters()))
    losses = [[entry["loss"] for entry in run.state.log_history if "loss" in entry] for run in (plain, watched)]
    assert losses[0] == losses[1]

    for step in (tmp_path / "run").glob("checkpoint-*"):  # Leave the tokenizer only in the parent.
        for path in step.glob("tokenizer*"):
            shutil.move(path, tmp_path / "run" / path.name)
    lines = cli("run", tmp_path / "run", "--suite", "grammar", "--limit", 2, "--out", tmp_path / "out", "--json").json
    logged = [entry for entry in watched.state.log_history if "minpairs/grammar" in entry]
    assert len(logged) == 2
    assert [(e["step"], e["minpairs/grammar"], e["minpairs/grammar/binding"]) for e in logged] == [
        (line["step"], line["accuracy"], line["by"]["phenomenon"]["binding"]["accuracy"]) for line in lines
    ]
