"""The steps that datatrove runs. A dropped row travels on with its reason, to be kept aside."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np
from datatrove.data import Document
from datatrove.pipeline.base import PipelineStep
from loguru import logger

from preceptor.core.files import Json, as_jsonl, replacing, write_json
from preceptor.curate.differences import EXACT, NEAR
from preceptor.curate.duplicates import SIGNATURE, find_duplicates, signature
from preceptor.curate.plan import Plan
from preceptor.curate.repair import asked_and_answered, repaired
from preceptor.curate.tally import BENCHMARK_ITEM, Tally
from preceptor.curate.words import Hashes, hashed, trigrams, words_of
from preceptor.data.curated import DATA_FOLDER, REJECTS_FOLDER, data_file
from preceptor.data.read.stream import Unusable
from preceptor.data.records import Text
from preceptor.data.texts import texts_of, with_texts
from preceptor.privacy.scrub_records import scrubbed_records, with_fields

# datatrove logs the values of variables with a failure, and those would be patients' text.
logger.disable("datatrove")
Documents = Iterator[Document]


class Step(PipelineStep):  # type: ignore[misc]
    type = "Preceptor"

    def __init__(self, plan: Plan) -> None:
        self.name = type(self).__name__
        super().__init__()
        self.plan = plan

    def run(self, data: Documents, rank: int = 0, world_size: int = 1) -> Documents:
        for document in data:
            row = document.metadata
            row["reason"] = row["reason"] or self.verdict(row)
            yield document

    def verdict(self, row: Json) -> str | None:
        """Why the row is dropped, or None to keep it."""
        raise NotImplementedError


class Read(Step):
    def run(self, data: Documents, rank: int = 0, world_size: int = 1) -> Documents:
        for source, part in self.plan.tasks[rank]:
            for found in source.read([part], self.plan.settings.keep_empty):
                if isinstance(found, Unusable):
                    record = {"id": found.id, "text": found.text}
                    row: Json = {"kind": None, "reason": found.reason, "detail": found.error}
                    row["warning"] = found.warning
                else:
                    record, row = found.to_json(), {"kind": found.kind, "reason": None, "detail": ""}
                row["as_read"] = Text(id=found.id, text=found.text) if isinstance(found, Unusable) else found
                row |= {"record": record, "source": source.label, "instruction": source.instruction}
                yield Document("", found.id, metadata=row)


class Repair(Step):
    def verdict(self, row: Json) -> str | None:
        mended = with_texts(row["record"], repaired)
        row["repaired"] = list(texts_of(mended)) != list(texts_of(row["record"]))
        _hold(row, mended)
        return None


class Filter(Step):
    """Only what is plainly not language goes: rules for the web would drop dose tables and notes."""

    def verdict(self, row: Json) -> str | None:
        text, hashes, least = row["text"], row["hashes"], self.plan.settings.min_tokens
        if not len(hashes):
            return "no words"
        if text.count("\ufffd") > max(3, len(text) / 20):
            return "garbled"
        if len(hashes) > 100 and _distinct(trigrams(hashes)) < len(hashes) / 10:
            return "repetitive"
        if least and row["kind"] != "choice":
            sides = asked_and_answered(row["record"])
            count = self.plan.count_tokens or (lambda side: len(words_of(side)))
            if any(count(side) < least for side in sides if side):
                return f"under {least} tokens"
        return None


class Decontaminate(Step):
    def verdict(self, row: Json) -> str | None:
        row["overlap"] = self.plan.test_items and self.plan.test_items.found_in(row["hashes"], row["asked"])
        return BENCHMARK_ITEM if row["overlap"] else None


class Scrub(Step):
    """It runs on dropped rows too, and before anything is written."""

    def run(self, data: Documents, rank: int = 0, world_size: int = 1) -> Documents:
        plan = self.plan
        assert plan.find_names and plan.key
        documents, ahead = tee(data)
        mended = (
            (with_fields(each.metadata["as_read"], each.metadata["record"]), f"{rank}-{number}")
            for number, each in enumerate(ahead, 1)
        )
        results = scrubbed_records(mended, plan.salt, plan.key, plan.find_names)
        for document, (clean, counts) in zip(documents, results, strict=True):
            row = document.metadata
            row["scrubbed"] = counts
            row["detail"] = row["warning"] = ""
            _hold(row, clean.to_json())
            yield document


class Stage(Step):
    """Writes the rows, and the signatures of those still kept, for the search for duplicates."""

    def run(self, data: Documents, rank: int = 0, world_size: int = 1) -> Documents:
        with (
            replacing(self.plan.staged(rank, "jsonl")) as lines,
            replacing(self.plan.staged(rank, "sig")) as signed,
        ):
            with lines.open("wb") as stream, signed.open("wb") as signatures:
                for row in (document.metadata for document in data):
                    if not row["reason"]:
                        entry = (
                            rank,
                            stream.tell(),
                            *signature(row["kind"], row["asked"], row["text"], row["hashes"]),
                        )
                        signatures.write(np.array([entry], SIGNATURE).tobytes())
                        row["tokens"] = (
                            self.plan.count_tokens(row["text"])
                            if self.plan.count_tokens
                            else len(row["hashes"])
                        )
                    stored = {key: row[key] for key in _STORED if row.get(key)}
                    stream.write(as_jsonl([stored]).encode())
            signatures_by_task = np.fromfile(signed, SIGNATURE)
            signatures_by_task[np.argsort(signatures_by_task["family"], kind="stable")].tofile(signed)
        return iter(())


_STORED = (
    "record",
    "kind",
    "source",
    "instruction",
    "reason",
    "detail",
    "warning",
    "tokens",
    "repaired",
    "scrubbed",
    "overlap",
)
DUPLICATE = np.dtype(
    [("task", "<u4"), ("offset", "<u8"), ("of_task", "<u4"), ("of_offset", "<u8"), ("near", "?")]
)


class FindDuplicates(Step):
    """Each task takes one range of the families, from every task's signatures."""

    def run(self, data: Documents, rank: int = 0, world_size: int = 1) -> Documents:
        plan, own = self.plan, [np.empty(0, SIGNATURE)]
        bounds = np.array([2**64 * rank // world_size, 2**64 * (rank + 1) // world_size - 1], np.uint64)
        for path in (plan.staged(task, "sig") for task in range(len(plan.tasks))):
            if path.stat().st_size:
                stored = np.memmap(path, SIGNATURE, "r")
                families = stored["family"]
                own.append(
                    np.array(stored[bisect_left(families, bounds[0]) : bisect_right(families, bounds[1])])
                )
        signatures = np.concatenate(own)
        signatures = signatures[np.lexsort((signatures["offset"], signatures["task"]))]
        places: Any = signatures[["task", "offset"]]

        @lru_cache(maxsize=64)
        def text_at(index: int) -> str:
            return "\n".join(asked_and_answered(_staged_row(plan, *places[index])["record"]))

        found = [
            (*places[index], *places[earlier], reason == NEAR)
            for index, earlier, reason in find_duplicates(signatures, text_at, plan.settings.similarity)
        ]
        with replacing(plan.duplicates(rank)) as scratch, scratch.open("wb") as stream:
            np.save(stream, np.array(sorted(found), DUPLICATE))
        return iter(())


class Write(Step):
    def run(self, data: Documents, rank: int = 0, world_size: int = 1) -> Documents:
        tally, streams = Tally(), dict[Path, Any]()
        with ExitStack() as files:
            for row in self._rows(rank):
                tally.add(row)
                record = row["record"]
                if reason := row.get("reason"):
                    folder = self.plan.out / REJECTS_FOLDER / re.sub(r"\W+", "-", reason).strip("-")
                    path = folder / f"{rank:05}.jsonl"
                    record |= {
                        key: row[key]
                        for key in ("source", "reason", "detail", "overlap", "duplicate_of")
                        if key in row
                    }
                else:
                    path = self.plan.out / DATA_FOLDER / data_file(row["source"], row["kind"], rank)
                    record = _instructed(record, row.get("instruction"))
                if path not in streams:
                    streams[path] = files.enter_context(
                        files.enter_context(replacing(path)).open("w", encoding="utf-8")
                    )
                streams[path].write(as_jsonl([record]))
        write_json(self.plan.tally(rank), tally.to_json())
        return iter(())

    def _rows(self, task: int) -> Iterator[Json]:
        duplicates: dict[int, tuple[int, ...]] = {}
        for finder in range(len(self.plan.tasks)):
            found = np.load(self.plan.duplicates(finder), mmap_mode="r")
            start, end = bisect_left(found["task"], task), bisect_right(found["task"], task)
            duplicates |= {entry[1]: entry[2:] for entry in found[start:end].tolist()}
        offset = 0
        with self.plan.staged(task, "jsonl").open("rb") as stream:
            for line in stream:
                row = json.loads(line)
                if offset in duplicates:
                    *place, near = duplicates[offset]
                    original = _staged_row(self.plan, *place)
                    row["reason"] = NEAR if near else EXACT
                    row["duplicate_of"] = {"source": original["source"], "id": original["record"]["id"]}
                offset += len(line)
                yield row


def _distinct(hashes: Hashes) -> int:
    ordered = np.sort(hashes)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def _hold(row: Json, record: Json) -> None:
    """Sets a row's record, and what the later steps compare it by."""
    asked, answered = asked_and_answered(record)
    text = f"{asked}\n{answered}"
    row.update(record=record, asked=asked, text=text, hashes=hashed(text))


def _staged_row(plan: Plan, task: int, offset: int) -> Json:
    with plan.staged(task, "jsonl").open("rb") as stream:
        stream.seek(offset)
        row: Json = json.loads(stream.readline())
    return row


def _instructed(record: Json, instruction: str | None) -> Json:
    """The prompt is added last, so that it makes no row look longer, or like another, or unlike its copy."""
    turns = record.get("messages") or record.get("prompt") or ()
    first = next((turn for turn in turns if turn["role"] == "user"), None)
    if first and instruction:
        first["content"] = f"{instruction}\n\n{first['content']}"
    return record
