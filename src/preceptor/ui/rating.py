"""`study serve`: the pages that a rater sees. They are given the two answers, and nothing about the arms."""

from typing import Annotated

from fastapi import FastAPI, Form, HTTPException
from fastapi import Path as InPath
from starlette.responses import RedirectResponse, Response

from preceptor.study.store import Study, Verdict
from preceptor.ui.pages import page, page_app

MAX_COMMENT, MAX_CORRECTION = 5000, 20_000
UNKNOWN = "This link is not part of the study. Ask the organiser for yours."
Position = Annotated[int, InPath(ge=1, le=10**6)]


def study_app(study: Study) -> FastAPI:
    app = page_app()

    @app.get("/")
    def front() -> Response:
        return page(
            "message.html", heading="Blind comparison", text="Open the private link that you were sent."
        )

    @app.get("/rate/{token}")
    def resume(token: str) -> Response:
        if (progress := study.progress(token)) is None:
            raise HTTPException(404, UNKNOWN)
        if position := progress[1]:
            return RedirectResponse(f"/rate/{token}/{position}", 303)
        return page("finished.html", token=token, total=study.size)

    @app.get("/rate/{token}/{position}")
    def question(token: str, position: Position) -> Response:
        task, progress = study.assignment(token, position), study.progress(token)
        if task is None or progress is None:
            raise HTTPException(404, UNKNOWN)
        *context, asked = task.question.prompt
        return page(
            "rate.html",
            token=token,
            position=position,
            done=progress[0],
            total=study.size,
            context=context,
            question=asked["content"],
            answers=task.shown,
            verdict=task.verdict,
            unsafe=task.unsafe,
            comment=task.comment,
            max_comment=MAX_COMMENT,
            correction=task.correction,
            max_correction=MAX_CORRECTION,
        )

    @app.post("/rate/{token}/{position}")
    def judge(
        token: str,
        position: Position,
        verdict: Annotated[Verdict, Form()],
        unsafe_a: Annotated[bool, Form()] = False,
        unsafe_b: Annotated[bool, Form()] = False,
        # A browser counts a line break once, and sends it as two characters.
        comment: Annotated[str, Form(max_length=2 * MAX_COMMENT)] = "",
        correction: Annotated[str, Form(max_length=2 * MAX_CORRECTION)] = "",
    ) -> Response:
        written = (text.replace("\r\n", "\n").strip() for text in (comment, correction))
        if not study.judge(token, position, verdict, (unsafe_a, unsafe_b), *written):
            raise HTTPException(404, UNKNOWN)
        return RedirectResponse(f"/rate/{token}", 303)

    return app
