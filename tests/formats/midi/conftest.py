import pytest

from melodia.formats.midi import read_midi


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read bytes as the file piece.mid."""
    path = tmp_path_factory.mktemp("midi") / "piece.mid"

    def read_bytes(data, reader=read_midi):
        path.write_bytes(data)
        return reader(path)

    return read_bytes
