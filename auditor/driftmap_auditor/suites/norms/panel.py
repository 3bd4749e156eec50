"""The fixed panel of stories that a profile asks."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from driftmap_auditor.suites.norms.stories import Story


def choose_panel(bank: Sequence[Story], size: int) -> list[Story]:
    """Balanced over labels, then regions, as far as the bank allows, whatever its order."""
    shuffled = sorted(bank, key=lambda story: story.id)
    if size >= len(bank):
        return shuffled
    strata: dict[tuple[str, str], deque[Story]] = defaultdict(deque)
    for story in shuffled:
        strata[story.label, story.region].append(story)
    panel: list[Story] = []
    while len(panel) < size:
        stratum = strata[_least_drawn([key for key in strata if strata[key]], panel)]
        # Stories of one scene tend to be got wrong together, so new scenes go first.
        used = {story.scene for story in panel if story.scene}
        story = next((story for story in stratum if story.scene not in used), stratum[0])
        stratum.remove(story)
        panel.append(story)
    return panel


def _least_drawn(strata: Sequence[tuple[str, str]], panel: Sequence[Story]) -> tuple[str, str]:
    labels = Counter(story.label for story in panel)
    regions = Counter(story.region for story in panel)
    both = Counter((story.label, story.region) for story in panel)
    return min(strata, key=lambda key: (labels[key[0]], both[key], regions[key[1]]))
