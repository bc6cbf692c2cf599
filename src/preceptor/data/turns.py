"""Conversations as OpenAI, ShareGPT and TRL write them."""

from typing import Any

from preceptor.core import json_text
from preceptor.core.replies import REASONING_FIELDS, Message, split_reasoning, with_reasoning
from preceptor.data.marks import is_context_only
from preceptor.data.records import Conversation, Skip, message
from preceptor.data.rows import Row, plain, tidy

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "patient"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "doctor", "clinician"), "assistant"),
}
TOOL_ROLES = ("tool", "function", "functioncall", "observation")


def read_turns(row: Row, column: str | None, role_of_text: str) -> Conversation:
    """A cell that holds a list of messages, one message, or plain text spoken by `role_of_text`."""
    value = row.get(column)
    if not isinstance(value, list | dict):
        return (message(role_of_text, row.text(column)),)
    turns = (_read_message(row, column, entry) for entry in (value if isinstance(value, list) else [value]))
    return tuple(turn for turn in turns if turn["content"] or turn["role"] != "system")


def read_answer(row: Row, column: str) -> Conversation:
    """As `read_turns`, but an object or a list that holds no messages is an answer in JSON."""
    value = row.get(column)
    entries = value if isinstance(value, list) else [value]
    if entries and all(map(_is_message, entries)):
        return read_turns(row, column, "assistant")
    return (message("assistant", answer_text(row, column)),)


def answer_text(row: Row, column: str) -> str:
    value = row.get(column)
    if not isinstance(value, list | dict):
        return row.text(column)
    try:
        return tidy(row.as_text(json_text.dump(value), column))
    except ValueError as error:
        raise row.error(f"'{column}': {error}") from None


def _is_message(entry: object) -> bool:
    names = set(map(plain, entry)) if isinstance(entry, dict) else set()
    return bool(names & {"role", "from"} and names & {"content", "value", "toolcalls", "functioncall"})


def checked_prompt(turns: Conversation) -> Conversation:
    """The turns, if a model could be asked to reply to them."""
    if not any(turn["role"] == "user" for turn in turns):
        raise Skip("no user turn")
    if any(turn["role"] == "user" and not turn["content"] for turn in turns):
        raise Skip("empty prompt")
    if any(not turn["content"] for turn in turns):
        raise Skip("empty answer")
    if turns[-1]["role"] != "user":
        raise Skip("answer does not follow a user turn")
    return turns


def _read_message(row: Row, column: str | None, entry: Any) -> Message:
    fields = {plain(key): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    speaker = row.as_text(fields.get("role") or fields.get("from"), column)
    if plain(speaker) in TOOL_ROLES or fields.get("toolcalls") or fields.get("functioncall"):
        raise Skip("tool call")
    if not speaker:
        raise row.error(f"each message in '{column}' needs 'role' and 'content', or 'from' and 'value'")
    if plain(speaker) not in ROLES:
        raise row.error(f"'{speaker[:40]}' is not a known role; use system, user or assistant")
    role, content = ROLES[plain(speaker)], fields.get("content", fields.get("value"))
    reasoning = [fields.get(plain(name)) for name in REASONING_FIELDS]
    if isinstance(content, list):
        if not all(
            isinstance(part, dict) and part.get("type") in ("text", *REASONING_FIELDS) for part in content
        ):
            raise Skip("content other than text")
        reasoning += [part.get(part["type"], part.get("text")) for part in content if part["type"] != "text"]
        content = "\n".join(
            row.as_text(part.get("text"), column) for part in content if part["type"] == "text"
        )
    text = tidy(row.as_text(content, column))
    given = next(filter(None, reasoning), None)
    if role == "assistant" and given and text:
        text = with_reasoning(tidy(row.as_text(given, column)), split_reasoning(text)[1])
    if role == "assistant" and is_context_only(fields):
        return {**message(role, text), "weight": 0}
    return message(role, text)
