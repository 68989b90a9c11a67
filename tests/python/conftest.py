import signal

import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402


@pytest.fixture(autouse=True)
def nothing_of_the_host(tmp_path, monkeypatch):
    """No default may lead to a real stream or daemon."""
    monkeypatch.setenv("MILK_SHM_DIR", str(tmp_path))
    monkeypatch.setenv("AOMATMUL_SOCKET", str(tmp_path / "none.sock"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    """A shell's background job starts with it ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def daemon():
    with support.small_daemon() as started:
        yield started


@pytest.fixture(params=support.DISGUISES)
def disguise(request):
    return support.DISGUISES[request.param]


@pytest.fixture(params=support.SPOILERS)
def spoiler(request):
    return support.SPOILERS[request.param]
