"""Without the corpus, the checks that need it are skipped and listed. With it, a skip is a failure."""

from collections.abc import Generator
from pathlib import Path

import pytest
from support import DATA, HAS_DATA


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "needs_data: reads from TFREFLECT_DATA, other than through a parameter")


def needs_data(item: pytest.Item) -> bool:
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    has_data_file = any(isinstance(value, Path) and value.is_relative_to(DATA) for value in parameters)
    return has_data_file or item.get_closest_marker("needs_data") is not None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if not HAS_DATA and needs_data(item):
            item.add_marker(pytest.mark.skip(reason=f"{item.nodeid.partition('[')[0]} needs the corpus"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if HAS_DATA and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped when the corpus is there: {report.longrepr}"
    return report
