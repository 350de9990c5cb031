import pytest


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.delenv("MLNPARSE_CACHE", raising=False)
