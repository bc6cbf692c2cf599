import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from preceptor.data.records import message
from preceptor.model.packing import pack
from preceptor.model.render import Renderer

BOS, EOS, EOT = 1, 2, 3
HI = [message("user", "Hi")]
TALK = (*HI, message("assistant", "Hello."), message("user", "Any fever?"), message("assistant", "No fever."))
INST = (
    "{{ bos_token }}{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no system role') }}"
    "{% elif m.role == 'user' %}[INST] {{ m.content }} [/INST]"
    "{% else %} {{ m.content }}{{ eos_token }}{% endif %}"
    "{% endfor %}"
)
RENDERER = Renderer(tiny.tokenizer())


def test_there_is_exactly_one_bos_when_template_and_tokenizer_both_add_it():
    trained = RENDERER.turns(TALK[:2])[0]
    scored = RENDERER.spans(HI, ["A"], ended=False)[0]
    for tokens in (trained.inputs, scored.inputs, RENDERER.prefix(HI), RENDERER.prefix("Hi")):
        assert tokens[0] == BOS
        assert tokens.count(BOS) == 1


def test_an_answer_ends_with_the_templates_own_token_which_also_stops_generation():
    assert RENDERER.turns(TALK[:2])[0].continuation[-1] == EOT
    assert RENDERER.stop_ids == [EOS, EOT]


@pytest.mark.parametrize("template", [tiny.TEMPLATE, INST, None])
@pytest.mark.parametrize("sentencepiece", [False, True])
def test_training_tokens_are_the_templates_tokens_after_the_prefix_that_generation_sees(
    template, sentencepiece
):
    renderer = Renderer(tiny.tokenizer(template, sentencepiece))
    first, second = renderer.turns(TALK)
    whole = tuple(renderer.tokenizer.apply_chat_template(list(TALK), return_dict=False))
    assert second.prefix + second.continuation == whole[: len(second)]
    assert (first.prefix, second.prefix) == (renderer.prefix(TALK[:1]), renderer.prefix(TALK[:3]))
    assert renderer.decode(second.continuation) == "No fever."
    assert second.continuation[-1] in renderer.stop_ids
    # The first turn is part of the second, so the conversation is read once.
    assert len(pack([first.inputs, second.inputs]).tokens) == len(second.inputs)


def test_a_template_that_rewrites_earlier_turns_still_trains_each_turn_as_written():
    forgetful = tiny.TEMPLATE.replace("m.content", "(m.content if loop.last or m.role == 'user' else '')")
    renderer = Renderer(tiny.tokenizer(forgetful))
    first, second = renderer.turns(TALK)
    assert renderer.decode(first.continuation) == "Hello."
    assert "Hello" not in renderer.decode(second.prefix)


def test_a_template_without_a_system_role_gets_it_in_the_first_turn():
    renderer = Renderer(tiny.tokenizer(INST), system="Be brief.")
    assert renderer.decode(renderer.prefix(HI)) == "[INST] Be brief.\n\nHi [/INST]"


def test_a_conversations_own_system_prompt_beats_the_remembered_one():
    renderer = Renderer(tiny.tokenizer(), system="Remembered")
    assert renderer.decode(renderer.prefix(HI)) == "RememberedHi"
    assert renderer.decode(renderer.prefix([message("system", "Own"), *HI])) == "OwnHi"


def test_a_templates_date_is_pinned():
    renderer = Renderer(tiny.tokenizer("{{ strftime_now('%Y-%m-%d') }}" + tiny.TEMPLATE))
    assert renderer.decode(renderer.prefix(HI)) == "2026-01-01Hi"


@given(
    st.lists(st.sampled_from([*tiny.CONTROL, "<", ">", "eot", "x", "5 mg", "{{ 1 }}"]), min_size=1).map(
        "".join
    )
)
def test_control_tokens_typed_by_a_user_stay_text(typed):
    span = RENDERER.turns((message("user", typed), message("assistant", typed)))[0]
    assert [token for token in span.prefix if token < len(tiny.CONTROL)] == [BOS, 5, EOT, 6]
    assert [token for token in span.continuation if token < len(tiny.CONTROL)] == [EOT]
    assert RENDERER.decode(span.prefix) == RENDERER.decode(span.continuation) == typed
