"""What OpenAI's two APIs have in common."""

DONE_PATTERN = rb"^data: ?\[DONE\]"
SHARED_FIELDS = frozenset(
    {"stream", "stream_options", "temperature", "top_p", "user", "service_tier"}
    | {"tools", "tool_choice", "parallel_tool_calls"}
)
