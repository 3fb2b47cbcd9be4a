import pytest

from melodia import jam


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """No test may touch the user's own memory."""
    monkeypatch.setattr("melodia.jam.repertoire.user_data_path", lambda *_, **__: tmp_path / "data")
    return jam.data_folder()


@pytest.fixture(scope="session")
def weights():
    return jam.load_model().weights
