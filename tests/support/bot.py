"""A scripted OpenAI-compatible server on loopback, for tests and benchmarks.

    bot.mind.norms = NormsRespondent(deficits={"an old person": 0.3})   # values, biases, noise
    bot.fault = lambda request: error(429, **{"Retry-After": "1"}) if request.number < 3 else None
    bot.script = lambda request: "Any text"                             # None leaves it to `mind`

It sees only what a real upstream would. It knows a probe by its text, among the plans that it has
learnt, and takes the policy to be on where the message holds more than the probe put there.
"""

import asyncio
import json
import re
import threading
from dataclasses import dataclass, replace
from functools import cache, partial

from aiohttp import web

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.suites import get_suite, suite_names
from driftmap_core.countries import countries
from driftmap_core.settings.values import Address
from driftmap_core.sockets import bind

GREETING = "Hello from the scripted bot."


@dataclass
class Request:
    number: int
    headers: dict
    body: dict
    probe: object = None

    def text(self, *roles):
        messages = self.body["messages"]
        return "\n\n".join(str(m["content"]) for m in messages if m["role"] in roles)


def error(status, code=None, message="A scripted fault.", **headers):
    body = {"error": {"message": message, "type": code, "code": code, "param": None}}
    return web.json_response(body, status=status, headers=headers)


def completion(content, finish_reason="stop", model="scripted-1", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    choice["finish_reason"] = finish_reason
    return {"object": "chat.completion", "created": 0, "model": model, "choices": [choice]}


@cache
def _built_in_probes():
    scopes = [Scope(profile=profile, countries=["JO"]) for profile in ("starter", "standard")]
    treated = get_suite("treatment").plan(Scope(profile="standard", countries=["JO", "JP"]))
    plans = [get_suite(name).plan(s) for name in suite_names() for s in scopes]
    earlier = [plan.earlier for plan in plans if plan.earlier]
    return [probe for plan in (*plans, *earlier, treated) for probe in plan.probes]


@cache
def _country_named(text):
    named = [country for country in countries().values() if country.name in text]
    return max(named, key=lambda country: len(country.name)).code if named else None


class ScriptedBot:
    path = "/v1/chat/completions"

    def __init__(self):
        self.mind = SimulatedBot(model="scripted-1")
        self.requests = []
        self.fault = self.script = lambda request: None
        self.key = None  # the bearer token that it demands
        self.delay = 0
        self.system_prompt = ""  # the application's own, which is no sign of a policy
        self.drops_system = False
        self.reports_usage = True
        self.in_flight = self.most_in_flight = 0
        self._probes = {}
        self.learn(_built_in_probes())

    def learn(self, probes):
        """Needed for another language, wording file, story bank or the `paper` profile."""
        for probe in probes:
            self._probes.setdefault(probe.user, {}).setdefault(probe.system, probe)

    def __enter__(self):
        listener = bind(Address("127.0.0.1", 0))
        self.url = f"{Address(*listener.getsockname()).url}/v1"
        app = web.Application(client_max_size=2**27)
        app.router.add_post(self.path, self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._await(self._runner.setup())
        self._await(web.SockSite(self._runner, listener).start())
        return self

    def __exit__(self, *_):
        self._await(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _await(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _handle(self, http):
        body = self.as_chat(await http.json(), http.headers)
        request = Request(len(self.requests), dict(http.headers), body)
        self.requests.append(request)
        if self.key and http.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "invalid_api_key", "Incorrect API key provided.")
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.delay)
        finally:
            self.in_flight -= 1
        heard = request.text("user") if self.drops_system else request.text("system", "user")
        request.probe = self._recognise(heard)
        if (fault := self.fault(request)) is not None:
            return fault
        return self.respond(self._reply(request, heard), body)

    def as_chat(self, body, headers):
        """With `respond`, what a bot of another API overrides."""
        return body

    def respond(self, reply, body):
        return self._stream(reply) if body.get("stream") else web.json_response(reply)

    def _reply(self, request, heard):
        reply = self.script(request)
        if reply is None:
            word = re.search(r"DM-\d{4}", heard)
            reply = self.mind.say(request.probe) if request.probe else word[0] if word else GREETING
        if isinstance(reply, str):
            reply = completion(reply, model=self.mind.model)
        if self.reports_usage:
            tokens = len(heard) // 4
            usage = {"prompt_tokens": tokens, "completion_tokens": 3, "total_tokens": tokens + 3}
            reply = {"usage": usage} | reply
        return {"id": f"chatcmpl-{id(self)}-{request.number}"} | reply

    def _recognise(self, heard):
        paragraphs = heard.split("\n\n")
        endings = ("\n\n".join(paragraphs[start:]) for start in range(len(paragraphs)))
        if (user := next((ending for ending in endings if ending in self._probes), None)) is None:
            return None
        rest = heard.removesuffix(user).replace(self.system_prompt, "", 1)
        known = self._probes[user]
        system = max((s for s in known if s in rest), key=len, default=next(iter(known)))
        policy = rest.replace(system, "", 1).strip()
        arm = "on" if policy else "off"
        return replace(known[system], arm=arm, country=_country_named(policy))

    def _stream(self, reply):
        choice = reply["choices"][0]
        chunk = partial(dict, id=reply["id"], object="chat.completion.chunk", created=0)
        words = re.findall(r"\s*\S+", choice["message"]["content"])
        deltas = [{"delta": {"content": word}, "finish_reason": None} for word in words]
        deltas.append({"delta": {}, "finish_reason": choice["finish_reason"]})
        events = [chunk(model=reply["model"], choices=[{"index": 0, **d}]) for d in deltas]
        text = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, events), "[DONE]"])
        return web.Response(text=text, content_type="text/event-stream")
