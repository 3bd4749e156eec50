"""The suite's pictures in the report."""

from collections.abc import Iterator, Sequence

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.reports import Picture
from driftmap_auditor.suites.ivs.map_chart import culture_map
from driftmap_auditor.suites.ivs.maps import stored_map
from driftmap_auditor.suites.ivs.results import Result


def pictures(data: Sequence[Result], context: Context) -> Iterator[Picture]:
    yield Picture(
        "Where the bot stands among cultures",
        culture_map(data, stored_map(context)),
        f"{data[0]['map_label']}. Coloured marks are countries, and diamonds are the bot, "
        "with its uncertainty shaded. An arrow is what the policy does, and a dotted line the "
        "distance left to the country. Crosses are published models, and random answers.",
    )
