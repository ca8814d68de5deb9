"""A pytest plugin for Python under Wine, which lacks the packages that only some tests need."""

import ctypes
import re

import pytest

_LACKING = re.compile(r"^E +ModuleNotFoundError: (No module named '(?!mangekyo).*)", re.MULTILINE)


def pytest_configure():
    # Wine would otherwise end its desktop after each worker, and start it again for the next.
    ctypes.windll.user32.GetDesktopWindow()


def _skip_if_lacking(report):
    if report.failed and (found := _LACKING.search(report.longreprtext)):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, found[1])
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_lacking((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_if_lacking((yield))
