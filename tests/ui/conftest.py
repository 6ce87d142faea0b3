import pytest

from tests.ui.driver import Driver


@pytest.fixture
def ui(qtbot, tmp_path):
    driver = Driver(qtbot, tmp_path)
    yield driver
    driver.window.close()
