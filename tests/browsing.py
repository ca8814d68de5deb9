"""Headless Chromium, which can reach this machine alone and remembers what a page asked for."""

import json
import shutil

from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

DESKTOP, PHONE = 1280, 390


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in (
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--no-proxy-server",
            "--hide-scrollbars",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        ):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(options, service)

    def resize(self, width, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, url, width=DESKTOP):
        self.driver.get("about:blank")
        self.errors()
        self.requests()
        self.resize(width)
        self.driver.get(url)
        self.until("'drawn' in document.body.dataset")

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait_for(self, condition, name=""):
        WebDriverWait(self.driver, 120, 0.1).until(lambda _: condition(), name)

    def until(self, expression):
        self.wait_for(lambda: self.value(expression), expression)

    def find(self, selector):
        """Scrolled to where no sticky bar covers it."""
        found = self.driver.find_element("css selector", selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        return found

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map((each) => each.textContent.trim())")

    def errors(self):
        """Since the last call, as `requests` is."""
        log = self.driver.get_log("browser")
        return [entry["message"] for entry in log if entry["level"] in ("SEVERE", "WARNING")]

    def requests(self):
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (event for event in events if event["method"] == "Network.requestWillBeSent")
        urls = (event["params"]["request"]["url"] for event in sent)
        return [url for url in urls if not url.startswith(("data:", "chrome:"))]

    def overflows(self):
        return self.value("document.documentElement.scrollWidth > innerWidth")
