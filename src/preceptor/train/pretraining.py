"""One pre-training run: tokenise, mix by token share, train, and measure learning and forgetting."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import iter_jsonl, read_json, write_json
from preceptor.core.progress import progress
from preceptor.core.results import Protocol
from preceptor.core.run_record import DataRecord
from preceptor.core.runs import Run
from preceptor.core.summaries import MixedSource, TrainingSummary
from preceptor.data.corpus import anonymous_labels
from preceptor.data.origins import Origin
from preceptor.evaluate.logs import EvalLog, write_items
from preceptor.evaluate.summarise import summarise
from preceptor.evaluate.tasks.perplexity import PassageItem, Perplexity
from preceptor.model.loading import Model
from preceptor.model.packing import windows
from preceptor.model.source import ModelSource
from preceptor.privacy.fingerprints import Fingerprint
from preceptor.train import schedule
from preceptor.train.distributed import Processes
from preceptor.train.documents import Corpus
from preceptor.train.fitting import finish, load_for_training, new_trainer, save
from preceptor.train.loop import Trainer
from preceptor.train.memory import Workload
from preceptor.train.methods.pretrain import GENERAL, MEDICAL, Corpora, Pretrain, PretrainSettings
from preceptor.train.objectives import Example
from preceptor.train.shards import Mixture, Shard, Tokenised, write_shard

log = logging.getLogger(__name__)
# The held-out examples of each kind of text that has any.
HeldOut = Mapping[str, Sequence[Example]]


def fit_documents(method: Pretrain, run: Run, source: ModelSource, corpora: Corpora) -> None:
    settings = method.settings
    model = load_for_training(source, settings, run)
    length, renderer = min(settings.max_length, model.context_length), model.renderer
    written = Processes.current().on_main(lambda: _tokenised(run, corpora, model, settings))
    shards = [Shard(_path(run, each.source), length, renderer.opening, renderer.ending) for each in written]
    mixture = Mixture(shards, _counts(written, shards, settings), settings.seed)
    held_out = _held_out(written, renderer.opening, length)
    mix = _mix(written, shards, mixture, settings)
    log.info("Training on %s.", ", ".join(f"{each.tokens:,} tokens of {each.source}" for each in mix))

    trainer = new_trainer(method, model, run, Workload(length, length))
    before = _measured(trainer, held_out, "before")
    # The curve is only a guide, so it makes do with a quarter of the held-out text.
    trainer.fit(mixture, held_out.get(MEDICAL, [])[::4], "Pre-training", schedule.interleaved)
    after = _measured(trainer, held_out, "after")

    used = [each for each, taken in zip(corpora.sources, mix, strict=True) if taken.tokens]
    origins = [Origin.of(each.data, each.reading, each.sha256, documents=True) for each in used]
    learned = (line for each in used for line in iter_jsonl(_path(run, each.label).with_suffix(".jsonl")))
    labels = anonymous_labels(corpora.sources)
    for stored, mixed in zip(written, mix, strict=True):
        stored.source = mixed.source = labels[stored.source]
    data = DataRecord(
        name=", ".join(labels.values()),
        train=sum(each.documents for each in written),
        validation=sum(map(len, held_out.values())),
    )
    if not renderer.has_own_template:
        renderer.tokenizer.chat_template = None
    summary = save(method, trainer, data, origins, map(Fingerprint.parse, learned), source.system)
    logs = [each for both in zip(before, after, strict=True) for each in both]
    summary.add(summarise(logs))
    trainer.processes.on_main(lambda: write_items(run.folder, logs))
    summary.mix, summary.tokens = mix, sum(each.tokens for each in mix)
    summary.skipped = dict(sum((Counter(each.skipped) for each in written), Counter[str]()))
    summary.warnings = [*_warnings(summary, written, held_out, settings), *summary.warnings]
    trainer.processes.on_main(lambda: finish(method, run, summary))


def _path(run: Run, label: str) -> Path:
    return run.work / f"tokens-{label}.bin"


def _tokenised(run: Run, corpora: Corpora, model: Model, settings: PretrainSettings) -> list[Tokenised]:
    def record(label: str) -> Path:
        return _path(run, label).with_suffix(".json")

    for kind, sources in corpora.by_kind.items():
        missing = [each for each in sources if not record(each.label).exists()]
        if not missing:
            continue
        with progress(f"Tokenising {kind} sources", len(missing)) as meter:
            corpus, most_held_out = Corpus.dividing(sources, settings), 2 * settings.validation_tokens
            for each in missing:
                found = write_shard(_path(run, each.label), each, kind, corpus, model.renderer, most_held_out)
                write_json(record(each.label), found.to_json())
                meter.advance()
    return [Tokenised.parse(read_json(record(each.label))) for each in corpora.sources]


def _counts(written: Sequence[Tokenised], shards: Sequence[Shard], settings: PretrainSettings) -> list[int]:
    """An epoch is one pass over the medical text, and as much general text as makes up its share."""
    weights = [
        len(shard) * settings.repeats.get(each.source, 1) for each, shard in zip(written, shards, strict=True)
    ]
    totals = {
        kind: sum(weight for each, weight in zip(written, weights, strict=True) if each.kind == kind)
        for kind in (MEDICAL, GENERAL)
    }
    if not totals[MEDICAL]:
        raise UsageError("No medical text is left to train on. Give more documents, or --validation 0.")
    share = settings.general_share
    scale = {MEDICAL: 1, GENERAL: totals[MEDICAL] * share / (1 - share) / (totals[GENERAL] or 1)}
    wanted = [weight * scale[each.kind] for each, weight in zip(written, weights, strict=True)]
    return [max(1, round(count)) if count else 0 for count in wanted]


def _mix(
    written: Sequence[Tokenised], shards: Sequence[Shard], mixture: Mixture, settings: PretrainSettings
) -> list[MixedSource]:
    """The tokens of each source that the run's steps really take."""
    sizes, taken = [shard.tokens for shard in shards], [0] * len(shards)
    batches = schedule.batches(len(mixture), settings, schedule.interleaved)
    for index in chain.from_iterable(islice(batches, schedule.total_steps(len(mixture), settings))):
        number, place = mixture.locate(index)
        taken[number] += min(shards[number].length, sizes[number] - place * shards[number].length)
    return [
        MixedSource(
            source=each.source, kind=each.kind, available=size, tokens=tokens, share=tokens / sum(taken)
        )
        for each, size, tokens in zip(written, sizes, taken, strict=True)
    ]


def _held_out(written: Sequence[Tokenised], opening: int, length: int) -> HeldOut:
    found: dict[str, list[Example]] = {}
    for each in written:
        for tokens in each.held_out:
            found.setdefault(each.kind, []).append(
                Example(tuple(windows((opening, *tokens), length)), len(tokens))
            )
    return found


def _measured(trainer: Trainer, held_out: HeldOut, when: str) -> list[EvalLog]:
    logs = []
    for kind, examples in held_out.items():
        scores = trainer.stored_scores(f"{kind}-{when}", examples, f"Reading {kind} text {when} training")
        # These stay beside the model, with which an exact figure would confirm a guess at the text.
        items = [
            PassageItem(id=str(number), log_prob=round(sum(own), 1), tokens=example.answer_tokens)
            for number, (own, example) in enumerate(zip(scores, examples, strict=True), 1)
        ]
        protocol: Protocol = {"method": "likelihood", "tokens": sum(item.tokens for item in items)}
        logs.append(EvalLog(when, f"held-out {kind} text", Perplexity, protocol, items))
    return logs


def _warnings(
    summary: TrainingSummary, written: Sequence[Tokenised], held_out: HeldOut, settings: PretrainSettings
) -> Iterator[str]:
    for change in summary.comparisons:
        if change.outcome == "worse":
            fix = (
                "a lower --lr or a larger --general-share" if GENERAL in change.benchmark else "a lower --lr"
            )
            yield f"Perplexity on {change.benchmark} rose by {change.difference:.2f}. Try {fix}."
    if not any(each.kind == GENERAL for each in written):
        yield "No --general text was given, so forgetting was neither countered nor measured."
    if settings.validation and MEDICAL not in held_out:
        yield "There was too little text to hold any out, so perplexity was not measured."
    for mixed in summary.mix or ():
        if mixed.kind == GENERAL and mixed.tokens > 4 * mixed.available:
            yield (
                f"{mixed.source} was repeated {mixed.tokens / mixed.available:.0f} times to make up "
                f"its share."
            )
    for each in written:
        if not each.fingerprinted:
            yield (
                f"{each.source} is too large to record in full, so `eval` may miss test items in it. "
                "Use `curate --against`."
            )
