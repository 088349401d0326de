"""Output files that appear whole or not at all, and never at the cost of an input."""

import contextlib
import errno
import io
import os
import re
import select
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import IO, BinaryIO

from shannoncode.errors import ArgumentError

Path = str | os.PathLike[str]

_DESCRIPTOR = r"/dev/std(in|out|err)|/(dev|proc/[^/]+)/fd/\d+"
_DRAFT = ".shz-"
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EBADF)  # SMB, FUSE and the like


def status_of(source: Path) -> os.stat_result:
    return os.fstat(0) if source == "-" else os.stat(source)


def identity(path: Path) -> tuple[int, int] | None:
    """What all the names of one file have in common, or None if there is no such file."""
    try:
        status = status_of(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_stream(path: Path) -> bool:
    """Whether the path is a device, a pipe or a name such as /dev/stdout, which is never replaced or removed."""
    if not os.path.exists(path):
        return False
    mode = os.stat(path).st_mode
    return stat.S_ISCHR(mode) or stat.S_ISFIFO(mode) or re.fullmatch(_DESCRIPTOR, os.path.abspath(path)) is not None


def is_draft(path: str) -> bool:
    """Whether this is an output that is still being written, or that a kill left behind."""
    return re.fullmatch(re.escape(_DRAFT) + "[0-9a-f]{16}", os.path.basename(path)) is not None


def refuse_to_overwrite(sources: Iterable[Path], output: os.stat_result, name: Path) -> None:
    if not (stat.S_ISREG(output.st_mode) or stat.S_ISBLK(output.st_mode)):
        return
    for source in sources:
        with contextlib.suppress(OSError):
            if os.path.samestat(status_of(source), output):
                raise ArgumentError(f"{name} is the same file as the input {source}. Choose another output.")


def write_all(file: IO[bytes], data: bytes | memoryview) -> None:
    """A raw file may take less than it is given. Any other may keep what it is given, so it gets a copy."""
    if not isinstance(file, io.RawIOBase):
        file.write(data if isinstance(file, io.BufferedWriter | io.BufferedRandom | io.BytesIO) else bytes(data))
        return
    while data:
        size = file.write(data)
        if size is None:  # it is non-blocking, and full
            select.select([], [file], [])
        else:
            data = memoryview(data)[size:]


@contextlib.contextmanager
def writing_to(name: Path) -> Iterator[None]:
    """A failed write names no file, so a full disk would be put down to the input."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = os.fspath(name)
        raise


@contextlib.contextmanager
def new_file(
    path: Path, replace: bool = False, sources: Iterable[Path] = (), like: Path | None = None, durable: bool = False
) -> Iterator[BinaryIO]:
    """A file that gets its name only if the block ends without an error.

    It is none of the sources and no more readable than any of them. It takes its mode, owner and times from
    `like`. If it is durable, or replaces another, it is on the disk before it has its name.
    """
    sources = list(sources)
    if os.path.exists(path):
        refuse_to_overwrite(sources, os.stat(path), path)
    if is_stream(path):
        with writing_to(path), open(path, "ab") as stream:
            yield stream
        return
    with contextlib.suppress(FileNotFoundError):
        os.lstat(path)  # a name that is too long must fail before the work, not after it
    replacing = os.path.lexists(path)
    if replacing and not (os.path.isfile(path) or os.path.islink(path)):
        raise ArgumentError(f"{path} is a folder or a disk, not a file. Choose another output.")
    if replacing and not replace:
        raise _exists(path)

    folder = os.path.dirname(path) or os.curdir
    draft = os.path.join(folder, _DRAFT + os.urandom(8).hex())
    original = _passed_on(like) if like else None  # now, for the source may change or go while it is read
    try:
        descriptor, nameless = _create(folder, draft, 0o600 if like else _shared_mode(sources))
        with writing_to(path), open(descriptor, "w+b") as file:
            yield file
            file.flush()
            if original:
                _copy_status(*original, descriptor, draft)
            if durable or replacing:
                _sync(descriptor)
            if nameless:
                _name(descriptor, draft)
        _publish(draft, path, replace)
        if durable and os.name == "posix":
            _sync_folder(folder)
    except OSError as error:
        if draft in (error.filename, error.filename2):
            error.filename = os.fspath(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            remove_file(draft)


def remove_file(path: Path) -> None:
    _despite_read_only(path, lambda: os.unlink(path))


def _despite_read_only(path: Path, action: Callable[[], None]) -> None:
    """Windows neither removes nor replaces a file that is read-only."""
    try:
        action()
    except PermissionError:
        if not os.path.lexists(path) or (mode := os.lstat(path).st_mode) & stat.S_IWUSR:
            raise
        os.chmod(path, mode | stat.S_IWUSR)
        try:
            action()
        except OSError:
            os.chmod(path, mode)
            raise


def _exists(path: Path) -> ArgumentError:
    return ArgumentError(f"{path} already exists. Use -f, or in Python replace=True, to replace it.")


def _shared_mode(sources: list[Path]) -> int:
    """Others may read the output only if they may read every source."""
    for source in sources:
        with contextlib.suppress(OSError):
            mode = status_of(source).st_mode
            if stat.S_ISREG(mode) and mode & 0o044 != 0o044:
                return 0o600
    return 0o666


def _create(folder: str, draft: str, mode: int) -> tuple[int, bool]:
    """Where the system can, make a file without a name: then even a kill leaves nothing behind."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, mode), True
    return os.open(draft, os.O_CREAT | os.O_EXCL | os.O_RDWR | getattr(os, "O_BINARY", 0), mode), False


def _name(descriptor: int, draft: str) -> None:
    # Only with a dir_fd does os.link follow the link in /proc. The path is absolute, so its value is unused.
    os.link(f"/proc/self/fd/{descriptor}", draft, src_dir_fd=descriptor)


def _passed_on(source: Path) -> tuple[os.stat_result, int]:
    """The status of a source, and the mode for what is made from it."""
    status = os.stat(source)
    with contextlib.suppress(OSError, AttributeError):
        os.getxattr(source, "system.posix_acl_access")
        return status, status.st_mode & 0o700  # under an access list, the mode overstates who may read
    return status, status.st_mode & 0o777


def _copy_status(status: os.stat_result, mode: int, descriptor: int, draft: str) -> None:
    if os.name == "posix":
        for owner in (status.st_uid, -1):
            with contextlib.suppress(OSError):
                os.fchown(descriptor, owner, status.st_gid)
                break
        if os.fstat(descriptor).st_gid != status.st_gid:  # another group: both it and the rest get what both had
            mode = mode & 0o700 | (mode & mode >> 3 & 0o007) * 0o011
    with contextlib.suppress(OSError):  # some file systems have no modes
        os.chmod(descriptor if os.chmod in os.supports_fd else draft, mode)
    with contextlib.suppress(OSError):
        os.utime(descriptor if os.utime in os.supports_fd else draft, ns=(status.st_atime_ns, status.st_mtime_ns))


def _publish(draft: str, path: Path, replace: bool) -> None:
    if not replace:
        try:
            os.link(draft, path)  # a link, unlike a rename, fails if the name was taken meanwhile
        except OSError:
            if os.path.lexists(path):
                raise _exists(path) from None
        else:
            mode = os.stat(draft).st_mode
            with contextlib.suppress(OSError):
                remove_file(draft)
                if not mode & stat.S_IWUSR:  # both names were made writable, if that is what it took
                    os.chmod(path, mode)
            return
    _despite_read_only(path, lambda: os.replace(draft, path))


def _sync(descriptor: int) -> None:
    """A file system that cannot sync has nothing more to offer. One that tries and fails has lost the data."""
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


def _sync_folder(folder: str) -> None:
    with contextlib.suppress(PermissionError):  # a drop box can be written to, but not opened
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
