"""`serve`: one model behind the OpenAI API."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from itertools import accumulate

from fastapi import FastAPI, Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from preceptor.core.files import Json
from preceptor.model.engine import Engine, Piece, Question, Token
from preceptor.serve.failures import bare_app
from preceptor.serve.requests import ChatBody, CompletionBody
from preceptor.serve.server import error_body, refusal
from preceptor.serve.streams import Answer

FAILED = "The model failed while answering. It may be short of memory."


def api_app(engine: Engine, name: str) -> FastAPI:
    app = bare_app()
    entry: Json = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "preceptor"}
    if task := engine.model.source.task:
        entry["task"] = task.public()

    @app.get("/v1/models")
    def models() -> Json:
        return {"object": "list", "data": [entry]}

    @app.get("/v1/models/{wanted:path}")
    def model(wanted: str) -> Response:
        return JSONResponse(entry) if wanted == name else _unknown(name)

    @app.post("/v1/chat/completions")
    async def chat(client: Request) -> Response:
        return await _complete(client, ChatBody.model_validate_json(await client.body()), engine, name)

    @app.post("/v1/completions")
    async def complete(client: Request) -> Response:
        return await _complete(client, CompletionBody.model_validate_json(await client.body()), engine, name)

    return app


def _unknown(name: str) -> Response:
    return refusal(f"This server has only the model '{name}'.", 404, "model_not_found", "model")


async def _complete(client: Request, body: ChatBody | CompletionBody, engine: Engine, name: str) -> Response:
    if body.model not in (None, "", name):
        return _unknown(name)
    questions, reply = (
        body.questions(engine.model.renderer, engine.max_length, engine.model.source.task),
        _Reply(body, name),
    )
    if body.stream:
        answer = await Answer().start(client, engine, questions[0])
        return StreamingResponse(reply.events(answer), media_type="text/event-stream")
    answers = await _answers(client, engine, questions)
    wholes = [whole for _, whole in answers]
    if any(whole.ending in (None, "error") for whole in wholes):
        return refusal(FAILED, 500)
    choices = [reply.choice(index, whole, _offset(questions[index])) for index, whole in enumerate(wholes)]
    return JSONResponse(
        {**reply.head, "choices": choices, "usage": _usage([answer for answer, _ in answers])}
    )


async def _answers(
    client: Request, engine: Engine, questions: Sequence[Question]
) -> list[tuple[Answer, Piece]]:
    """A request with many prompts takes no more places at once than the engine has slots."""
    places = asyncio.Semaphore(engine.slots)

    async def whole(question: Question) -> tuple[Answer, Piece]:
        async with places:
            answer = await Answer().start(client, engine, question)
            return answer, await answer.whole()

    tasks = [asyncio.create_task(whole(question)) for question in questions]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


class _Reply:
    def __init__(self, body: ChatBody | CompletionBody, name: str) -> None:
        self._body, self._is_chat = body, isinstance(body, ChatBody)
        chat = "chat.completion.chunk" if body.stream else "chat.completion"
        self.head = {
            "id": f"{'chatcmpl' if self._is_chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": chat if self._is_chat else "text_completion",
            "created": int(time.time()),
            "model": name,
        }

    async def events(self, answer: Answer) -> AsyncIterator[str]:
        first, offset = True, _offset(answer.request.question)
        async for piece in answer:
            if piece.ending == "error":
                yield _event(error_body(FAILED, 500))
                return
            if first or piece.text or piece.reasoning or piece.tokens or piece.ending:
                yield _event({**self.head, "choices": [self.choice(0, piece, offset, with_role=first)]})
            first, offset = False, offset + sum(len(token.text) for token in piece.tokens)
        if self._body.stream_options.include_usage:
            yield _event({**self.head, "choices": [], "usage": _usage([answer])})
        yield "data: [DONE]\n\n"

    def choice(self, index: int, piece: Piece, offset: int, with_role: bool = True) -> Json:
        if self._is_chat:
            turn = {"role": "assistant", "content": piece.text} if with_role else {"content": piece.text}
            if piece.reasoning:
                turn["reasoning_content"] = piece.reasoning
            said: Json = {"delta" if self._body.stream else "message": turn}
            log_probs = _chat_log_probs(piece.tokens) if self._body.logprobs else None
        else:
            said = {"text": piece.text}
            log_probs = None if self._body.logprobs is None else _text_log_probs(piece.tokens, offset)
        if piece.confidence is not None:
            said["confidence"] = piece.confidence
        return {"index": index, **said, "logprobs": log_probs, "finish_reason": piece.ending}


def _usage(answers: Sequence[Answer]) -> Json:
    generations = [answer.request.generation for answer in answers]
    asked, written = (
        sum(len(generation.prefix) for generation in generations),
        sum(len(generation.written[: generation.allowance]) for generation in generations),
    )
    return {"prompt_tokens": asked, "completion_tokens": written, "total_tokens": asked + written}


def _offset(question: Question) -> int:
    """Where the first token lies in the text that the prompt begins."""
    return len(question.prompt) if isinstance(question.prompt, str) and not question.echo else 0


def _chat_log_probs(tokens: Sequence[Token]) -> Json:
    return {
        "content": [{**_token(each), "top_logprobs": list(map(_token, each.alternatives))} for each in tokens]
    }


def _text_log_probs(tokens: Sequence[Token], offset: int) -> Json:
    return {
        "tokens": [each.text for each in tokens],
        "token_logprobs": [each.log_prob for each in tokens],
        # Of two tokens that are spelled alike, the likelier is kept.
        "top_logprobs": [
            None
            if each.log_prob is None
            else {other.text: other.log_prob for other in reversed(each.alternatives)}
            for each in tokens
        ],
        "text_offset": list(accumulate((len(each.text) for each in tokens), initial=offset))[:-1],
    }


def _token(token: Token) -> Json:
    # A token that is half a character has no bytes that could be told from its text.
    spelled = None if "\ufffd" in token.text else list(token.text.encode())
    return {"token": token.text, "logprob": token.log_prob, "bytes": spelled}


def _event(content: Json) -> str:
    return f"data: {json.dumps(content)}\n\n"
