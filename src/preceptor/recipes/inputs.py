"""Every stage of a recipe gets its data here: without the test rows, and scrubbed if that was asked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, as_jsonl, digest, write_new
from preceptor.data.corpus import HELD_OUT, Source, distinct, find_sources, split_label
from preceptor.data.load import combine, load_data
from preceptor.data.origins import Origin, files_digest
from preceptor.data.records import Chat, Dataset, Preference, Record, Text
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.sources import is_in_catalog, locate, without_split
from preceptor.privacy.history import History
from preceptor.privacy.keys import own_key
from preceptor.privacy.matching import HeldOut
from preceptor.recipes.earlier_splits import note_homes
from preceptor.recipes.recipe import Recipe
from preceptor.recipes.scrubbing import Scrubber
from preceptor.recipes.splitting import split_data
from preceptor.recipes.stages import PAIR, TEST, TRAIN, VALIDATION, Stage
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.reader import load_scenarios
from preceptor.triage.settings import SweepSettings


class RecipeData:
    def __init__(self, recipe: Recipe, pool: Dataset | None, out: Path, history: History) -> None:
        """Checks every stage's data before any model loads. Nothing is written, and nothing large is read."""
        self._recipe, self._out, self._settings = recipe, out, recipe.settings
        self.parts = split_data(recipe, pool, history)
        self._scrubber: Scrubber | None = None
        # Other DATA that is held in memory, by its name and whether it is examined on.
        self._own: dict[tuple[str, bool], Dataset] = {}
        for stage in recipe.stages:
            for name in _names_in(stage):
                self._check(stage, name)
        self._test_rows = self._tested()
        self._is_held_out = HeldOut(self._test_rows, own_key()) if self._test_rows else None

    def write(self, scrubber: Scrubber | None) -> None:
        """Put the splits in the run's folder, where an audit looks for them."""
        note_homes(self._recipe, {name: part.records for name, part in self.parts.items()})
        if scrubber:
            self._scrubber, self.parts = scrubber, scrubber.parts(self.parts)
            for number, ((name, examined), dataset) in enumerate(self._own.items(), 1):
                if not self._is_public(name):
                    learned = dataset if examined else self._without_test_rows(dataset)
                    clean = scrubber.dataset(learned, f"source_{number}")
                    self._own[name, examined] = self._stored({clean.name: clean})[clean.name]
            if self._test_rows:
                self._is_held_out = HeldOut([*self._test_rows, *self._tested()], own_key())
        self.parts = self._stored(self.parts)

    def known(self, stage: Stage, name: str) -> Dataset | None:
        """None for what an earlier stage has yet to write."""
        if name in self.parts:
            return self.parts[name]
        if self.writer(stage, name):
            return None
        examined = stage.kind.examines
        if self._is_the_split_data(name):
            return self.parts[TEST] if examined else self._all_but_test()
        return self._own[name, examined] if examined else self._without_test_rows(self._own[name, examined])

    def dataset(self, stage: Stage, name: str) -> Dataset:
        if known := self.known(stage, name):
            return known if stage.kind.method and stage.kind.method.reads_marks else _only_good(known)
        writer = self.writer(stage, name)
        if writer and writer.kind.writes == "pairs":
            return load_data(self._out / f"{name}.jsonl", purpose=Purpose.TRAIN)
        return load_data(self._out / name, DataSettings(system=self._settings.system), Purpose.TRAIN)

    def joined(self, stage: Stage, datasets: Sequence[Dataset]) -> Dataset:
        """Splits keep their ids. Training on them is validated on the rows that the model is chosen on."""
        if not set(stage.data) <= self.parts.keys():
            return combine(datasets)
        validates = stage.kind.method and "validation" not in stage.settings.model_fields_set
        held = (
            self.parts[VALIDATION].records
            if validates and VALIDATION in self._chosen_on() & self.parts.keys()
            else ()
        )
        return replace(
            datasets[0],
            records=[*(record for each in datasets for record in each.records), *held],
            skipped=sum((each.skipped for each in datasets), Counter[str]()),
            held_out=frozenset(record.id for record in held),
        )

    def is_reused(self, stage: Stage) -> bool:
        """Whether the recipe itself gives this stage rows that an earlier one trained on."""
        earlier = self._recipe.stages[: self._recipe.stages.index(stage)]
        return any(each.kind.method and set(each.data) & set(stage.data) for each in earlier)

    def sources(self, stage: Stage, names: Sequence[str], kind: str) -> list[Source]:
        found: list[Source] = []
        for given in names:
            label, name = split_label(given)
            if name in self.parts or self._is_the_split_data(name):
                found.append(self._split_source(name, label, kind))
            elif writer := self.writer(stage, name):
                written = self._out / (f"{name}.jsonl" if writer.kind.writes == "pairs" else name)
                found += find_sources([f"{label}={written}" if label else written], DataSettings(), kind=kind)
            else:
                seed = getattr(stage.settings, "seed", 0)
                for source in find_sources([given], self._reading(name), self._out, seed, kind):
                    found.append(
                        self._admitted(replace(source, is_held_out=self._is_held_out), name, len(found))
                    )
        return found

    def shown(self, name: str) -> str:
        """A file may be named after its patient."""
        label, data = split_label(name)
        is_file = self._settings.scrub and Path(without_split(data)[0]).expanduser().exists()
        is_stage = data.partition(":")[0] in (*self.parts, *(stage.name for stage in self._recipe.stages))
        return (label or "own data") if is_file and not is_stage else name

    def sizes(self) -> dict[str, int]:
        return {name: len(part.records) for name, part in self.parts.items()}

    def identity(self) -> Json:
        return {name: part.identity() for name, part in self.parts.items()}

    def _check(self, stage: Stage, given: str) -> None:
        name, examined = split_label(given)[1] if stage.kind.reads == "stream" else given, stage.kind.examines
        if stage.kind.reads == "scenarios":
            assert isinstance(stage.settings, SweepSettings)
            load_scenarios([name], Attributes(stage.settings.attributes))
            self._require_scrubbable(stage, [name, *stage.settings.examples])
            return
        self._require_scrubbable(stage, list(filter(None, [getattr(stage.settings, "examples", None)])))
        writer = self.writer(stage, name)
        if name == TEST and not examined:
            raise UsageError(f"Stage {stage.name} would learn from the test split. Give it other data.")
        if name in self._chosen_on() and (stage.kind.method or stage.kind.writes):
            raise UsageError(f"Stage {stage.name} would learn from {name}, on which the model is chosen.")
        if name in (TRAIN, PAIR, TEST, stage.kind.split) and name not in self.parts:
            raise UsageError(f"Stage {stage.name} needs a split named {name}. Add it under `split`.")
        is_split = name in self.parts or self._is_the_split_data(name)
        if stage.kind.reads == "stream" or (writer and writer.kind.writes == "corpus"):
            if not (is_split or writer or is_in_catalog(name) or name.startswith("hf:")):
                locate(name, Purpose.TRAIN, self._out, mixed=True)
            return
        if not (is_split or writer or (name, examined) in self._own):
            purpose = Purpose.TEST if examined else getattr(stage.settings, "purpose", Purpose.TRAIN)
            users = (each.kind.method for each in self._recipe.stages if name in each.data and not examined)
            keeps_bad = any(method and method.reads_marks for method in users)
            reading = self._reading(name).model_copy(
                update={"system": self._settings.system, "limit": self._settings.limit}
            )
            self._own[name, examined] = load_data(
                name, reading, purpose, seed=self._settings.seed, keeps_bad=keeps_bad
            )
        if writer:
            kind = Preference.kind
        else:
            kind = (self.parts.get(name) or self._own.get((name, examined)) or self.parts[TEST]).kind
        if kind not in stage.kind.takes:
            raise UsageError(f"Stage {stage.name} cannot use {name}, which holds {kind} records.")

    def _require_scrubbable(self, stage: Stage, names: Sequence[str]) -> None:
        for name in names:
            if self._settings.scrub and not is_in_catalog(name):
                raise UsageError(
                    f"--scrub cannot reach {name}, which stage {stage.name} reads by itself. "
                    "Run that stage in a recipe of its own."
                )

    def writer(self, stage: Stage, name: str) -> Stage | None:
        """The earlier stage that `name` stands for. A curate stage may be given as STAGE:SOURCE."""
        earlier = self._recipe.stages[: self._recipe.stages.index(stage)]
        own = (each for each in earlier if each.kind.writes and each.name == name.partition(":")[0])
        return next(own, None)

    def _is_the_recipes_own(self, name: str) -> bool:
        own = self._settings.data
        return own is not None and Path(name).expanduser().resolve() == Path(own).expanduser().resolve()

    def _is_the_split_data(self, name: str) -> bool:
        return TEST in self.parts and len(self.parts) > 1 and self._is_the_recipes_own(name)

    def _is_public(self, name: str) -> bool:
        return is_in_catalog(name) and not self._is_the_recipes_own(name)

    def _reading(self, name: str) -> DataSettings:
        """The recipe's column names describe its own `data`, and no other."""
        fields = DataSettings.model_fields if self._is_the_recipes_own(name) else ()
        return DataSettings(**{key: getattr(self._settings, key) for key in fields})

    def _tested(self) -> list[Record]:
        """The test split, and whatever else is examined on and given to no other stage."""
        learned = {
            name for stage in self._recipe.stages if not stage.kind.examines for name in _names_in(stage)
        }
        examined = {name for stage in self._recipe.stages if stage.kind.examines for name in stage.data}
        sets = [part for name, part in self.parts.items() if name == TEST or name in examined - learned]
        sets += [
            own
            for (name, is_examined), own in self._own.items()
            if is_examined and (name not in learned or own.split)
        ]
        return [record for dataset in sets for record in dataset.records]

    def _without_test_rows(self, dataset: Dataset) -> Dataset:
        kept = [record for record in dataset.records if not (self._is_held_out and self._is_held_out(record))]
        if not kept:
            raise UsageError(f"Every row of {dataset.name} is a test row, or is of a test row's patient.")
        skipped = dataset.skipped + Counter({HELD_OUT: len(dataset.records) - len(kept)})
        return replace(dataset, records=kept, skipped=skipped)

    def _chosen_on(self) -> set[str]:
        return {name for stage in self._recipe.stages if stage.kind.chooses for name in stage.data}

    def _all_but_test(self) -> Dataset:
        others = [part for name, part in self.parts.items() if name not in (TEST, *self._chosen_on())]
        return replace(others[0], records=[record for part in others for record in part.records])

    def _split_source(self, name: str, label: str, kind: str) -> Source:
        """For pre-training, a question and its answer make one document."""
        dataset = self.parts.get(name) or self._all_but_test()
        records = [_as_document(each) if kind == Text.kind else each for each in dataset.records]
        label = label or (name if name in self.parts else "data")
        file = self._out / "data" / f"{label}.{kind or 'all'}.jsonl"
        write_new(file, as_jsonl(record.to_json() for record in records))
        (source,) = find_sources([f"{label}={file}"], DataSettings())
        return source

    def _admitted(self, source: Source, name: str, place: int) -> Source:
        if not self._scrubber or self._is_public(name):
            return source
        label = source.label if source.named else f"source_{place + 1}"
        folder = self._out / "data" / f"{label}.{digest(source.identity())[:12]}"
        self._scrubber.source(source, folder)
        (clean,) = find_sources([f"{label}={folder}"], DataSettings())
        return replace(clean, instruction=source.instruction, is_held_out=self._is_held_out)

    def _stored(self, datasets: dict[str, Dataset]) -> dict[str, Dataset]:
        origins, reading = [], DataSettings(system=self._settings.system)
        for name, dataset in datasets.items():
            file = self._out / "data" / f"{name}.jsonl"
            write_new(file, as_jsonl(record.to_json() for record in dataset.records))
            origins.append(Origin.of(file, reading, files_digest([file])))
        return {name: replace(dataset, origins=origins) for name, dataset in datasets.items()}


@dataclass(frozen=True)
class StageData:
    """One stage's part of a recipe's data."""

    data: RecipeData
    stage: Stage

    def datasets(self) -> list[Dataset]:
        return [self.data.dataset(self.stage, name) for name in self.stage.data]

    def dataset(self) -> Dataset:
        return self.data.joined(self.stage, self.datasets())

    @property
    def is_reused(self) -> bool:
        return self.data.is_reused(self.stage)

    def sources(self) -> list[Source]:
        return self.data.sources(self.stage, self.stage.data, kind="")

    def documents(self, names: Sequence[str] | None = None) -> list[Source]:
        return distinct(self.data.sources(self.stage, names or self.stage.data, Text.kind))


def _only_good(dataset: Dataset) -> Dataset:
    """Two stages may name one file, and only one of them be meant to see its bad answers."""
    kept = [each for each in dataset.records if not (isinstance(each, Chat) and each.desirable is False)]
    skipped = dataset.skipped + Counter({"answer marked as bad": len(dataset.records) - len(kept)})
    return replace(dataset, records=kept, skipped=skipped)


def _names_in(stage: Stage) -> list[str]:
    return [*stage.data, *getattr(stage.settings, "general", ())]


def _as_document(record: Record) -> Record:
    chat = record.as_chat() if isinstance(record, Preference) else record
    if not isinstance(chat, Chat):
        return record
    turns = (turn for turn in chat.messages if turn["role"] != "system" and turn.get("weight") != 0)
    return Text(**chat.provenance(), text="\n\n".join(turn["content"] for turn in turns))
