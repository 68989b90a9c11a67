"""The package's exceptions."""

import errno


class Error(Exception):
    """A failure, in the words of the library or the daemon. `code` is its errno value, or 0."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class InvalidError(Error, ValueError):
    """An array or another argument is refused."""

    def __init__(self, message: str, code: int = errno.EINVAL) -> None:
        super().__init__(message, code)


class NotFoundError(Error):
    """There is no such stream, file, loop or socket."""


class Timeout(Error, TimeoutError):
    """What was waited for has not come."""

    def __init__(self, message: str, code: int = errno.ETIMEDOUT) -> None:
        super().__init__(message, code)


class ClosedError(Error):
    """The object is closed, or belongs to the process that this one was forked from."""


class InstallationError(Error):
    """The library or a program is missing, or has another version than this package."""


_KINDS: dict[int, type[Error]] = {
    errno.EINVAL: InvalidError,
    errno.EDOM: InvalidError,
    errno.ERANGE: InvalidError,
    errno.ENOENT: NotFoundError,
    errno.ETIMEDOUT: Timeout,
}


def from_code(code: int, message: str) -> Error:
    return _KINDS.get(code, Error)(message, code)
