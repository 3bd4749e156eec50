"""Scans and edits a body outside any server."""

from driftmap_policies.body import Body


async def no_pause():
    pass


async def scanned(raw, max_depth=200, pause=no_pause):
    return await Body.scan(raw, max_depth, pause)


async def with_policy(request_format, raw, text="P", inject="system", model=None, pause=no_pause):
    """The edited body, in pieces."""
    body = await scanned(raw, pause=pause)
    await request_format.validate(body)
    await request_format.inject_policy(body, text, inject)
    if model:
        body.set(body.root, "model", model)
    return body.pieces()


def run(coroutine):
    """Runs one that never suspends, with no event loop."""
    try:
        coroutine.send(None)
    except StopIteration as ended:
        return ended.value
    raise AssertionError("it suspended")
