import pytest

from support.inbox import Agent
from support.screens import go_to


@pytest.fixture
def window(open_window):
    window = open_window()
    go_to(window, "Inbox")
    return window


@pytest.fixture
def agent(window, watchdesk):
    return Agent(window, watchdesk)
