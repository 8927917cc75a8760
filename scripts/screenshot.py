"""Take the README's screenshot from `sdml demo`, with the Chromium on PATH."""

import argparse
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

CHROMIUM_FLAGS = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 800}}


def open_a_wave(page: Page, url: str) -> None:
    page.goto(url)
    page.locator(".entry:has(.wave) > .row .title").first.dispatch_event("click")
    page.wait_for_selector(".open .wave ~ .reader article")


def every_page(page: Page, url: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for size, scheme in product(SIZES, ("light", "dark")):
        page.set_viewport_size(SIZES[size])
        page.emulate_media(color_scheme=scheme)
        open_a_wave(page, url)
        page.screenshot(path=folder / f"queue-{size}-{scheme}.png")
        post = page.locator(".title").last.get_attribute("href").lstrip("/")
        for path in ("?site=none.example", post, "search?verdict=spam", "check", "dashboard", "lists"):
            page.goto(url + path)
            if path == "check":
                page.fill("textarea", "Best weight loss pills, free trial at https://pills.example")
                page.click("button.primary")
            elif path == "lists":
                page.select_option("[name=kind]", "phrase")
                page.fill("[name=value]", "free trial")
                page.click("button.primary")
            page.wait_for_load_state()
            name = re.match(r"\w*", path)[0] or "empty"
            page.screenshot(path=folder / f"{name}-{size}-{scheme}.png", full_page=name == "dashboard")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all", type=Path, metavar="FOLDER", help="instead, every page in both sizes and themes"
    )
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("Chromium is not on PATH.")
    command = [sys.executable, "-m", "sdml", "demo", "--rate", "10", "--listen", "127.0.0.1:0"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo,
        sync_playwright() as playwright,
    ):
        try:
            log = ""
            while "all played" not in log:
                log += demo.stderr.readline() or sys.exit(log)
            url = re.search(r"page=(\S+)", log)[1]
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS.split())
            page = browser.new_page(viewport=SIZES["desktop"])
            if options.all:
                every_page(page, url, options.all)
            else:
                open_a_wave(page, url)
                page.screenshot(path=Path(__file__).parent.parent / "docs" / "review.png")
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
