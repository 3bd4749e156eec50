"""Links from figures to the replies that they rest on, each with its count."""

from collections.abc import Callable, Sequence
from urllib.parse import parse_qs

from markupsafe import Markup

from driftmap_auditor.model.figures import Linked, Row, Table
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.verdicts import FRESH_TAG
from driftmap_auditor.model.words import counted
from driftmap_auditor.present.views import finding_probes
from driftmap_auditor.present.views.finding_probes import Basis
from driftmap_dashboard.markup import (
    Content,
    address,
    dotted,
    folded,
    grid,
    joined,
    link,
    quiet,
    tag,
)
from driftmap_dashboard.site import PageContext

AddressOf = Callable[[ProbeFilter], str]
_PROBES = address("probes")


def count_at(ctx: PageContext, to: str | None) -> int | None:
    """The probes that an address opens; None for one of another page."""
    page, _, query = (to or "").partition("?")
    if page != _PROBES:
        return None
    parameters = parse_qs(query)
    return ctx.selector.count(parameters["run"][0], parameters)


def replies_link(ctx: PageContext, to: str | None, ending: str = "") -> Markup:
    count = count_at(ctx, to)
    return Markup() if count is None else counted_link(count, str(to), ending)


def counted_link(count: int, to: str, ending: str = "") -> Markup:
    if not count:
        return tag("span", f"no replies{ending}", css="replies quiet")
    return link(counted(count, "reply", "replies") + ending, to, "replies")


def with_link(ctx: PageContext, text: str, address_of: AddressOf) -> Content:
    """A figure and, where it is `Linked`, its replies beneath it."""
    if isinstance(text, Linked) and text.probes:
        return [tag("span", text, css="value"), " ", replies_link(ctx, address_of(text.probes))]
    return text


def table(ctx: PageContext, of: Table, address_of: AddressOf) -> Markup:
    """A suite's table, folded away. A `Row` ends in the links to its probes."""

    def links(row: Sequence[str]) -> Markup:
        filters = row.probes if isinstance(row, Row) else ()
        several = len(filters) > 1
        return dotted(
            *(replies_link(ctx, address_of(f), f", policy {f.arm}" * several) for f in filters)
        )

    ends = list(map(links, of.rows))
    rows = [
        [*(with_link(ctx, cell, address_of) for cell in row), *[end] * any(ends)]
        for row, end in zip(of.rows, ends, strict=True)
    ]
    columns = [*of.columns, *["Rests on"] * any(ends)]
    return folded(of.title, grid(columns, rows), quiet(of.note) if of.note else None)


def basis_link(basis: Basis) -> Markup:
    to = address("probes", run=basis.run_id, **basis.query)
    return counted_link(basis.replies, to, basis.ending)


def finding_links(ctx: PageContext, finding: Finding, run_id: str | None) -> Markup:
    """To the replies on each side of a finding."""
    bases = finding_probes.bases(ctx.session, ctx.selector, finding, run_id)
    return dotted(*map(basis_link, bases))


def finding_replies(ctx: PageContext, route: str, finding: Finding, run_id: str | None) -> Markup:
    """What a finding rests on, and why its figure may differ from that on the audit's page."""
    if not (bases := finding_probes.bases(ctx.session, ctx.selector, finding, run_id)):
        return Markup()
    own, *others = bases
    said: list[Content] = ["The finding rests on ", basis_link(own)]
    said += [[", against ", basis_link(other)] for other in others]
    if FRESH_TAG in finding.details:
        said.append(", all asked afresh to confirm it")
    elif confirming := finding_probes.confirming_replies(ctx.selector, own):
        planned = finding_probes.planned_figure(ctx.session, route, finding, own)
        said.append(
            f". Of the {own.replies:,}, {confirming:,} were asked to confirm it. The audit's own "
            "figures and the charts leave those out, so they "
            + (f"give {planned}" if planned else "can differ from this one")
        )
    return joined([said, "."])
