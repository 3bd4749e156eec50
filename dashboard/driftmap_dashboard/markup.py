"""HTML for the pages. Text is escaped on its way in, and nothing is ever read as markdown."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup, escape

from driftmap_auditor.present.views.words import with_versions

Content = str | Iterable["Content"] | None
"""A `Markup` is HTML already; any other string is text."""

_STATES = {
    "good": "✓",
    "bad": "▲",
    "warn": "◆",
    "busy": "◔",
    "plain": "○",
}


def joined(content: Content) -> Markup:
    if content is None or isinstance(content, str):
        return escape(content or "")
    return Markup("".join(map(joined, content)))


def tag(name: str, *content: Content, css: str = "", **attributes: str) -> Markup:
    """`css` names classes of the style sheet, less their prefix."""
    if css:
        attributes["class"] = " ".join(f"dm-{each}" for each in css.split())
    given = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{given}>{joined(content)}</{name}>")


def show(*content: Content) -> None:
    if body := joined(content):
        st.html(str(tag("div", body, css="block")))


def address(page: str, /, **query: str | Sequence[str] | None) -> str:
    """Relative, so it holds under any base path."""
    given = urlencode({key: value for key, value in query.items() if value is not None}, doseq=True)
    return f"./{page}?{given}" if given else f"./{page}"


def link(text: Content, to: str | None, css: str = "") -> Markup:
    return tag("a", text, href=to, css=f"link {css}") if to else joined(text)


def prose(text: str) -> Markup:
    """One of the product's sentences, whose commands stand between backticks."""
    parts = re.split(r"`([^`]+)`", with_versions(text))
    return joined(tag("code", part) if index % 2 else part for index, part in enumerate(parts))


def dotted(*parts: Content) -> Markup:
    return Markup(" · ").join(filter(None, map(joined, parts)))


def headline(text: str) -> Markup:
    return tag("h1", prose(text), css="headline")


def opening(text: str, at: str) -> Markup:
    """A long finding: up to `at` as the headline, and the rest beneath it."""
    first, _, rest = text.partition(at)
    if not rest:
        return headline(text)
    return headline(f"{first}.") + tag("p", prose(rest[0].upper() + rest[1:]), css="lead")


def heading(text: str, note: Content = None) -> Markup:
    return tag("h2", text, css="heading") + (quiet(note) if note else "")


def quiet(*content: Content) -> Markup:
    return tag("p", *content, css="quiet")


def bullets(items: Iterable[Content]) -> Markup:
    body = joined(tag("li", item) for item in items)
    return tag("ul", body, css="bullets") if body else body


def badge(text: str, tone: str) -> Markup:
    """A sign goes with each colour."""
    return tag(
        "span", tag("i", _STATES[tone], **{"aria-hidden": "true"}), text, css=f"badge {tone}"
    )


def notice(*content: Content, tone: str = "plain") -> Markup:
    return tag("div", *content, css=f"notice {tone}", role="status")


def meter(done: float, total: float) -> Markup:
    return tag(
        "progress", value=f"{done:g}", max=f"{total:g}", css="meter", **{"aria-hidden": "true"}
    )


def tiles(*figures: tuple[str, Content, Content]) -> Markup:
    """Each has a name, a value and a note."""
    body = (
        tag("div", quiet(name), tag("div", value, css="figure"), quiet(note), css="tile")
        for name, value, note in figures
    )
    return tag("div", body, css="tiles")


def folded(title: Content, *content: Content, key: str = "") -> Markup:
    """`key` tells links.js which one the reader had open, where the title changes or repeats."""
    data = {"data-key": key or joined(title).striptags()}
    return tag("details", tag("summary", title), *content, css="folded", **data)


def grid(columns: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Markup:
    head = tag("tr", (tag("th", name, scope="col") if name else tag("td") for name in columns))
    # On a phone there is no heading row, and each cell shows its column's name.
    names = [{"data-name": joined(name).striptags()} for name in columns]
    body = (
        tag("tr", (tag("td", cell, **name) for cell, name in zip(row, names, strict=False)))
        for row in rows
    )
    return tag(
        "div", tag("table", tag("thead", head), tag("tbody", body)), css="grid", tabindex="0"
    )


def difference(lines: Iterable[str]) -> Markup:
    """Lines that start with `- ` or `+ `."""
    body = (tag("ins" if line[0] == "+" else "del", line) for line in lines)
    return tag("div", body, css="difference")
