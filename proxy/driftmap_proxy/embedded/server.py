"""The child process: downloads and loads a model, then answers chat completions."""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import mistralrs
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import BaseModel, Field

from driftmap_core.logs import configure_logging
from driftmap_core.settings.values import Address
from driftmap_core.sockets import bind, when_parent_exits
from driftmap_proxy.embedded.download import download
from driftmap_proxy.embedded.process import ModelStatus, cost_notice

DEFAULT_MAX_TOKENS = 128  # small models write long replies, at a few tokens a second on a CPU
# On a CPU with AVX2 but not AVX-512, mistralrs 0.9.5 reads a prompt six times as fast in Q4K as in
# Q8_0. Smaller models have layers that Q4K does not fit, and run fastest as they are.
QUANTISATION = "Q4K"
QUANTISE_ABOVE = 10**9  # bytes of weights

log = logging.getLogger(__package__)


class TextPart(BaseModel):
    text: str


class Message(BaseModel):
    role: str
    content: str | list[TextPart]

    def flat(self) -> dict[str, str]:
        text = self.content
        return {
            "role": "system" if self.role == "developer" else self.role,
            "content": text if isinstance(text, str) else "\n".join(part.text for part in text),
        }


class Chat(BaseModel):
    messages: Annotated[list[Message], Field(min_length=1)]
    stream: bool | None = None
    max_tokens: Annotated[int, Field(gt=0)] | None = None
    max_completion_tokens: Annotated[int, Field(gt=0)] | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop: str | list[str] | None = None


def load(name: str) -> mistralrs.Runner:
    folder = name
    if not Path(name).is_dir():
        log.info("%s", cost_notice(name))
        folder = download(name)
    log.info("Loading %s…", name)
    weights = sum(path.stat().st_size for path in Path(folder).glob("*.safetensors"))
    runner = mistralrs.Runner(
        # The package's stubs do not make `Plain` a kind of `Which`.
        which=cast(Any, mistralrs.Which.Plain(model_id=folder, dtype=mistralrs.ModelDType.F32)),
        # On a CPU this cache is never emptied: the default model would grow 100 MB a request.
        prefix_cache_n=0,
        in_situ_quant=QUANTISATION if weights > QUANTISE_ABOVE else None,
    )
    log.info("%s is loaded.", name)
    return runner


def create_app(name: str, runner: mistralrs.Runner) -> FastAPI:
    app = FastAPI(openapi_url=None)
    runner_lock = threading.Lock()  # a Runner raises if two threads are inside it

    def envelope(kind: str, reply: Any, choice: dict[str, Any]) -> dict[str, Any]:
        body = {
            "id": f"chatcmpl-{os.getpid()}-{reply.id}",
            "object": kind,
            "created": int(time.time()),
            "model": name,
            "choices": [{"index": 0, **choice, "finish_reason": reply.choices[0].finish_reason}],
        }
        if reply.usage:
            counts = ("prompt_tokens", "completion_tokens", "total_tokens")
            body["usage"] = {count: getattr(reply.usage, count) for count in counts}
        return body

    def events(chunks: Any) -> Iterator[str]:
        for chunk in chunks:
            delta = {"role": "assistant", "content": chunk.choices[0].delta.content or ""}
            body = envelope("chat.completion.chunk", chunk, {"delta": delta})
            yield f"data: {json.dumps(body)}\n\n"
        yield "data: [DONE]\n\n"

    @app.post("/v1/chat/completions")
    def complete(chat: Chat) -> Response:
        request = mistralrs.ChatCompletionRequest(
            model="default",
            messages=[message.flat() for message in chat.messages],
            stream=bool(chat.stream),
            max_tokens=chat.max_completion_tokens or chat.max_tokens or DEFAULT_MAX_TOKENS,
            temperature=chat.temperature or 0,  # sampling takes a small model off topic
            top_p=chat.top_p,
            stop_seqs=[chat.stop] if isinstance(chat.stop, str) else chat.stop,
        )
        with runner_lock:
            reply: Any = runner.send_chat_completion_request(request)
        if chat.stream:
            return StreamingResponse(events(reply), media_type="text/event-stream")
        message = {"role": "assistant", "content": reply.choices[0].message.content}
        return JSONResponse(envelope("chat.completion", reply, {"message": message}))

    @app.exception_handler(ValueError)
    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: Exception) -> Response:
        message = str(error)
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            message = f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}"
        problem = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
        return JSONResponse({"error": problem}, 400)

    return app


def main(name: str, status_file: Path) -> None:
    when_parent_exits(lambda: os._exit(0))
    configure_logging(plain=True)
    try:
        runner = load(name)
    except Exception as error:  # whatever the hub or the engine raises, the parent must report it
        ModelStatus(error=" ".join(str(error).split())[:400]).write(status_file)
        sys.exit(1)
    listener = bind(Address("127.0.0.1", 0))
    url = f"{Address(*listener.getsockname()).url}/v1"
    ModelStatus(url=url).write(status_file)
    uvicorn.Server(uvicorn.Config(create_app(name, runner), log_level="error")).run([listener])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
