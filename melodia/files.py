"""Reading users' files, writing outputs atomically, and finding shipped data."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from melodia.errors import MelodiaError, unknown_name

MAX_FILE_BYTES = 64 * 2**20


def read_bytes(path: Path) -> bytes:
    """A whole input file, refused if it is over the size limit."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_FILE_BYTES:
                raise MelodiaError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MB")
            return file.read(size or MAX_FILE_BYTES)  # a pipe has no size
    except OSError as error:
        raise MelodiaError(f"{path}: cannot read it: {error.strerror}") from error


def read_text(path: Path) -> str:
    """A UTF-8 text file, without any byte-order mark and with every line ending in a plain newline."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MelodiaError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only if the block finishes."""
    scratch = path.parent / f".melodia-{os.urandom(6).hex()}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise MelodiaError(f"{path}: cannot write it: not an ordinary file")
        yield scratch
        scratch.replace(path)
    except FileExistsError as error:
        raise MelodiaError(f"{path}: cannot write it: {error.filename} is not a folder") from error
    except OSError as error:
        raise MelodiaError(f"{path}: cannot write it: {error.strerror}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file atomically."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def refuse_overwrite(output: Path, *inputs: Path) -> None:
    """Raise if `output` is one of the inputs under any name."""
    for path in inputs:
        with suppress(OSError):  # a file that cannot be reached is not overwritten either
            if output.samefile(path):
                raise MelodiaError(f"{output}: is an input, and would be overwritten; choose another output")


def require_suffix(out: Path, suffix: str, kind: str) -> None:
    """Raise unless an output is named as its kind is, which also keeps it off the user's other files."""
    if out.suffix.lower() != suffix:
        raise MelodiaError(f"{out}: a {kind}'s name must end in {suffix}")


def refuse_unwritable(out: Path) -> None:
    """Raise now, and not after long work, if its result could not be saved."""
    if is_folder(out):
        raise MelodiaError(f"{out}: is a folder")
    above = next(path for path in out.absolute().parents if os.path.lexists(path))
    if not (is_folder(above) and os.access(above, os.W_OK)):
        raise MelodiaError(f"{out}: cannot write it: {above} is not a folder that you may write in")


def is_folder(path: Path) -> bool:
    """Whether a folder of this name can be reached."""
    return _is(path.is_dir)


def _is(test: Callable[[], bool]) -> bool:
    """pathlib's tests raise for a name that is too long or lies in a locked folder."""
    with suppress(OSError):
        return test()
    return False


def shipped(folder: str, suffix: str) -> dict[str, Path]:
    """The files shipped in `rules`, `scores` or `models`, by name."""
    package = Path(__file__).parent
    # A wheel holds the folders inside the package, a checkout beside it.
    root = package / "data" if (package / "data").is_dir() else package.parent
    return {path.stem: path for path in sorted((root / folder).glob(f"*{suffix}"))}


def locate(name: str | Path, kind: str, folder: str, suffix: str) -> Path:
    """A user's file, or else the shipped file of that name."""
    path = Path(name)
    if path.suffix or len(path.parts) != 1 or _is(path.is_file):
        return path
    known = shipped(folder, suffix)
    if path.name.lower() not in known:
        raise unknown_name(kind, path.name, known)
    return known[path.name.lower()]
