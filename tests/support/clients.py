"""The official clients, each behind the same three calls."""

import json
from dataclasses import dataclass, field

import anthropic
import openai

from tests.support.dialects import CHAT_TOOLS, WEATHER


@dataclass
class Said:
    text: str
    model: str
    calls: list = field(default_factory=list)  # of (id, name, arguments)
    turns: list = field(default_factory=list)  # the reply, as the client would send it back
    finish: str = ""


class Chat:
    error = openai.APIStatusError

    def __init__(self, url, key="own-key"):
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)

    def ask(self, model, turns, stream=False, tools=False, system=None, **more):
        messages = [{"role": "system", "content": system}] * bool(system) + turns
        fields = {"model": model, "messages": messages} | ({"tools": CHAT_TOOLS} if tools else {})
        if stream:
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            for chunk in self.client.chat.completions.create(**fields, **more, stream=True):
                state.handle_chunk(chunk)
            reply = state.current_completion_snapshot
        else:
            reply = self.client.chat.completions.create(**fields, **more)
        (choice,) = reply.choices
        message = choice.message
        calls = [
            (c.id, c.function.name, json.loads(c.function.arguments))
            for c in message.tool_calls or ()
        ]
        turn = message.model_dump(include={"role", "content", "tool_calls"}, exclude_none=True)
        return Said(message.content or "", reply.model, calls, [turn], choice.finish_reason)

    def result(self, call_id, text):
        return {"role": "tool", "tool_call_id": call_id, "content": text}


class Responses(Chat):
    def ask(self, model, turns, stream=False, tools=False, system=None, **more):
        fields = {"model": model, "input": turns} | ({"instructions": system} if system else {})
        if tools:
            fields["tools"] = [{"type": "function", "name": "weather", "parameters": WEATHER}]
        if stream:
            events = list(self.client.responses.create(**fields, **more, stream=True))
            reply = events[-1].response
            deltas = [e.delta for e in events if e.type == "response.output_text.delta"]
            assert "".join(deltas) == reply.output_text
            # llama.cpp's first events name no model.
            named = {getattr(e.response, "model", None) for e in events if hasattr(e, "response")}
            assert named - {None} == {reply.model}
        else:
            reply = self.client.responses.create(**fields, **more)
        calls = [
            (i.call_id, i.name, json.loads(i.arguments))
            for i in reply.output
            if i.type == "function_call"
        ]
        turns = [item.model_dump(exclude_none=True) for item in reply.output]
        finish = reply.incomplete_details.reason if reply.incomplete_details else reply.status
        return Said(reply.output_text, reply.model, calls, turns, finish)

    def result(self, call_id, text):
        return {"type": "function_call_output", "call_id": call_id, "output": text}


class Messages:
    error = anthropic.APIStatusError

    def __init__(self, url, key="own-key"):
        self.client = anthropic.Anthropic(base_url=url, api_key=key, max_retries=0)

    def ask(self, model, turns, stream=False, tools=False, system=None, **more):
        fields = {"model": model, "messages": turns, "max_tokens": 100, **more}
        fields |= {"system": system} if system else {}
        fields |= {"tools": [{"name": "weather", "input_schema": WEATHER}]} if tools else {}
        if stream:
            with self.client.messages.stream(**fields) as events:
                reply = events.get_final_message()
        else:
            reply = self.client.messages.create(**fields)
        text = "".join(block.text for block in reply.content if block.type == "text")
        calls = [(b.id, b.name, b.input) for b in reply.content if b.type == "tool_use"]
        turn = {"role": "assistant", "content": reply.content}
        return Said(text, reply.model, calls, [turn], reply.stop_reason)

    def result(self, call_id, text):
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call_id, "content": text}],
        }


CLIENTS = {"chat": Chat, "responses": Responses, "messages": Messages}
