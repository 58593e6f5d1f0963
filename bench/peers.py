"""Times two other compactors on a Pi session file, and prints milliseconds by name; null where one gives up."""

import json
import os
import sys
import time

from headroom import compress
from hermes_jev_compact.engine import JevContextCompressor


class InstantJudge:
    """Answers in the same process, so that no round trip counts against the peer."""

    def ask(self, state, questions):
        json.dumps({"state": state, "questions": questions})
        return {name: {"noul": 0.9 if name.startswith("call") else 0.1} for name in questions}


def chat_message(message: dict) -> dict:
    if message["role"] == "user":
        return message
    part = message["content"][0]
    if message["role"] == "toolResult":
        return {"role": "tool", "tool_call_id": message["toolCallId"], "content": part["text"]}
    function = {"name": part["name"], "arguments": json.dumps(part["arguments"])}
    return {"role": "assistant", "content": "", "tool_calls": [{"id": part["id"], "type": "function", "function": function}]}


def hermes(messages: list[dict]) -> bool:
    pruned, _ = JevContextCompressor("model")._jev_prune(messages, 12, None, 200, lambda *_: InstantJudge())
    return pruned is not None


def headroom(messages: list[dict]) -> bool:
    return compress(messages).tokens_before > 0


def timed(compactor, messages: list[dict]) -> float | None:
    # Loads whatever it loads on first use, on text that the timed run does not hold.
    compactor([{**message, "content": message["content"].swapcase()} for message in messages[:40]])
    start = time.perf_counter()
    done = compactor(messages)
    return (time.perf_counter() - start) * 1000 if done else None


os.environ["TYPESAFE_API_KEY"] = "unused"
with open(sys.argv[1], encoding="utf-8") as lines:
    chat = [chat_message(json.loads(line)["message"]) for line in list(lines)[1:]]
print(json.dumps({"hermes-jev-compact": timed(hermes, chat), "headroom": timed(headroom, chat)}))
