"""Headless Chromium and Firefox, for the report and the workbench."""

import base64
import json
import os
import shutil
import subprocess
from importlib.resources import files

import pypdfium2
import pytest
import websocket
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,1200"
)
OFFLINE = (("network.dns.disabled", "true"), ("network.proxy.type", 0))

needs_chromium = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver")
needs_firefox = pytest.mark.skipif(not FIREFOX, reason="needs firefox")


class Browser(Chrome):
    def __init__(self):
        options = ChromeOptions()
        options.binary_location = CHROMIUM
        for flag in FLAGS.split():
            options.add_argument(flag)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium will not start as root without it
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(options, ChromeService(DRIVER))
        self.get("about:blank")

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="e.textContent"):
        return self.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector
        )

    def hover(self, selector):
        ActionChains(self, duration=0).move_to_element(self.one(selector)).perform()

    def press(self, *keys):
        ActionChains(self).send_keys(*keys).perform()

    def until(self, condition):
        return WebDriverWait(self, 30, 0.03).until(lambda _: condition())

    def resize(self, width):
        metrics = {"width": width, "height": 844, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd(f"Emulation.{'set' if width else 'clear'}DeviceMetricsOverride", metrics)

    def overflow(self):
        """By how many pixels the page is wider than the window."""
        return self.each("html", "e.scrollWidth - e.clientWidth")[0]

    def sheets(self):
        return sheets_of(self.print_page())

    def accessibility_faults(self):
        """What axe-core finds against WCAG 2.1 AA."""
        self.execute_script((files("axe_core_python") / "axe.min.js").read_text("utf-8"))
        tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
        found = self.execute_script("return axe.run({runOnly: arguments[0], preload: false})", tags)
        assert found["passes"]
        return [(fault["id"], node["html"][:150]) for fault in found["violations"] for node in fault["nodes"]]


def firefox_sheets(page, script):
    """Print a file after running a script in it. Debian has no geckodriver, so this speaks WebDriver BiDi."""
    (profile := page.parent / "profile").mkdir()
    (profile / "user.js").write_text("".join(f'user_pref("{name}", {value});' for name, value in OFFLINE))
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(profile)}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    ) as firefox:
        try:
            address = next(line.split()[-1] for line in firefox.stdout if "BiDi listening" in line)
            socket = websocket.create_connection(f"{address}/session", 120, suppress_origin=True)

            def ask(method, **parameters):
                socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                return json.loads(socket.recv())["result"]

            ask("session.new", capabilities={})
            tab = ask("browsingContext.create", type="tab")["context"]
            ask("browsingContext.navigate", context=tab, url=page.as_uri(), wait="complete")
            ask("script.evaluate", expression=script, target={"context": tab}, awaitPromise=False)
            printed = ask("browsingContext.print", context=tab)["data"]
            socket.close()
        finally:
            firefox.kill()
    return sheets_of(printed)


def sheets_of(encoded):
    """The text of each sheet of a PDF in base 64, and the size of its smallest type in points."""
    sheets = []
    for page in pypdfium2.PdfDocument(base64.b64decode(encoded)):
        texts = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT], max_depth=1)
        sizes = [text.get_font_size() * abs(text.get_matrix().d) for text in texts]
        sheets.append((page.get_textpage().get_text_range(), round(min(sizes, default=0), 1)))
    return sheets
