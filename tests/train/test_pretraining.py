import json
import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from preceptor import PretrainSettings
from preceptor.core.files import read_jsonl
from preceptor.data.corpus import find_sources
from preceptor.data.settings import DataSettings
from preceptor.train import schedule
from preceptor.train.documents import Corpus
from preceptor.train.shards import Mixture, Shard

OPENING, ENDING = 1, 2


def shard_of(folder, documents, length, name="tokens.bin"):
    np.array([token for document in documents for token in (*document, ENDING)], np.uint32).tofile(
        folder / name
    )
    return Shard(folder / name, length, OPENING, ENDING)


def documents(path, words, count=40, **more):
    draw = random.Random(words[0])
    return tiny.write_jsonl(
        path, [{"text": " ".join(draw.choices(words, k=40)), **more} for _ in range(count)]
    )


@given(
    st.lists(st.lists(st.integers(7, 99), min_size=1, max_size=30), min_size=1, max_size=8),
    st.integers(2, 20),
)
def test_every_token_is_scored_once_and_no_span_crosses_a_document(tmp_path_factory, texts, length):
    shard = shard_of(tmp_path_factory.mktemp("shard"), texts, length)
    examples = [shard.sequence(index) for index in range(len(shard))]
    spans = [span for example in examples for span in example.spans]
    assert [token for span in spans for token in span.continuation] == [
        t for text in texts for t in (*text, ENDING)
    ]
    assert all(ENDING not in span.inputs for span in spans)
    assert sum(span.prefix == (OPENING,) for span in spans) == len(texts)
    assert all(sum(len(span.inputs) for span in example.spans) == length for example in examples[:-1])


def test_a_packed_document_scores_as_it_does_alone(base, tmp_path):
    spans = shard_of(tmp_path, [[8, 9, 10], [8, 11]], 16).sequence(0).spans
    alone = torch.stack([tiny.plain_log_prob(tiny.plain_network(base), span) for span in spans])
    torch.testing.assert_close(tiny.load(base).scorer(spans), alone, atol=1e-4, rtol=0)


@given(st.integers(1, 500), st.text(max_size=3))
def test_the_order_visits_everything_once(size, seed):
    assert sorted(schedule.interleaved(size, seed)) == list(range(size))


def test_any_stretch_of_an_epoch_has_the_mix(tmp_path):
    shards = [shard_of(tmp_path, [[token] * size], 4, str(token)) for token, size in ((8, 1599), (9, 3999))]
    mixture = Mixture(shards, [400, 100], seed=0)
    assert len({mixture.locate(index) for index in range(500)}) == 500
    for batch in islice(schedule.batches(500, PretrainSettings(batch_size=50), schedule.interleaved), 10):
        assert 8 <= Counter(mixture.locate(index)[0] for index in batch)[1] <= 12


def test_held_out_text_shares_no_patient_or_copy_with_training(tmp_path):
    rows = [{"text": f"Note {n}.", "patient": f"p{n % 30}"} for n in range(90)] + [
        {"text": f"Leaflet {n % 30}."} for n in range(90)
    ]
    (source,) = find_sources([tiny.write_jsonl(tmp_path / "notes.jsonl", rows)], DataSettings())
    texts = list(Corpus.dividing([source], PretrainSettings(validation=0.2)).texts(source, Counter()))
    held, trained = (
        {each.document.group or each.text for each in texts if each.held_out is wanted}
        for wanted in (True, False)
    )
    assert len(held) == 12 and len(trained) == 48 and not held & trained


def test_one_long_text_is_held_out_by_the_passage_and_loses_nothing(tmp_path):
    (tmp_path / "book.txt").write_text(book := " ".join(map(str, range(9000))))
    (source,) = find_sources([tmp_path / "book.txt"], DataSettings())
    texts = list(Corpus.dividing([source], PretrainSettings()).texts(source, Counter()))
    assert "".join(each.text for each in texts) == book and sum(each.held_out for each in texts) == 1


@pytest.mark.parametrize("weights", [[], ["--full"]])
def test_it_learns_medicine_and_general_text_counters_forgetting(cli, base, tmp_path, figure, weights):
    medical = documents(tmp_path / "medical.jsonl", ["dose", "fever", "heparin"])
    general = documents(tmp_path / "general.jsonl", ["1914", "ZQ", "&&"])
    cli("curate", medical, general, "--out", tmp_path / "corpus")

    def trained(share):
        options = [
            "--general",
            f"{tmp_path / 'corpus'}:general",
            "--general-share",
            share,
            "--lr",
            1e-2,
            *weights,
        ]
        return cli(
            "pretrain",
            tmp_path / "corpus",
            "--model",
            base,
            "--out",
            tmp_path / str(share),
            "--max-length",
            64,
            *options,
        )

    def perplexity(summary, when, kind):
        return figure(summary, "perplexity", model=when, benchmark=f"held-out {kind} text")["value"]

    mixed, alone = trained(0.2), trained(0)
    assert [each["share"] for each in mixed["mix"]] == pytest.approx([0.8, 0.2], abs=0.015)
    assert alone["tokens"] == alone["mix"][0]["available"]
    assert perplexity(mixed, "after", "medical") < perplexity(mixed, "before", "medical") / 2
    assert perplexity(mixed, "after", "general") < perplexity(alone, "after", "general")
    compared = cli("compare", tmp_path / "0.2", tmp_path / "0")
    pair = {"a": f"after ({tmp_path / '0'})", "b": f"after ({tmp_path / '0.2'})"}
    difference = figure(compared, "perplexity", "comparisons", benchmark="held-out general text", **pair)
    assert difference["difference"] == pytest.approx(
        perplexity(alone, "after", "general") - perplexity(mixed, "after", "general")
    )
    seen = cli("eval", medical, "--model", tmp_path / "0.2")["details"][0]["counts"]["seen"]
    assert seen == 38 == len(read_jsonl(tmp_path / "0/trained_on.jsonl"))
    assert "Tokens trained on" in open(cli("report", tmp_path / "0.2")["report"]).read()  # noqa: PTH123, SIM115


def test_a_base_model_gains_no_chat_template_and_questions_are_refused(cli, models, tmp_path):
    arguments = ("--model", models(template=None), "--out", tmp_path / "run", "--max-steps", 1)
    chats = tiny.write_jsonl(tmp_path / "qa.jsonl", [{"question": "Why?", "answer": "Because."}])
    assert "preceptor sft" in cli("pretrain", chats, *arguments, code=2)["error"]
    found = cli("pretrain", documents(tmp_path / "notes.jsonl", ["a", "b"]), *arguments)
    assert "--general" in found["warnings"][0]
    assert not tiny.load(tmp_path / "run").renderer.has_own_template


def test_the_published_chain_passes_a_dry_run(cli, real_data):
    assert len(cli("run", "lite-me-llama", "--dry-run")["stages"]) == 6


def test_the_published_chain_runs_on_other_data_with_a_small_model(cli, base, tmp_path):
    words = " ".join(["word"] * 25)
    data = {
        "corpus": documents(tmp_path / "medical.jsonl", ["dose", "fever", "heparin"]),
        "web": documents(tmp_path / "web.jsonl", ["river", "castle", "song"]),
        "instructions": tiny.write_jsonl(
            tmp_path / "qa.jsonl", [{"question": f"{n} {words}", "answer": words} for n in range(4)]
        ),
        "eval": tiny.write_jsonl(
            tmp_path / "exam.jsonl",
            [{"question": "Which of these is it?", "options": ["x", "y"], "answer": "A"}],
        ),
    }
    changes = [f"--set={stage}.data={path}" for stage, path in data.items()]
    changes += [f"--set={stage}.against={data['eval']}" for stage in list(data)[:3]]
    found = cli("run", "lite-me-llama", "--model", base, "--out", tmp_path / "run", *changes)
    assert [row["model"] for row in found["results"] if row["metric"] == "accuracy"] == [
        "base",
        "pretrain",
        "sft",
    ]
    assert json.loads((tmp_path / "run/sft/run.json").read_text())["parent"]["command"] == "pretrain"
