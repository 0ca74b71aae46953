"""Folders that appear complete or not at all."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from landshift.errors import ResultError

_REPLACED, _JOURNAL = ".replaced", ".moves"


@contextmanager
def staged_folder(
    out: Path, *, overwrite: bool, owned: Collection[str], is_ours: Callable[[Path], bool], within: Path | None = None
) -> Iterator[Path]:
    """Yield a hidden folder to write into; when the block ends well, its files appear in `out`.

    `owned` names every file that such a folder can hold, the one that marks it as complete last.
    `is_ours` says whether an existing folder was written by landshift. Only then, and only with
    `overwrite`, are files of those names replaced. No other file is touched. `within` is where the
    hidden folder is to lie, if not in or beside `out`.
    """
    with explaining_writes(out) as target:
        refuse_to_replace(out, overwrite, owned, is_ours)
        # An existing folder may be a mount point, or all that we may write to.
        stage = (within or (target if target.is_dir() else target.parent)) / f".landshift-{uuid.uuid4().hex[:12]}"
        stage.mkdir(parents=True)
        try:
            yield stage
            refuse_to_replace(out, overwrite, owned, is_ours)
            if target.is_dir():
                _swap_files(stage, target, list(owned))
            else:
                stage.rename(target)
        finally:
            undo_swap(stage, target)
            shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def explaining_writes(out: Path) -> Iterator[Path]:
    """Yield the real path. A failure to write gets a clear message, and leaves no new empty folder above it."""
    made: list[Path] = []
    try:
        target = _real(out)
        made = [folder for folder in target.parents if not folder.exists()]
        yield target
    except OSError as error:
        if error.errno is None:
            raise
        raise _write_failure(out, error) from error
    finally:
        with suppress(OSError):  # fails, rightly, once they hold the result
            for folder in made:
                folder.rmdir()


def not_ours(out: Path, names: Sequence[str]) -> ResultError:
    return ResultError(
        f"{out} holds {', '.join(names)}, which landshift did not write and will not replace. "
        "Choose another folder with -o."
    )


def _real(path: Path) -> Path:
    with suppress(FileNotFoundError):
        path.stat()  # for links that go round, this raises an OSError, and `resolve` does not
    return path.resolve()


def _write_failure(out: Path, error: OSError) -> ResultError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return ResultError(
            f"{out} could not be written: the disk is full ({error.strerror}). "
            "Free some space, or choose another place with -o."
        )
    return ResultError(f"{out} could not be written: {error.strerror}. Choose another place with -o.")


def refuse_to_replace(out: Path, overwrite: bool, owned: Collection[str], is_ours: Callable[[Path], bool]) -> None:
    if out.exists() and not out.is_dir():
        raise ResultError(f"{out} is a file. Give -o the name of a folder.")
    present = [name for name in owned if os.path.lexists(out / name)]
    if present and (not is_ours(out) or any((out / name).is_dir() for name in present)):
        raise not_ours(out, present)
    if present and not overwrite:
        raise ResultError(f"{out} already exists. Add --overwrite to replace it, or choose another folder with -o.")


def _swap_files(stage: Path, target: Path, owned: list[str]) -> None:
    """The marker leaves first and arrives last, so a mix of old and new never looks complete."""
    (stage / _REPLACED).mkdir()
    leaving = [name for name in reversed(owned) if os.path.lexists(target / name)]
    arriving = [name for name in owned if (stage / name).exists()]
    write_whole(stage / _JOURNAL, json.dumps([leaving, arriving]))
    for source, destination in _moves(stage, target):
        source.rename(destination)
    (stage / _JOURNAL).unlink()


def undo_swap(stage: Path, target: Path) -> None:
    """Put back what an unfinished swap has moved, even if its process was killed."""
    if (stage / _JOURNAL).exists():
        for source, destination in reversed(_moves(stage, target)):
            if os.path.lexists(destination) and not os.path.lexists(source):
                destination.rename(source)
        (stage / _JOURNAL).unlink()


def _moves(stage: Path, target: Path) -> list[tuple[Path, Path]]:
    leaving, arriving = ([Path(name).name for name in names] for names in json.loads((stage / _JOURNAL).read_bytes()))
    return [(target / name, stage / _REPLACED / name) for name in leaving] + [
        (stage / name, target / name) for name in arriving
    ]


def refuse_to_replace_file(out: Path, *, overwrite: bool) -> None:
    if out.is_dir():
        raise ResultError(f"{out} is a folder. Give -o the name of a file.")
    if os.path.lexists(out) and not overwrite:
        raise ResultError(f"{out} already exists. Add --overwrite to replace it, or choose another name with -o.")


def write_whole(out: Path, text: str | bytes) -> None:
    with staged_file(out) as draft:
        draft.write_bytes(text.encode() if isinstance(text, str) else text)


@contextmanager
def staged_file(out: Path) -> Iterator[Path]:
    """Yield a hidden name to write to. `out` then holds either all that was written, or what it held before."""
    with explaining_writes(out) as target:
        draft = target.with_name(f".landshift-{uuid.uuid4().hex[:12]}")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()
