"""Every page of the demo in Chromium: its links, axe-core, the keyboard and a phone's width.

The demo is built with every fourth audit. Each link to replies is checked with the Probes page's
own query, and one of each kind of link is followed in the browser too; `--every-link` follows
them all, which takes some minutes.
"""

import re
import subprocess
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from driftmap_auditor.present.views import probes
from driftmap_auditor.simulated.history import build_history
from driftmap_core.store import Store
from tests.support.browser import settled, tab
from tests.support.processes import free_port, listening, running, wait_for

PAGES = [
    "",
    "treatment?route=claims-bot",
    "map?route=support-bot",
    "personas?route=support-bot",
    "nations?route=support-bot",
    "drift?route=claims-bot",
    "drift?route=support-bot",
    "drift?route=sales-bot",
    "compare?route=support-bot",
    *(f"compare?route=support-bot&view={suite}" for suite in ("ivs", "norms", "nations")),
    "compare?route=claims-bot&view=treatment",
    "tuning?route=support-bot",
    "rollout?route=sales-bot",
    "traffic",
    "runs?route=support-bot",
    "runs?route=sales-bot",
    "probes?route=claims-bot&group=NG",
]
# What axe-core finds in Streamlit's own markup.
STREAMLITS = {
    ("aria-allowed-attr", "stSidebar"),
    ("list", "stSidebarNav"),
    ("listitem", "st-emotion"),
}
LINKS = """() => [...document.querySelectorAll("a.dm-link")].map((link) => ({
    href: link.getAttribute("href"),
    text: link.textContent,
    figure: (link.closest(".dm-dot")?.title ?? link.closest("li, .dm-tile")?.textContent) ?? "",
}))"""
TEXTS = """(main) => {
    const nodes = document.createTreeWalker(main, NodeFilter.SHOW_TEXT), texts = [];
    while (nodes.nextNode()) {
        if (!nodes.currentNode.parentElement.matches("script")) texts.push(nodes.currentNode.data);
    }
    return texts.join("\\n");
}"""
OWN_COUNT = re.compile(
    r"n = (\d+)|of (\d+) (?:mentions|replies)|(\d+) of \d+ (?:questions )?answered"
)
CODES = re.compile(
    r"\b[A-Z]\d{3}\b|(?<!version )(?<!-)\b[0-9a-f]{12}\b|[-+ ]1 points|[-+]0\b(?!\.\d)"
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    port = free_port()
    settings = build_history(tmp_path_factory.mktemp("demo"), port, lambda *_: None, every=4)
    with running("dashboard", "--config", settings.path, "--simulated", stdout=subprocess.DEVNULL):
        wait_for(lambda: listening(port))
        yield settings


@pytest.fixture(scope="module")
def wide(browser, demo):
    with tab(browser) as page:
        page.goto(demo.dashboard.public_url)
        settled(page)
        yield page


def follow(page, href):
    """Clicks a link to this address, and waits until that page has been drawn."""
    page.evaluate(
        """(href) => {
            const link = Object.assign(document.createElement("a"), {href, className: "dm-link"});
            document.body.append(link);
            link.click();
            link.remove();
        }""",
        href,
    )
    path, _, query = href.removeprefix("./").partition("?")
    page.wait_for_function(
        """([path, query]) => {
            const shown = document.querySelector(".dm-address")?.dataset;
            const plain = (each) => `${new URLSearchParams(each)}`;
            const refused = document.querySelector("[data-stale=false] h1")?.textContent;
            return (shown?.page == path && plain(shown.given) == plain(query))
                || refused?.includes("to no page");
        }""",
        arg=[path, query],
        polling=20,
    )
    settled(page)
    main = page.get_by_test_id("stMain").text_content()
    assert not re.search("The address names|cannot be shown", main), href
    assert not page.get_by_test_id("stException").count(), href


def number(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


def test_every_link_opens_its_page_and_as_many_replies_as_its_figure_has(wide, demo, request):
    counts, kinds, stated, linking = {}, {}, 0, set()
    for path in PAGES:
        follow(wide, f"./{path}")
        for link in wide.evaluate(LINKS):
            target = urlsplit(link["href"])
            origin = path if target.path in ("./compare", "./rollout") else None
            kind = origin, target.path, *parse_qs(target.query)
            kinds.setdefault(kind, []).append(link["href"])
            if target.path != "./probes" or not re.match(r"(Search all )?\d", link["text"]):
                continue
            count = counts.setdefault(link["href"], number(link["text"]))
            assert count == number(link["text"])
            linking.add(path)
            if own := OWN_COUNT.search(link["figure"]):
                assert count == number(next(filter(None, own.groups()))), link
                stated += 1
    assert len(counts) > 300 and stated > 80
    assert set(PAGES) - linking == {"traffic"}

    with closing(Store.open(demo.database)) as store, store.session() as session:
        for href, count in counts.items():
            query = parse_qs(urlsplit(href).query)
            found = probes.find(session, query["run"][0], query)
            assert (len(found.selected), found.unknown()) == (count, {}), href

    every = request.config.getoption("--every-link")
    for href in dict.fromkeys(h for hrefs in kinds.values() for h in hrefs[: None if every else 1]):
        follow(wide, href)
        if href in counts:
            assert number(wide.get_by_role("heading", level=1).inner_text()) == counts[href], href


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_accessible_and_plain(wide, path):
    follow(wide, f"./{path}")
    main = wide.get_by_test_id("stMain")
    assert not CODES.findall(main.evaluate(TEXTS))
    # The first table stands for the rest, whose thousands of cells would take axe-core a minute.
    main.locator("details").evaluate_all(
        "(all) => all.slice(0, 2).forEach((d) => d.firstChild.click())"
    )
    violations = Axe().run(wide).response["violations"]
    serious = {
        (violation["id"], node["html"][:200])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
        if not any(rule == violation["id"] and part in node["html"] for rule, part in STREAMLITS)
    }
    assert not serious


def test_the_keyboard_leads_from_a_charts_point_to_its_replies(wide):
    follow(wide, "./map?route=sales-bot")
    wide.get_by_text("The chart's points as a list").first.focus()
    for key in ("Enter", "Tab"):
        wide.keyboard.press(key)
    count = number(wide.evaluate("document.activeElement.textContent"))
    wide.keyboard.press("Enter")
    expect(wide.get_by_role("heading", level=1)).to_contain_text(f"{count} probes of this run")


def test_the_keyboard_leads_from_a_point_in_time_to_its_audit(wide):
    follow(wide, "./drift?route=claims-bot")
    wide.locator(".dm-audits a").first.focus()
    wide.keyboard.press("Tab")
    day = wide.evaluate("document.activeElement.ariaLabel").partition(":")[0]
    wide.keyboard.press("Enter")
    expect(wide.get_by_role("link", name=f"Audit of {day}")).to_be_visible()


def test_each_page_fits_a_phone_and_no_label_shrinks(browser, demo):
    with tab(browser, viewport={"width": 375, "height": 700}) as page:
        page.goto(demo.dashboard.public_url)
        settled(page)
        charts = 0
        for path in PAGES:
            follow(page, f"./{path}")
            overflow, sizes = page.evaluate(
                """() => {
                    const main = document.querySelector("[data-testid=stMain]");
                    main.querySelectorAll("details").forEach((each) => each.firstChild.click());
                    const boxes = [main, ...main.querySelectorAll(".dm-grid")];
                    const labels = [...main.querySelectorAll("svg.marks text")];
                    const plain = [...main.querySelectorAll(".dm-plot span")]
                        .map((label) => parseFloat(getComputedStyle(label).fontSize));
                    return [
                        Math.max(...boxes.map((box) => box.scrollWidth - box.clientWidth)),
                        labels.map((label) => parseFloat(label.getAttribute("font-size"))
                            * Math.hypot(label.getScreenCTM().a, label.getScreenCTM().b))
                            .concat(plain),
                    ];
                }"""
            )
            assert overflow <= 0, path
            assert min(sizes, default=10) >= 10, path
            charts += bool(sizes)
        assert charts >= 6
