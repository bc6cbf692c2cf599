"""`study create`: sampling the questions, and getting each arm's answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, digest
from preceptor.core.replies import Decoding, collect, without_thinking
from preceptor.core.runs import claim
from preceptor.core.text import folded
from preceptor.data.load import load_data
from preceptor.data.read.formats import TABLES
from preceptor.data.read.tables import read_table
from preceptor.data.records import Chat, Dataset, counted
from preceptor.data.rows import plain
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.splits import sample
from preceptor.model.answer import open_model
from preceptor.model.source import ModelSource, find_model, remembered_task
from preceptor.privacy.history import History
from preceptor.study.outcomes import StudyCreated
from preceptor.study.settings import StudySettings
from preceptor.study.store import COMMAND, Question, write_study

REFERENCE = "reference"


@dataclass(frozen=True)
class _Arm:
    name: str
    # A model, or else the answer to each question, or None where there is none.
    model: ModelSource | None = None
    answers: Sequence[str | None] = ()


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
    chats = dataset.of(Chat, "A study")
    found = [_arm(str(arm), chats, reading, settings) for arm in arms]
    chosen, skipped = _sampled(dataset, found, settings)
    identities = [arm.model.identity() if arm.model else {"sha256": digest(arm.answers)} for arm in found]
    request = {
        "data": dataset.identity(),
        "arms": dict(enumerate(identities, 1)),
        "settings": settings.model_dump(),
    }
    with claim(out, COMMAND, request) as run:
        if not run.finished:
            answers = [
                _answers(arm, dataset, chosen, settings, Journal(run.work / f"arm-{number}.jsonl"))
                for number, arm in enumerate(found)
            ]
            questions = []
            for index, first, second in zip(chosen, *answers, strict=True):
                if first is None or second is None:
                    skipped["a model could not take the question"] += 1
                elif first.split() == second.split():
                    skipped["the two answers are the same"] += 1
                else:
                    questions.append(
                        Question(chats[index].id, chats[index].group, chats[index].prompt, (first, second))
                    )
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


def _arm(name: str, chats: Sequence[Chat], reading: DataSettings, settings: StudySettings) -> _Arm:
    if name.lower() == REFERENCE:
        return _Arm(REFERENCE, answers=[chat.reference for chat in chats])
    file, _, column = (name, "", "") if name.lower().endswith(TABLES) else name.rpartition(":")
    if not file.lower().endswith(TABLES):
        source = find_model(name, settings.quantize, settings.precision)
        return _Arm(source.label, source)
    table = read_table(Path(file).expanduser(), reading.named_columns(), None, reading.encoding or "utf-8")
    column = column or ("prediction" if "prediction" in table.headings else table.find("answer") or "")
    if not column:
        raise UsageError(f"{file}: no column looks like the answer. Name it, as in --arm {file}:COLUMN.")
    named = {"prompt": reading.prompt, "context": reading.context}
    shared = {role: name for role, name in named.items() if name and plain(name) in table.headings}
    written = load_data(
        file, DataSettings(**shared, encoding=reading.encoding), Purpose.ASK, prediction=column
    ).of(Chat, "An arm")
    by_key: dict[str, set[str]] = {}
    # Row numbers serve as ids, and would pair the wrong answers, so an id counts only without a question.
    has_questions = all(chat.messages[:1] and chat.prompt for chat in written)
    if not has_questions and not table.find("id"):
        raise UsageError(
            f"{file} needs the questions, or an `id` column, so that its answers can be matched."
        )

    def key(chat: Chat) -> str:
        if not has_questions:
            return chat.id
        return folded(" ".join(turn["content"] for turn in chat.prompt if turn["role"] != "system"))

    for chat in written:
        by_key.setdefault(key(chat), set()).add(chat.prediction or "")
    only_answers = {question: own.pop() for question, own in by_key.items() if len(own) == 1}
    return _Arm(name, answers=[only_answers.get(key(chat)) for chat in chats])


def _sampled(
    dataset: Dataset, arms: Sequence[_Arm], settings: StudySettings
) -> tuple[list[int], Counter[str]]:
    skipped, usable = Counter(dataset.skipped), set(range(len(dataset.records)))
    for arm in arms:
        if arm.model:
            reason, unfit = "a model trained on it", History(arm.model.history).overlap(dataset.records).seen
        else:
            reason, unfit = f"no one answer in {arm.name}", [answer is None for answer in arm.answers]
        lost = {index for index in usable if unfit[index]}
        skipped, usable = skipped + Counter({reason: len(lost)}), usable - lost
    if not usable:
        raise UsageError(f"No question of {dataset.name} can be used: {counted(skipped)}.")
    drawn = set(
        map(
            id,
            sample([dataset.records[index] for index in sorted(usable)], settings.questions, settings.seed),
        )
    )
    return [index for index, record in enumerate(dataset.records) if id(record) in drawn], skipped


def _answers(
    arm: _Arm, dataset: Dataset, chosen: Sequence[int], settings: StudySettings, journal: Journal
) -> list[str | None]:
    if arm.model is None:
        return [arm.answers[index] for index in chosen]
    chats = dataset.of(Chat, "A study")
    decoding = Decoding.of(settings, [chat.reference for chat in chats], arm.model.task)
    model = open_model(arm.model, settings, dataset.system)
    replies = collect(model, [chats[index].prompt for index in chosen], decoding, journal, arm.name)
    return [without_thinking(reply.given) if reply.was_asked else None for reply in replies]
