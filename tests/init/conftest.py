import pytest


@pytest.fixture
def here(tmp_path, monkeypatch):
    folder = tmp_path / "my projéct"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder
