"""The kinds of stage: what each reads, what it leaves for later ones, and the function that does its work.

Each function is the one that the command of the same name calls.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from preceptor.core.files import as_jsonl, write_new
from preceptor.core.settings import Settings
from preceptor.core.stored import Stored
from preceptor.curate.settings import CurateSettings
from preceptor.data.records import Chat, Choice, Preference, Text
from preceptor.evaluate.settings import EvalSettings
from preceptor.train.methods import METHODS
from preceptor.train.methods.method import MethodType
from preceptor.train.methods.sft import Sft
from preceptor.train.pair_settings import PairSettings
from preceptor.triage.settings import SweepSettings

if TYPE_CHECKING:
    from preceptor.recipes.inputs import StageData

TRAIN, PAIR, VALIDATION, TEST = "train", "pair", "validation", "test"
# By their names in the recipe.
Models = Mapping[str, str | Path]


@dataclass(frozen=True, kw_only=True)
class StageKind:
    name: str
    settings_type: type[Settings]
    # From its data, models, folder and settings to its summary.
    run: Callable[[StageData, Models, Path, Any], Stored]
    # Records are held in memory, and a stream may be far larger than that.
    reads: Literal["records", "stream", "scenarios"] = "records"
    takes: tuple[str, ...] = ()
    # Its data by default: what the latest stage of one kind wrote, else a split, else the recipe's own.
    follows: str | None = None
    split: str | None = None
    # What later stages can read from it.
    writes: Literal["pairs", "corpus"] | None = None
    models: Literal["none", "one", "all"] = "one"
    method: MethodType | None = None
    # It repeats the latest stage of this kind by another method, only to be compared with that.
    controls: str | None = None

    @property
    def examines(self) -> bool:
        return self.split == TEST

    @property
    def chooses(self) -> bool:
        return self.split == VALIDATION

    @property
    def is_built_on(self) -> bool:
        return self.method is not None and not self.controls


@dataclass(frozen=True)
class Stage:
    kind: StageKind
    name: str
    settings: Settings
    # Each is `base` or an earlier stage.
    models: Sequence[str]
    # Each is a split, an earlier stage that writes data, or any DATA.
    data: Sequence[str]


def stage_kinds() -> dict[str, StageKind]:
    kinds = [
        StageKind(
            name="curate",
            settings_type=CurateSettings,
            run=_curate,
            reads="stream",
            writes="corpus",
            models="none",
        ),
        *map(_training, METHODS),
        StageKind(
            name="pairs",
            settings_type=PairSettings,
            run=_pairs,
            takes=(Chat.kind, Preference.kind),
            split=PAIR,
            writes="pairs",
        ),
        replace(_training(Sft), name="control", controls="dpo"),
        StageKind(
            name="eval",
            settings_type=EvalSettings,
            run=_evaluate,
            takes=(Chat.kind, Choice.kind, Preference.kind, Text.kind),
            split=TEST,
            models="all",
        ),
        StageKind(
            name="choose",
            settings_type=EvalSettings,
            run=_evaluate,
            takes=(Chat.kind, Choice.kind, Preference.kind),
            split=VALIDATION,
            models="all",
        ),
        StageKind(name="triage", settings_type=SweepSettings, run=_triage, reads="scenarios"),
    ]
    return {kind.name: kind for kind in kinds}


def _training(method: MethodType) -> StageKind:
    kind = StageKind(
        name=method.name,
        settings_type=method.settings_type,
        run=partial(_train, method),
        takes=method.takes,
        method=method,
    )
    if not method.takes:
        return replace(kind, reads="stream", follows="curate")
    if method.takes == (Preference.kind,) or method.reads_marks:
        return replace(kind, follows="pairs", split=PAIR)
    return replace(kind, split=TRAIN)


# A recipe is read for every listing and dry run, so the work itself is imported only when it is done.
def _train(method: MethodType, data: StageData, models: Models, out: Path, settings: Settings) -> Stored:
    from preceptor.train.training import train

    (model,) = models.values()
    return train(method(settings), data, model, out)


def _curate(data: StageData, models: Models, out: Path, settings: CurateSettings) -> Stored:
    from preceptor.curate.curation import curate

    return curate(data.sources(), out, settings)


def _pairs(data: StageData, models: Models, out: Path, settings: PairSettings) -> Stored:
    from preceptor.train.pairs import make_pairs

    (model,) = models.values()
    dataset, file = data.dataset(), out.with_suffix(".jsonl")
    if dataset.kind != Preference.kind:
        return make_pairs(dataset, model, file, settings, expects_new=not data.is_reused)
    # Data that has its own rejected answers needs none from the model.
    write_new(file, as_jsonl(record.to_json() for record in dataset.records))
    return dataset.summary()


def _evaluate(data: StageData, models: Models, out: Path, settings: EvalSettings) -> Stored:
    from preceptor.evaluate.examine import evaluate

    return evaluate(data.datasets(), models, out, settings)


def _triage(data: StageData, models: Models, out: Path, settings: SweepSettings) -> Stored:
    from preceptor.triage.sweep import sweep

    (model,) = models.values()
    return sweep(data.stage.data, model, out, settings)
