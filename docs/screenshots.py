"""Takes the pictures in docs/images from the demo, in Chromium: `python -m docs.screenshots`."""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from driftmap_auditor.simulated.history import build_history
from driftmap_core.settings import load_settings
from tests.support.browser import chromium, settled, tab
from tests.support.processes import free_port, listening, running, wait_for

IMAGES = Path(__file__).parent / "images"
MARGIN = 14  # pixels around a cropped picture
CROPPED = """
[data-testid=stSidebar], [data-testid=stHeader], [data-testid=stMain] [data-testid=stSelectbox],
[data-testid=stElementContainer]:has([data-testid=stSelectbox], .dm-ribbon, .dm-tiles),
.dm-folded, .dm-row:has(.dm-chip) { display: none !important; }
[data-testid=stMainBlockContainer] { max-width: 740px !important; padding-inline: 20px !important; }
.dm-area { height: 170px !important; }
.dm-plot ~ * { visibility: hidden; }
"""


class Picture(NamedTuple):
    address: str
    height: int | None = None
    """Of the whole window. None crops to the headline and the chart, for half a README's width."""


PICTURES = {
    "overview": Picture("", 900),
    "map": Picture("map?route=support-bot", 1140),
    "treatment": Picture("treatment?route=claims-bot"),
    "drift": Picture("drift?route=support-bot&suite=norms"),
}


def take(browser, url, name, picture):
    window = {"width": 1280, "height": picture.height or 1000}
    with tab(browser, viewport=window, device_scale_factor=1.25 if picture.height else 1.5) as page:
        page.goto(f"{url}/{picture.address}")
        settled(page)
        clip = None
        if picture.height is None:
            page.add_style_tag(content=CROPPED)
            settled(page)
            box = page.get_by_role("heading", level=1).bounding_box()
            corner = {"x": box["x"] - MARGIN, "y": box["y"] - MARGIN}
            chart = page.get_by_role("figure").first.bounding_box()
            height = chart["y"] + chart["height"] + MARGIN - corner["y"]
            clip = corner | {"width": box["width"] + 2 * MARGIN, "height": height}
        page.screenshot(path=IMAGES / f"{name}.png", clip=clip, animations="disabled")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the demo, which later runs reuse")
    kept = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        folder.mkdir(exist_ok=True)
        if not (config := folder / "driftmap.yaml").exists():
            build_history(folder, free_port(), lambda *_: None)
        dashboard = load_settings(config).dashboard
        command = running("dashboard", "--config", config, "--simulated", stdout=subprocess.DEVNULL)
        with command, chromium() as browser:
            wait_for(lambda: listening(dashboard.listen.port))
            for name, picture in PICTURES.items():
                take(browser, dashboard.public_url, name, picture)


if __name__ == "__main__":
    main()
