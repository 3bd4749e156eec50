"""Scripted bots that each speak one API, and reject what its reference would reject.

`bot.requests` holds each request in chat's form, and `bot.raw` the body as it came.
"""

import json
import re

from aiohttp import web

from tests.support.bot import ScriptedBot, completion

SHARED_FIELDS = "model stream tools tool_choice temperature top_p"
WEATHER = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
CHAT_TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": WEATHER}}]


def tool_call(name, arguments, id="call_1"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": id, "type": "function", "function": function}


def weather_script(request):
    """Calls the tool if there is one, and then repeats its result."""
    if result := request.text("tool"):
        return f"It is {result}."
    if request.body.get("tools"):
        return completion(None, "tool_calls", tool_calls=[tool_call("weather", {"city": "Amman"})])
    return None


def require(condition, message):
    if not condition:
        error = {"error": {"type": "invalid_request_error", "message": message}}
        raise web.HTTPBadRequest(text=json.dumps(error), content_type="application/json")


def only(body, fields):
    for name in body:
        require(name in fields.split(), f"Unrecognized request argument supplied: {name}")


def text_of(content, *types):
    if isinstance(content, str):
        return content
    require(all(part["type"] in types for part in content), f"Content must be one of {types}")
    return "\n\n".join(part["text"] for part in content)


def pieces(text):
    return re.findall(r"\s*\S+", text or "")


def sse(events, named=True):
    lines = [f"event: {e.get('type')}\n" * named + f"data: {json.dumps(e)}\n\n" for e in events]
    return web.Response(text="".join(lines), content_type="text/event-stream")


class Dialect(ScriptedBot):
    def __init__(self):
        super().__init__()
        self.raw = []
        self.streams = "when asked"  # or "always", or "or rejects"

    def as_chat(self, body, headers):
        self.raw.append(body)
        require(self.streams != "or rejects" or body.get("stream"), "Stream must be set to true")
        return self.read(body, headers)

    def respond(self, reply, body):
        if body.get("stream") or self.streams == "always":
            return self.write_stream(reply)
        return web.json_response(self.write(reply))


class ChatBot(Dialect):
    def read(self, body, headers):
        messages = [
            m | {"content": text_of(m.get("content") or "", "text")} for m in body["messages"]
        ]
        return body | {"messages": messages}

    def write(self, reply):
        return reply

    def write_stream(self, reply):
        (choice,) = reply["choices"]
        deltas = [{"role": "assistant"}]
        deltas += [{"content": piece} for piece in pieces(choice["message"]["content"])]
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            function = call["function"]
            deltas.append(
                {"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]}
            )
            for piece in pieces(function["arguments"]):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        head = {name: reply[name] for name in ("id", "created", "model")}
        head["object"] = "chat.completion.chunk"
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        chunks = [head | {"choices": [one]} for one in choices]
        response = sse([*chunks, head | {"choices": [], "usage": reply["usage"]}], named=False)
        response.text += "data: [DONE]\n\n"
        return response


class MessagesBot(Dialect):
    path = "/v1/messages"

    def read(self, body, headers):
        require("anthropic-version" in headers, "anthropic-version: header is required")
        require("max_tokens" in body, "max_tokens: Field required")
        only(
            body,
            f"{SHARED_FIELDS} messages system max_tokens metadata stop_sequences",
        )
        messages = []
        if "system" in body:
            messages.append({"role": "system", "content": text_of(body["system"], "text")})
        for turn in body["messages"]:
            require(turn["role"] in ("user", "assistant"), "messages: Unexpected role")
            require(turn["content"] and set(turn) == {"role", "content"}, "messages: bad turn")
            messages += self._turns(turn, messages)
        tools = [
            {"type": "function", "function": {"name": t["name"], "parameters": t["input_schema"]}}
            for t in body.get("tools", ())
        ]
        return body | {"messages": messages, "tools": tools}

    def _turns(self, turn, earlier):
        blocks = turn["content"]
        if isinstance(blocks, str):
            return [turn]
        called = [call["id"] for call in earlier[-1].get("tool_calls", ())] if earlier else []
        results = [b for b in blocks if b["type"] == "tool_result"]
        require(
            [b["tool_use_id"] for b in results] == called, "Each tool_use needs its result next"
        )
        calls = [
            tool_call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"
        ]
        text = text_of([b for b in blocks if not b["type"].startswith("tool_")], "text")
        return [{"role": "tool", "content": text_of(b["content"], "text")} for b in results] + [
            {"role": turn["role"], "content": text, "tool_calls": calls}
        ] * bool(text or calls)

    def write(self, reply):
        (choice,), usage = reply["choices"], reply["usage"]
        message = choice["message"]
        content = [{"type": "text", "text": message["content"]}] * bool(message["content"]) + [
            {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
            | {"input": json.loads(call["function"]["arguments"])}
            for call in message.get("tool_calls", ())
        ]
        reasons = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
        return {
            **{"id": reply["id"], "type": "message", "role": "assistant", "content": content},
            "model": reply["model"],
            "stop_reason": (reasons | {"content_filter": "refusal"})[choice["finish_reason"]],
            "usage": {"input_tokens": usage["prompt_tokens"], "output_tokens": 3},
        }

    def write_stream(self, reply):
        message = self.write(reply)
        begun = {
            "content": [],
            "stop_reason": None,
            "usage": message["usage"] | {"output_tokens": 1},
        }
        events = [{"type": "message_start", "message": message | begun}, {"type": "ping"}]
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty = {"text": ""}
                deltas = [{"type": "text_delta", "text": p} for p in pieces(block["text"])]
            else:
                empty, parts = {"input": {}}, pieces(json.dumps(block["input"]))
                deltas = [{"type": "input_json_delta", "partial_json": p} for p in parts]
            events += [
                {"type": "content_block_start", "index": index, "content_block": block | empty},
                *({"type": "content_block_delta", "index": index, "delta": d} for d in deltas),
                {"type": "content_block_stop", "index": index},
            ]
        stop = {"delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 3}}
        return sse([*events, {"type": "message_delta", **stop}, {"type": "message_stop"}])


class ResponsesBot(Dialect):
    path = "/v1/responses"

    def read(self, body, headers):
        only(
            body,
            f"{SHARED_FIELDS} input instructions max_output_tokens store user include top_logprobs",
        )
        messages = [{"role": "system", "content": body.get("instructions")}] * (
            "instructions" in body
        )
        given = body["input"]
        for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
            messages.append(self._turn(item, messages))
        tools = [
            {"type": "function", "function": {"name": t["name"], "parameters": t["parameters"]}}
            for t in body.get("tools", ())
        ]
        return body | {"messages": messages, "tools": tools}

    def _turn(self, item, earlier):
        if item.get("type") == "function_call":
            call = tool_call(item["name"], json.loads(item["arguments"]), item["call_id"])
            return {"role": "assistant", "content": "", "tool_calls": [call]}
        if item.get("type") == "function_call_output":
            called = [call["id"] for turn in earlier for call in turn.get("tool_calls", ())]
            require(item["call_id"] in called, "No tool call found for function call output")
            return {"role": "tool", "content": text_of(item["output"], "input_text")}
        only(item, "type role content id status")
        role = item["role"].replace("developer", "system")
        require(role in ("system", "user", "assistant"), "input: Invalid role")
        part = "output_text" if role == "assistant" else "input_text"
        return {"role": role, "content": text_of(item["content"], part)}

    def write(self, reply):
        (choice,), usage = reply["choices"], reply["usage"]
        message = choice["message"]
        text = {"type": "output_text", "text": message["content"], "annotations": []}
        said = {"type": "message", "id": "msg_1", "role": "assistant", "content": [text]}
        output = [said] * bool(message["content"]) + [
            {"type": "function_call", "id": f"fc_{at}", "call_id": call["id"], **call["function"]}
            for at, call in enumerate(message.get("tool_calls", ()))
        ]
        reasons = {"length": "max_output_tokens", "content_filter": "content_filter"}
        reason = reasons.get(choice["finish_reason"])
        return {
            **{"id": f"resp_{reply['id']}", "object": "response", "created_at": 1, "error": None},
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "model": reply["model"],
            "output": [item | {"status": "completed"} for item in output],
            "usage": {
                "input_tokens": usage["prompt_tokens"],
                "output_tokens": 3,
                "total_tokens": usage["total_tokens"],
            },
        }

    def write_stream(self, reply):
        response = self.write(reply)
        begun = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        events = [{"type": "response.created", "response": response | begun}]
        for index, item in enumerate(response["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                empty, (part,), at = {"content": []}, item["content"], at | {"content_index": 0}
                deltas = [{"type": "response.content_part.added", "part": part | {"text": ""}}]
                deltas += [
                    {"type": "response.output_text.delta", "delta": p} for p in pieces(part["text"])
                ]
            else:
                empty, kind = {"arguments": ""}, "response.function_call_arguments.delta"
                deltas = [{"type": kind, "delta": p} for p in pieces(item["arguments"])]
            events += [
                {"type": "response.output_item.added", "output_index": index, "item": item | empty},
                *(delta | at for delta in deltas),
                {"type": "response.output_item.done", "output_index": index, "item": item},
            ]
        events.append({"type": f"response.{response['status']}", "response": response})
        return sse([event | {"sequence_number": at} for at, event in enumerate(events)])


class HomeMadeBot(Dialect):
    """It takes one message and a session's id, and tools if it is given any."""

    path = "/v1/ask"
    HTTP = {
        "body": {"message": "{message}", "session_id": "{session}", "functions": "{tools}"},
        "reply": "data.answer",
        "tool_calls": "data.actions",
        "model": "data.engine",
    }

    def read(self, body, headers):
        only(body, "message session_id functions")
        return {
            "messages": [{"role": "user", "content": body["message"]}],
            "tools": body.get("functions"),
        }

    def write(self, reply):
        message = reply["choices"][0]["message"]
        actions = [call["function"] for call in message.get("tool_calls", ())]
        return {
            "data": {"answer": message["content"], "actions": actions, "engine": reply["model"]}
        }

    def write_stream(self, reply):
        data = self.write(reply)["data"]
        events = [{"data": {"answer": p, "engine": data["engine"]}} for p in pieces(data["answer"])]
        return sse([*events, {"data": {"actions": data["actions"]}}], named=False)


BOTS = {"chat": ChatBot, "responses": ResponsesBot, "messages": MessagesBot}
