import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import openai
import pydantic
import pytest
import servers
import tiny

from preceptor.core.errors import UsageError
from preceptor.core.replies import Decoding
from preceptor.data.records import message
from preceptor.model.packed_batch import PackedBatch
from preceptor.model.packing import Span
from preceptor.serve.server import Server
from preceptor.serve.settings import Address, ServeSettings
from preceptor.serve.start import serve_model

ASKED = [message("user", "Is 5 mg safe?")]


def serving(model, **options):
    return servers.running(serve_model(model, ServeSettings(port=0, name="tiny", **options)))


def official(url, key="none"):
    return openai.OpenAI(
        base_url=url, api_key=key, max_retries=0, http_client=openai.DefaultHttpxClient(trust_env=False)
    )


@pytest.fixture(scope="module")
def api(base):
    with serving(base) as served:
        yield official(served["url"])


def chat(api, messages=ASKED, max_tokens=12, **options):
    return api.chat.completions.create(model="tiny", messages=messages, max_tokens=max_tokens, **options)


def said(reply):
    return reply.choices[0].message.content


def streamed(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def test_the_official_client_gets_what_generate_gives_streamed_or_not(api, base):
    model = tiny.load(base)
    ((_, expected),) = model.respond([ASKED], Decoding(12))
    whole, chunks = chat(api), list(chat(api, stream=True, stream_options={"include_usage": True}))
    assert said(whole) == streamed(chunks) == expected.text
    assert whole.usage == chunks[-1].usage
    assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (
        len(model.renderer.prefix(ASKED)),
        12,
    )
    assert (whole.choices[0].finish_reason, chunks[-2].choices[0].finish_reason) == ("length", "length")
    assert [each.id for each in api.models.list()] == [api.models.retrieve("tiny").id] == ["tiny"]


def test_log_probabilities_are_the_models_own(api, base):
    reply = api.completions.create(model="tiny", prompt="Take", max_tokens=1, logprobs=3).choices[0]
    prefix, network = tiny.load(base).renderer.prefix("Take"), tiny.plain_network(base)
    best = sorted(
        tiny.plain_log_prob(network, Span(prefix, (token,))).item() for token in range(tiny.VOCABULARY)
    )[-1]
    assert reply.logprobs.token_logprobs == [pytest.approx(best, abs=1e-4)]
    assert (reply.logprobs.tokens, reply.logprobs.text_offset) == ([reply.text], [4])
    tokens = chat(api, logprobs=True, top_logprobs=2).choices[0].logprobs.content
    assert len(tokens) == 12 and all(
        each.logprob == each.top_logprobs[0].logprob > each.top_logprobs[1].logprob for each in tokens
    )


def test_a_stop_string_ends_the_answer_and_is_never_streamed(api):
    whole = said(chat(api, max_tokens=40))
    for start in range(3, 25, 4):
        stop = whole[start : start + 5]
        expected = whole[: whole.index(stop)].rstrip()
        reply = chat(api, max_tokens=40, stop=stop)
        assert (said(reply), reply.choices[0].finish_reason) == (expected, "stop")
        assert streamed(chat(api, max_tokens=40, stop=["never", stop], stream=True)) == expected


def test_a_seed_gives_one_answer_alone_or_in_a_crowd_and_the_cache_grows(api):
    def ask(number):
        asked = [message("user", "dose " * 9 * number)]
        return said(chat(api, asked, 40 * (number % 3) + 5, temperature=1, top_p=0.9, seed=number))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(16))) == list(map(ask, range(16)))
    assert said(chat(api, temperature=1)) != said(chat(api, temperature=1))
    assert said(chat(api, temperature=2, top_p=0)) == said(chat(api))


def test_a_model_off_the_fast_path_is_served_too(models):
    ((_, expected),) = tiny.load(models("lfm2")).respond([ASKED], Decoding(12))
    with serving(models("lfm2")) as served:
        assert said(chat(official(served["url"]))) == expected.text


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"messages": []}, 400, "messages"),
        ({"messages": [message("user", "dose " * 2000)]}, 400, "context_length_exceeded"),
        ({"messages": [message("tool", "x")]}, 400, "role"),
        ({"messages": [message("user", "x" * 1_000_000)]}, 413, "1 MB"),
        ({"n": 2}, 400, "not supported"),
        ({"tool_choice": "required"}, 400, "tool_choice"),
        ({"reasoning_effort": "high"}, 400, "no reasoning mode"),
        ({"extra_body": {"mirostat": 2}}, 400, "mirostat"),
        ({"temperature": -1}, 400, "temperature"),
        ({"extra_body": {"model": "other"}}, 404, "model_not_found"),
        ({"extra_headers": {"Host": "rebound.example"}}, 403, "--allow-host"),
        ({"extra_headers": {"Origin": "https://elsewhere.example"}}, 403, "other sites"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_an_error_in_openais_shape(api, options, status, cause):
    with pytest.raises(openai.APIStatusError) as raised:
        chat(api, **options)
    assert raised.value.status_code == status and cause in str(raised.value.body)
    assert raised.value.body.keys() == {"message", "type", "param", "code"}


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"[" * 100_000, b'{"prompt": "\\ud800"}', b"\xff"], ids=lambda body: str(body[:9])
)
def test_a_body_that_is_no_request_is_a_400(api, body):
    with servers.client() as client:
        assert client.post(f"{api.base_url}completions", content=body).status_code == 400


@pytest.mark.parametrize("stream", [True, False])
def test_a_full_queue_answers_429_and_a_client_that_leaves_costs_nothing(base, monkeypatch, stream):
    steps, begun, step = [], threading.Event(), PackedBatch.step

    def slow_step(batch):
        steps.append(1)
        begun.set()
        time.sleep(0.02)
        step(batch)

    monkeypatch.setattr(PackedBatch, "step", slow_step)
    with serving(base, max_batch=1, max_queue=0) as served, ThreadPoolExecutor() as pool:
        api = official(served["url"])
        leaving = pool.submit(chat, api.with_options(timeout=1), max_tokens=900, stream=stream)
        begun.wait(20)
        with pytest.raises(openai.RateLimitError):
            chat(api)
        if stream:
            leaving.result().close()
        else:
            assert isinstance(leaving.exception(), openai.APITimeoutError)
        assert chat(api.with_options(max_retries=5), max_tokens=1).usage.completion_tokens == 1
        assert len(steps) < 400


def test_a_failure_ends_its_requests_and_not_the_server(api, monkeypatch, caplog):
    with monkeypatch.context() as patched:
        patched.setattr(PackedBatch, "step", lambda batch: {}["Is 5 mg safe?"])
        with pytest.raises(openai.InternalServerError):
            chat(api)
    assert said(chat(api)) and "5 mg" not in caplog.text


def test_any_address_but_loopback_needs_a_key(base, monkeypatch):
    monkeypatch.delenv("PRECEPTOR_API_KEY", raising=False)
    with pytest.raises(UsageError, match="PRECEPTOR_API_KEY"):
        Server(Address(host="0.0.0.0", port=0))
    monkeypatch.setenv("PRECEPTOR_API_KEY", "long secret")
    with serving(base, quantize=True) as served:
        assert said(chat(official(served["url"], "long secret")))
        with pytest.raises(openai.AuthenticationError):
            chat(official(served["url"], "guess"))
        with pytest.raises(UsageError, match="another --port"):
            Server(Address(port=official(served["url"]).base_url.port))


def test_a_response_format_is_followed_streamed_or_not(api):
    class Finding(pydantic.BaseModel):
        side: Literal["left", "right"]
        urgent: bool

    options = {"model": "tiny", "messages": ASKED, "response_format": Finding, "max_tokens": 80}
    whole = api.chat.completions.parse(**options, logprobs=True, top_logprobs=5).choices[0].message
    with api.chat.completions.stream(**options) as stream:
        assert stream.get_final_completion().choices[0].message.parsed == whole.parsed
    assert isinstance(whole.parsed, Finding)
    assert said(chat(api, response_format={"type": "json_object"})).startswith("{")
    with pytest.raises(openai.BadRequestError, match="cannot be followed"):
        chat(
            api,
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "a", "schema": {"type": "thing"}},
            },
        )
