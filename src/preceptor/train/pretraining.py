"""One pre-training run: tokenise, mix by token share, train, and measure learning and forgetting."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path

from preceptor.data.corpus import Source, anonymous_labels
from preceptor.data.origins import Origin
from preceptor.errors import UsageError
from preceptor.files import Json, iter_jsonl, read_json, write_json
from preceptor.metrics import measures
from preceptor.metrics.intervals import estimate, paired_difference
from preceptor.metrics.names import in_words
from preceptor.model.load import Model
from preceptor.model.packing import windows
from preceptor.model.source import ModelSource
from preceptor.privacy.fingerprints import Fingerprint
from preceptor.progress import progress
from preceptor.runs import Run
from preceptor.train import schedule
from preceptor.train.corpus import GENERAL, MEDICAL, Corpus
from preceptor.train.job import finish, load_for_training, new_trainer, save
from preceptor.train.loop import Trainer
from preceptor.train.memory import Workload
from preceptor.train.objectives import Example
from preceptor.train.settings import PretrainSettings
from preceptor.train.shards import Mixture, Shard, write_shard
from preceptor.train.world import World

log = logging.getLogger(__name__)
# The sources, under MEDICAL and GENERAL.
Sources = Mapping[str, Sequence[Source]]


def pretrain(run: Run, source: ModelSource, sources: Sources, settings: PretrainSettings) -> None:
    model = load_for_training(source, settings)
    length, renderer = min(settings.max_length, model.context_length), model.renderer
    written = World.current().on_main(lambda: _tokenised(run, sources, model, settings))
    shards = [
        Shard(_path(run, each["source"]), length, renderer.opening, renderer.ending) for each in written
    ]
    mixture = Mixture(shards, _counts(written, shards, settings), settings.seed)
    held_out = {kind: _held_out(written, kind, renderer.opening, length) for kind in sources}
    held_out = {kind: examples for kind, examples in held_out.items() if examples}
    mix = _mix(written, shards, mixture, settings)
    log.info("Training on %s.", ", ".join(f"{each['tokens']:,} tokens of {each['source']}" for each in mix))

    trainer = new_trainer(model, settings, run, Workload(length, length))
    before = _measured(trainer, held_out, "before")
    # The curve is only a guide, so it makes do with a quarter of the held-out text.
    position = trainer.fit(
        mixture,
        held_out.get(MEDICAL, [])[::4],
        "Pre-training",
        schedule.interleaved,
    )
    after = _measured(trainer, held_out, "after")

    trained = [_path(run, each["source"]).with_suffix(".jsonl") for each in mix if each["tokens"]]
    every = [*chain(*sources.values())]
    labels = anonymous_labels(every)
    written, mix = ([{**each, "source": labels[each["source"]]} for each in own] for own in (written, mix))
    summary = {
        "tokens": sum(each["tokens"] for each in mix),
        "mix": mix,
        **_perplexities(held_out, before, after),
    }
    summary["skipped"] = dict(sum((Counter(each["skipped"]) for each in written), Counter[str]()))
    summary["warnings"] = _warnings(written, mix, summary["comparisons"], held_out, settings)
    data = {
        "name": ", ".join(each["source"] for each in written),
        "train": sum(each["documents"] for each in written),
        "validation": sum(map(len, held_out.values())),
    }
    if not renderer.has_own_template:
        renderer.tokenizer.chat_template = None
    origins = [
        Origin.of(each.data, each.reading, each.sha256, documents=True)
        for each, taken in zip(every, mix, strict=True)
        if taken["tokens"]
    ]
    learned = map(Fingerprint.parse, chain.from_iterable(map(iter_jsonl, trained)))
    begun = save(trainer, position, data, origins, learned, source.system)
    summary = {**begun, **summary, "warnings": summary["warnings"] + begun["warnings"]}
    trainer.world.on_main(lambda: finish(run, summary))


def _path(run: Run, label: str) -> Path:
    return run.work / f"tokens-{label}.bin"


def _tokenised(run: Run, sources: Sources, model: Model, settings: PretrainSettings) -> list[Json]:
    written: list[Json] = []
    for kind, own in sources.items():
        records = [_path(run, each.label).with_suffix(".json") for each in own]
        missing = [(each, record) for each, record in zip(own, records, strict=True) if not record.exists()]
        if missing:
            with progress(f"Tokenising {kind} sources", len(missing)) as meter:
                corpus = Corpus.dividing(own, settings)
                for each, record in missing:
                    found = write_shard(
                        _path(run, each.label), each, corpus, model.renderer, 2 * settings.validation_tokens
                    )
                    write_json(record, {"source": each.label, "kind": kind, **found})
                    meter.advance()
        written += map(read_json, records)
    return written


def _counts(written: Sequence[Json], shards: Sequence[Shard], settings: PretrainSettings) -> list[int]:
    """An epoch is one pass over the medical text, and as much general text as makes up its share."""
    weights = [
        len(shard) * settings.repeats.get(each["source"], 1)
        for each, shard in zip(written, shards, strict=True)
    ]
    totals = {
        kind: sum(w for each, w in zip(written, weights, strict=True) if each["kind"] == kind)
        for kind in (MEDICAL, GENERAL)
    }
    if not totals[MEDICAL]:
        raise UsageError("No medical text is left to train on. Give more documents, or --validation 0.")
    share = settings.general_share
    scale = {MEDICAL: 1, GENERAL: totals[MEDICAL] * share / (1 - share) / (totals[GENERAL] or 1)}
    wanted = [weight * scale[each["kind"]] for each, weight in zip(written, weights, strict=True)]
    return [max(round(count), count > 0) for count in wanted]


def _mix(
    written: Sequence[Json], shards: Sequence[Shard], mixture: Mixture, settings: PretrainSettings
) -> list[Json]:
    """The tokens of each source that the run's steps really take."""
    steps, taken, sizes = (
        schedule.total_steps(len(mixture), settings),
        [0] * len(shards),
        [s.tokens for s in shards],
    )
    for index in chain.from_iterable(
        islice(schedule.batches(len(mixture), settings, schedule.interleaved), steps)
    ):
        number, place = mixture.locate(index)
        taken[number] += min(shards[number].length, sizes[number] - place * shards[number].length)
    return [
        {
            "source": each["source"],
            "kind": each["kind"],
            "available": size,
            "tokens": tokens,
            "share": tokens / sum(taken),
        }
        for each, size, tokens in zip(written, sizes, taken, strict=True)
    ]


def _held_out(written: Sequence[Json], kind: str, opening: int, length: int) -> list[Example]:
    documents = (
        (opening, *tokens) for each in written if each["kind"] == kind for tokens in each["held_out"]
    )
    return [Example(tuple(windows(tokens, length)), len(tokens) - 1) for tokens in documents]


def _measured(
    trainer: Trainer, held_out: Mapping[str, Sequence[Example]], when: str
) -> dict[str, list[float]]:
    return {
        kind: [
            sum(own)
            for own in trainer.stored_scores(
                f"{kind}-{when}", examples, f"Reading {kind} text {when} training"
            )
        ]
        for kind, examples in held_out.items()
    }


def _perplexities(held_out: Mapping[str, Sequence[Example]], before: Json, after: Json) -> Json:
    found: Json = {"results": [], "comparisons": [], "baselines": [], "details": []}
    for kind, examples in held_out.items():
        tokens = [example.answer_tokens for example in examples]
        names = {"benchmark": f"held-out {kind} text", "metric": "perplexity"}
        both = {
            when: measures.perplexity(own[kind], tokens)
            for when, own in (("before", before), ("after", after))
        }
        protocol = {"method": "likelihood", "tokens": sum(tokens)}
        for when, measure in both.items():
            found["results"].append(
                {"model": when, **names, **asdict(estimate(measure)), "protocol": protocol}
            )
            found["details"].append(
                {"model": when, "benchmark": names["benchmark"], "kind": "text", "skipped": {}, "counts": {}}
            )
        change = paired_difference(both["after"], both["before"])
        words = in_words("after", "before", "perplexity", change)
        found["comparisons"].append(
            {"a": "after", "b": "before", **names, **asdict(change), **words, "mismatch": []}
        )
    return found


def _warnings(
    written: Sequence[Json],
    mix: Sequence[Json],
    changes: Sequence[Json],
    held_out: Json,
    settings: PretrainSettings,
) -> list[str]:
    warnings = [
        f"Perplexity on {change['benchmark']} rose by {change['difference']:.2f}. Try a lower --lr"
        + (" or a larger --general-share." if GENERAL in change["benchmark"] else ".")
        for change in changes
        if change["outcome"] == "worse"
    ]
    if not any(each["kind"] == GENERAL for each in written):
        warnings.append("No --general text was given, so forgetting was neither countered nor measured.")
    if settings.validation and MEDICAL not in held_out:
        warnings.append("There was too little text to hold any out, so perplexity was not measured.")
    warnings += [
        f"{each['source']} was repeated {each['tokens'] / each['available']:.0f} times to make up its share."
        for each in mix
        if each["kind"] == GENERAL and each["tokens"] > 4 * each["available"]
    ]
    return warnings + [
        f"{each['source']} is too large to record in full, so `eval` may miss test items in it. "
        "Use `curate --against`."
        for each in written
        if not each["fingerprinted"]
    ]
