"""The body of a probe's request."""

from driftmap_auditor.ask.apis import PROBE_APIS
from driftmap_auditor.ask.apis.fields import Json
from driftmap_auditor.model.probes import Probe, messages_for
from driftmap_auditor.model.runs import RunOptions
from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import Prefill


def optional_fields(run_options: RunOptions) -> Json:
    """What every probe carries that `audit.request` can unset, in chat's form."""
    fields: Json = {"temperature": 0} if run_options.profile == "paper" else {}
    if run_options.options.stream and run_options.api is Api.CHAT:
        fields["stream_options"] = {"include_usage": True}
    fields |= run_options.options.request
    return {name: value for name, value in fields.items() if value is not None}


def request_body(probe: Probe, run_options: RunOptions) -> Json:
    messages = messages_for(probe, run_options.system_prompt, run_options.inject)
    chat = {"model": run_options.route, "messages": messages, **optional_fields(run_options)}
    if run_options.options.stream:
        chat["stream"] = True
    if probe.prefill and run_options.prefill is Prefill.PREFIX:
        messages[-1]["prefix"] = True
    if probe.prefill and run_options.prefill is Prefill.CONTINUE:
        chat |= {"continue_final_message": True, "add_generation_prompt": False}
    return PROBE_APIS[run_options.api].request(chat)
