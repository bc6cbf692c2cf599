"""What real clients send to `serve`, and how it stops."""

import json
import signal

import pytest
import servers
import tiny
import torch

from preceptor.core.replies import Decoding
from preceptor.data.records import message
from preceptor.model.packing import Span
from preceptor.model.plain_batch import PlainBatch
from preceptor.model.sampling import Generation, write_next
from preceptor.serve.settings import ServeSettings
from preceptor.serve.start import serve_model

ASKED = [message("user", "Is 5 mg safe?")]


@pytest.fixture(scope="module", params=["llama", "lfm2"])
def served(request, models):
    folder = models(request.param)
    with (
        servers.running(serve_model(folder, ServeSettings(port=0, max_batch=2, max_queue=0))) as summary,
        servers.client(base_url=summary["url"]) as client,
    ):
        client.folder = folder
        yield client


def said(client, **options):
    reply = client.post("chat/completions", json={"messages": ASKED, "max_tokens": 20, **options})
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]


def test_a_plain_chat_from_open_webui_carries_tools_and_is_answered(served):
    tool = {
        "type": "function",
        "function": {"name": "get_current_timestamp", "parameters": {"type": "object"}},
    }
    assert said(served, tools=[tool], user="someone", reasoning_effort="none") == said(served)


@pytest.mark.parametrize("batch_size", [1, 5])
def test_lm_evals_local_completions_gets_the_models_own_likelihoods(served, batch_size):
    from lm_eval.api.instance import Instance
    from lm_eval.models.openai_completions import LocalCompletionsAPI

    url, tokenizer, network = (
        f"{served.base_url}completions",
        tiny.tokenizer(),
        tiny.plain_network(served.folder),
    )
    harness = LocalCompletionsAPI(
        url, "huggingface", model=str(served.folder), batch_size=batch_size, max_retries=1
    )
    pairs = [(f"Take {n} mg of" + " it" * n, " water daily") for n in range(6)]
    found = harness.loglikelihood(
        [Instance("loglikelihood", {}, pair, 0) for pair in pairs], disable_tqdm=True
    )
    spans = [
        Span(*(tuple(tokenizer.encode(text, add_special_tokens=False)) for text in pair)) for pair in pairs
    ]
    assert [value for value, _ in found] == pytest.approx(
        [tiny.plain_log_prob(network, span).item() for span in spans], abs=1e-3
    )


def test_an_echo_spells_its_prompt_and_keeps_a_token_that_ends_the_text(served, monkeypatch):
    def echoed(prompt, tokens):
        body = {"prompt": prompt, "echo": True, "logprobs": 1, "max_tokens": tokens}
        return served.post("completions", json=body).json()

    reply = echoed("Take 5 mg", 0)
    (choice,) = reply["choices"]
    assert choice["text"] == "".join(choice["logprobs"]["tokens"]) == "Take 5 mg"
    assert (choice["logprobs"]["text_offset"][0], reply["usage"]["completion_tokens"]) == (0, 0)
    assert "from 0 to" in echoed([1, tiny.VOCABULARY], 1)["error"]["message"]

    for module in ("packed_batch", "plain_batch"):
        ending = torch.eye(tiny.VOCABULARY)[[2]]
        monkeypatch.setattr(
            f"preceptor.model.{module}.write_next", lambda jobs, _, ending=ending: write_next(jobs, ending)
        )
    (choice,) = echoed([10, 11, 12], 1)["choices"]
    assert [value is None for value in choice["logprobs"]["token_logprobs"]] == [True, False, False, False]


def test_sampling_options_are_honoured(served):
    tokenizer, network = tiny.tokenizer(), tiny.plain_network(served.folder)
    asked = tokenizer.apply_chat_template(ASKED, add_generation_prompt=True, return_tensors="pt")["input_ids"]
    tokens = network.generate(
        asked, max_new_tokens=60, repetition_penalty=1.8, eos_token_id=[2, 3], pad_token_id=0
    )
    expected = tokenizer.decode(tokens[0, asked.shape[1] :], skip_special_tokens=True).strip()
    assert said(served, max_tokens=60, repetition_penalty=1.8) == expected != said(served, max_tokens=60)
    greedy = said(served)
    assert said(served, temperature=2, top_k=1) == said(served, temperature=2, min_p=1) == greedy
    assert said(served, temperature=2, top_k=-1, seed=0) != greedy


def test_top_k_draws_from_just_that_many_tokens():
    jobs = [Generation(0, (seed,), 1, Decoding(1, temperature=2, top_k=3)) for seed in range(200)]
    write_next(jobs, torch.linspace(0, 1, 10).expand(200, -1))
    assert {job.written[0] for job in jobs} == {7, 8, 9}


def test_off_the_fast_path_answers_share_passes_and_read_each_token_once(models):
    model, shapes = tiny.load(models("qwen3_5")), []
    batch = PlainBatch(model.scorer, 4)
    model.network.get_input_embeddings().register_forward_hook(
        lambda _, inputs, __: shapes.append(inputs[0].shape)
    )
    batch.admit([Generation(0, tuple(range(10, 10 + length)), 9, Decoding(9)) for length in (3, 5, 8)])
    batch.step()
    assert len(list(batch.release(lambda job: len(job.prefix) == 5))) == 1
    batch.step()
    assert shapes == [(3, 8), (3, 1), (2, 1)]


def test_sigterm_lets_an_answer_in_flight_finish(tmp_path):
    config = tiny.CONFIGS["llama"]()
    config.num_hidden_layers = 24
    # With no stop token to be had, the answer runs to its limit, which takes several seconds.
    network = tiny.plain_network(tiny.save_model(tmp_path / "random", config))
    network.lm_head.weight.data[[2, 3]] = 0
    network.save_pretrained(tmp_path / "model")
    tiny.tokenizer().save_pretrained(tmp_path / "model")
    with servers.process("serve", tmp_path / "model") as (server, summary), servers.client() as client:
        body = {
            "messages": ASKED,
            "max_tokens": 300,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        with client.stream("POST", f"{summary['url']}/chat/completions", json=body) as response:
            lines = filter(None, response.iter_lines())
            next(lines)
            server.send_signal(signal.SIGTERM)
            *_, usage, last = lines
        assert (json.loads(usage.removeprefix("data: "))["usage"]["completion_tokens"], last) == (
            300,
            "data: [DONE]",
        )
        assert server.wait(20) == 0
