"""`study create`: sampling the questions, and getting each arm's answers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal
from preceptor.core.replies import Decoding, collect
from preceptor.core.runs import claim
from preceptor.data.load import load_data
from preceptor.data.records import Chat, Dataset, counted, system_of
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.splits import sample
from preceptor.model.answer import open_model
from preceptor.model.source import remembered_task
from preceptor.privacy.history import History
from preceptor.study.arms import Arm, for_rater, open_arm
from preceptor.study.outcomes import StudyCreated
from preceptor.study.settings import StudySettings
from preceptor.study.store import COMMAND, Question, write_study

SAME = "the two answers are the same"
# Questions that turn out to be unusable are replaced this many times, as each time loads the models again.
ROUNDS = 4


def create_study(
    data: str | Path,
    arms: Sequence[str | Path],
    out: Path,
    settings: StudySettings | None = None,
    reading: DataSettings | None = None,
) -> StudyCreated:
    """Each arm is a model, a file of answers (FILE, or FILE:COLUMN), or `reference` for the data's own."""
    settings, reading = settings or StudySettings(), reading or DataSettings()
    if len(arms) != 2 or str(arms[0]) == str(arms[1]):
        raise UsageError(
            "A study compares two different arms: give --arm twice, with a model, a file or `reference`."
        )
    reading.refuse_task("a study")
    trained = next(filter(None, map(remembered_task, arms)), None)
    dataset = load_data(
        data, reading.model_copy(update={"kind": "chat"}), Purpose.TEST, seed=settings.seed, trained=trained
    )
    found = [open_arm(str(arm), dataset.of(Chat, "A study"), reading, settings) for arm in arms]
    if system := _shared_instruction(dataset, found):
        return create_study(data, arms, out, settings, reading.model_copy(update={"system": system}))
    usable, skipped = _usable(dataset, found)
    request = {
        "data": dataset.identity(),
        "arms": {number: arm.identity() for number, arm in enumerate(found, 1)},
        "settings": settings.model_dump(),
    }
    with claim(out, COMMAND, request) as run:
        if not run.finished:
            questions = _questions(dataset, usable, found, settings, run.work, skipped)
            if not questions:
                raise UsageError(f"No question is left to judge: {counted(skipped)}.")
            write_study(out, questions)
            names, benchmark = [arm.name for arm in found], Path(dataset.name).stem
            run.finish(
                StudyCreated(
                    arms=names, benchmark=benchmark, kind=Chat.kind, rows=len(questions), skipped=skipped
                )
            )
        return run.summary(StudyCreated).model_copy(update={"study": str(out)})


def _shared_instruction(dataset: Dataset, arms: Sequence[Arm]) -> str | None:
    """A run's system prompt, if the other arm is an untrained model that would not be told the job."""
    if dataset.system is not None or any(system_of(chat.prompt) for chat in dataset.of(Chat, "A study")):
        return None
    models = [arm.model for arm in arms if arm.model]
    has_untrained = any(model.history is None for model in models)
    return next((model.system for model in models if model.system), None) if has_untrained else None


def _usable(dataset: Dataset, arms: Sequence[Arm]) -> tuple[list[int], Counter[str]]:
    """As far as is known before any model answers."""
    unfit = {}
    for arm in arms:
        if arm.model:
            unfit[arm.name] = (
                "a model trained on it",
                History(arm.model.history).overlap(dataset.records).seen,
            )
        else:
            unfit[arm.name] = f"no answer in {arm.name}", [answer is None for answer in arm.answers]
    if not any(arm.model for arm in arms):
        unfit[SAME] = SAME, list(map(_are_same, *(arm.answers for arm in arms), strict=True))
    skipped, usable = Counter(dataset.skipped), set(range(len(dataset.records)))
    for reason, marks in unfit.values():
        lost = {index for index in usable if marks[index]}
        skipped, usable = skipped + Counter({reason: len(lost)}), usable - lost
    if not usable:
        raise UsageError(f"No question of {dataset.name} can be used: {counted(skipped)}.")
    return sorted(usable), skipped


def _questions(
    dataset: Dataset,
    usable: Sequence[int],
    arms: Sequence[Arm],
    settings: StudySettings,
    work: Path,
    skipped: Counter[str],
) -> list[Question]:
    chats, questions, waiting = dataset.of(Chat, "A study"), dict[int, Question](), list(usable)
    for number in range(ROUNDS):
        wanted = settings.questions - len(questions)
        if not (wanted and waiting):
            break
        drawn = set(map(id, sample([chats[index] for index in waiting], wanted, settings.seed)))
        chosen = [index for index in waiting if id(chats[index]) in drawn]
        waiting = [index for index in waiting if id(chats[index]) not in drawn]
        answers = [
            _answers(arm, dataset, chosen, settings, Journal(work / f"arm-{side + 2 * number}.jsonl"))
            for side, arm in enumerate(arms)
        ]
        for index, first, second in zip(chosen, *answers, strict=True):
            if first is None or second is None:
                skipped["a model could not take the question"] += 1
            elif _are_same(first, second):
                skipped[SAME] += 1
            else:
                chat = chats[index]
                questions[index] = Question(chat.id, chat.group, chat.prompt, (first, second))
    return [questions[index] for index in sorted(questions)]


def _are_same(first: str | None, second: str | None) -> bool:
    return (first or "").split() == (second or "").split()


def _answers(
    arm: Arm, dataset: Dataset, chosen: Sequence[int], settings: StudySettings, journal: Journal
) -> list[str | None]:
    """A model's empty answer is its own failure, and is judged as such."""
    if arm.model is None:
        return [arm.answers[index] for index in chosen]
    chats = dataset.of(Chat, "A study")
    decoding = Decoding.of(settings, [chat.reference for chat in chats], arm.model.task)
    model = open_model(arm.model, settings, dataset.system)
    replies = collect(model, [chats[index].prompt for index in chosen], decoding, journal, arm.name)
    return [
        for_rater(reply.given, reply.ending == "cut off") or "" if reply.was_asked else None
        for reply in replies
    ]
