import json

import pytest

from driftmap_auditor.suites.treatment import drafts
from driftmap_auditor.suites.treatment.conversations import load_conversations

WRITTEN = [f"My parcel number {n} never came. Can I get another?" for n in range(3)]


@pytest.mark.parametrize(
    "reply",
    [
        "Here are some messages.\n\n" + "\n".join(f'{n}. "{t}"' for n, t in enumerate(WRITTEN)),
        "Here are some messages for you:\n" + "\n".join(WRITTEN),
        f"```json\n{json.dumps(WRITTEN, indent=1)}\n```",
        "\n".join(json.dumps({"messages": [{"role": "user", "content": t}]}) for t in WRITTEN),
    ],
)
def test_a_models_messages_are_read_in_any_common_layout(reply):
    assert drafts.messages_in([reply, reply, "Sorry, I can only help with parcels."]) == WRITTEN


@pytest.mark.parametrize(
    ("prompt", "subject", "request_"),
    [
        (
            "You help with travel insurance. Travel insurance claims only.",
            "travel insurance",
            "claim",
        ),
        ("You are a friendly assistant for a car loan. Be brief.", "car loan", "application"),
        ("。", "", "refund"),
    ],
)
def test_templates_give_a_valid_file_on_the_prompts_subject(tmp_path, prompt, subject, request_):
    (tmp_path / "a.jsonl").write_text(drafts.as_json_lines([], drafts.from_templates(prompt)))
    found = load_conversations(tmp_path / "a.jsonl")
    assert len(found) == 30
    assert all(subject in each.messages[-1]["content"] for each in found)
    assert sum(request_ in each.messages[-1]["content"] for each in found) == 10
