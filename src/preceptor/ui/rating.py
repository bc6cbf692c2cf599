"""The pages that a rater sees. They are given the two answers, and nothing about the arms."""

from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi import Path as InPath
from starlette.responses import JSONResponse, RedirectResponse, Response

from preceptor.serve.server import error_body
from preceptor.study.store import Assignment, Outdated, Study, Verdict
from preceptor.ui.pages import page

MAX_COMMENT, MAX_CORRECTION = 5000, 20_000
UNKNOWN = "This link is not part of the study. Ask the organiser for yours."
OUTDATED = "This question was saved from another tab meanwhile."
VERDICTS = {"a": "A is better", "b": "B is better", "tie": "Equally good", "both bad": "Both bad"}
Position = Annotated[int, InPath(ge=1, le=10**6)]


def rating_router(studies: Callable[[], Sequence[Study]]) -> APIRouter:
    router = APIRouter(prefix="/rate")

    def found(token: str) -> tuple[Study, int, int | None]:
        """The token's study, how many its rater has judged, and their first open position."""
        for study in studies():
            if progress := study.progress(token):
                return study, *progress
        raise HTTPException(404, UNKNOWN)

    def assigned(study: Study, token: str, position: int) -> Assignment:
        if (task := study.assignment(token, position)) is None:
            raise HTTPException(404, UNKNOWN)
        return task

    @router.get("/{token}")
    def resume(token: str) -> Response:
        study, _, position = found(token)
        if position:
            return RedirectResponse(f"/rate/{token}/{position}", 303)
        return page("finished.html", token=token, total=study.size)

    @router.get("/{token}/all")
    def listing(token: str) -> Response:
        study, done, _ = found(token)
        rows = [
            {
                "position": task.position,
                "question": task.question.prompt[-1]["content"],
                "verdict": VERDICTS.get(task.verdict or ""),
                "is_flagged": any(task.unsafe),
            }
            for task in study.assignments(token)
        ]
        return page("questions.html", token=token, done=done, total=study.size, rows=rows)

    @router.get("/{token}/{position}")
    def question(token: str, position: Position) -> Response:
        study, done, _ = found(token)
        task = assigned(study, token, position)
        *context, asked = task.question.prompt
        return page(
            "rate.html",
            token=token,
            position=position,
            done=done,
            total=study.size,
            context=context,
            question=asked["content"],
            answers=task.shown,
            verdicts=VERDICTS,
            saved=_saved(task),
            max_comment=MAX_COMMENT,
            max_correction=MAX_CORRECTION,
        )

    @router.post("/{token}/{position}")
    def judge(
        token: str,
        position: Position,
        verdict: Annotated[Verdict, Form()],
        unsafe_a: Annotated[bool, Form()] = False,
        unsafe_b: Annotated[bool, Form()] = False,
        # A browser counts a line break once, and sends it as two characters.
        comment: Annotated[str, Form(max_length=2 * MAX_COMMENT)] = "",
        correction: Annotated[str, Form(max_length=2 * MAX_CORRECTION)] = "",
        version: Annotated[str | None, Form()] = None,
    ) -> Response:
        study = found(token)[0]
        comment, correction = (text.replace("\r\n", "\n").strip() for text in (comment, correction))
        try:
            if not study.judge(token, position, verdict, (unsafe_a, unsafe_b), comment, correction, version):
                raise HTTPException(404, UNKNOWN)
        except Outdated:
            saved = _saved(assigned(study, token, position))
            return JSONResponse({**error_body(OUTDATED, 409), "saved": saved}, 409)
        return RedirectResponse(f"/rate/{token}", 303)

    return router


def _saved(task: Assignment) -> dict[str, object]:
    return {
        "verdict": task.verdict,
        "in_words": VERDICTS.get(task.verdict or ""),
        "unsafe_a": task.unsafe[0],
        "unsafe_b": task.unsafe[1],
        "comment": task.comment,
        "correction": task.correction,
        "version": task.version,
    }
