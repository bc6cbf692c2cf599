"""`serve`: one model behind the OpenAI API."""

import json
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from itertools import accumulate

from fastapi import FastAPI, Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from preceptor.files import Json
from preceptor.model.engine import Engine, Piece, Token
from preceptor.web.pages import bare_app
from preceptor.web.requests import ChatBody, CompletionBody
from preceptor.web.server import error_body, refusal
from preceptor.web.streams import Answer

FAILED = "The model failed while answering. It may be short of memory."


def api_app(engine: Engine, name: str) -> FastAPI:
    app = bare_app()
    entry = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "preceptor"}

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
    decoding = body.decoding(engine.max_length)
    answer = await Answer().start(client, engine, body.asked, decoding, body.stop, body.alternatives)
    reply = _Reply(body, answer, name)
    if body.stream:
        return StreamingResponse(reply.events(), media_type="text/event-stream")
    pieces = [piece async for piece in answer]
    if not pieces or pieces[-1].ending == "error":
        return refusal(FAILED, 500)
    tokens = [token for piece in pieces for token in piece.tokens]
    whole = Piece("".join(piece.text for piece in pieces), tokens, pieces[-1].ending)
    return JSONResponse({**reply.envelope([whole]), "usage": reply.usage()})


class _Reply:
    def __init__(self, body: ChatBody | CompletionBody, answer: Answer, name: str) -> None:
        self._body, self._answer, self._is_chat = body, answer, isinstance(body, ChatBody)
        self._offset = len(body.prompt) if isinstance(body, CompletionBody) else 0
        kind = (
            ("chat.completion.chunk" if body.stream else "chat.completion")
            if self._is_chat
            else "text_completion"
        )
        self._head = {
            "id": f"{'chatcmpl' if self._is_chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": kind,
            "created": int(time.time()),
            "model": name,
        }

    async def events(self) -> AsyncIterator[str]:
        first = True
        async for piece in self._answer:
            if piece.ending == "error":
                yield _event(error_body(FAILED, 500))
                return
            if first or piece.text or piece.tokens or piece.ending:
                yield _event(self.envelope([piece], with_role=first))
            first = False
        if self._body.stream_options.include_usage:
            yield _event({**self.envelope([]), "usage": self.usage()})
        yield "data: [DONE]\n\n"

    def envelope(self, pieces: Sequence[Piece], with_role: bool = True) -> Json:
        choices = []
        for piece in pieces:
            turn = {**({"role": "assistant"} if with_role else {}), "content": piece.text}
            said = (
                {"delta" if self._body.stream else "message": turn} if self._is_chat else {"text": piece.text}
            )
            log_probs = None if self._body.alternatives is None else self._log_probs(piece.tokens)
            choices.append({"index": 0, **said, "logprobs": log_probs, "finish_reason": piece.ending})
        return {**self._head, "choices": choices}

    def usage(self) -> Json:
        asked, written = len(self._answer.request.job.prefix), len(self._answer.request.job.written)
        return {"prompt_tokens": asked, "completion_tokens": written, "total_tokens": asked + written}

    def _log_probs(self, tokens: Sequence[Token]) -> Json:
        if self._is_chat:
            return {
                "content": [
                    {**_token(each), "top_logprobs": list(map(_token, each.alternatives))} for each in tokens
                ]
            }
        *offsets, self._offset = accumulate((len(each.text) for each in tokens), initial=self._offset)
        return {
            "tokens": [each.text for each in tokens],
            "token_logprobs": [each.log_prob for each in tokens],
            "top_logprobs": [
                {other.text: other.log_prob for other in reversed(each.alternatives)} for each in tokens
            ],
            "text_offset": offsets,
        }


def _token(token: Token) -> Json:
    # A token that is half a character has no bytes that could be told from its text.
    spelled = None if "\ufffd" in token.text else list(token.text.encode())
    return {"token": token.text, "logprob": token.log_prob, "bytes": spelled}


def _event(content: Json) -> str:
    return f"data: {json.dumps(content)}\n\n"
