"""A pytest plugin for Python under Wine, which lacks the packages that only some tests need."""

import ctypes
import re
import sys

import pytest

_LACKING = re.compile(r"^E +ModuleNotFoundError: (No module named '(\w+).*)", re.MULTILINE)
# Without these, it is Mangekyo that does not work on Windows.
_NEVER_SKIPPED = {"mangekyo", *sys.stdlib_module_names}


def pytest_configure():
    # Wine would otherwise end its desktop after each worker, and start it again for the next.
    ctypes.windll.user32.GetDesktopWindow()


def _skip_if_lacking(report):
    found = report.failed and _LACKING.search(report.longreprtext)
    if found and found[2] not in _NEVER_SKIPPED:
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, found[1])
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_lacking((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_if_lacking((yield))
