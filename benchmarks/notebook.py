"""Drives the marimo notebook in Chromium, and checks that every control changes what it should.

    python -m benchmarks.notebook [--screenshot FILE]

It needs playwright, and `playwright install chromium` or a browser given as `--browser PATH`.
"""

import argparse
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

NOTEBOOK = Path(__file__).parents[1] / "problems" / "notebook.py"


@contextmanager
def served():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--headless", "--host", "127.0.0.1", "--port", str(port)]
    command = [sys.executable, "-m", "marimo", "run", str(NOTEBOOK), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while not is_listening(port):
                if server.poll() is not None:
                    sys.exit("marimo stopped before it served the notebook.")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def drive(page):
    score = page.locator(".paragraph", has_text="RMSE").first
    formula = page.locator(".katex annotation").first
    sliders, menus, boxes = page.get_by_role("slider"), page.locator("select"), page.get_by_role("checkbox")
    steps = [
        ("outlier size", lambda: sliders.nth(0).press("End"), None),
        ("outlier rate", lambda: sliders.nth(1).press("ArrowRight"), None),
        ("lambda", lambda: sliders.nth(2).press("ArrowLeft"), None),
        ("Huber loss", lambda: menus.nth(0).select_option("Huber"), "M = 1.345"),
        ("absolute loss", lambda: menus.nth(0).select_option("Absolute"), r"\ell(r) = \lvert r\rvert"),
        ("clean lags", lambda: boxes.nth(1).click(), None),
        ("ridge", lambda: menus.nth(1).select_option("Ridge"), "b_{ji}^2"),
        ("groups", lambda: menus.nth(1).select_option("Groups by source"), "b_g"),
        ("equal weights", lambda: boxes.nth(0).click(), "are all 1"),
    ]
    print(f"{'at first':>14}: {score.inner_text()}")
    for name, act, written in steps:
        before, picture = score.inner_text(), page.locator("img").first.get_attribute("src")
        act()
        expect(score).not_to_have_text(before)
        expect(page.locator("img").first).not_to_have_attribute("src", picture)
        if written:
            expect(formula).to_contain_text(written)
        expect(page.locator(".katex-error")).to_have_count(0)
        print(f"{name:>14}: {score.inner_text()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--screenshot")
    parser.add_argument("--browser")
    options = parser.parse_args()
    expect.set_options(timeout=120_000)  # the first solve may compile kernels
    with served() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=options.browser)
        page = browser.new_page(viewport={"width": 1200, "height": 950})
        page.set_default_timeout(120_000)
        page.goto(address)
        drive(page)
        if options.screenshot:
            page.screenshot(path=options.screenshot)


if __name__ == "__main__":
    main()
