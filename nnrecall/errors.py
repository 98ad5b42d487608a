"""The errors that a user can cause, and so can mend."""


class NnrecallError(ValueError):
    """Bad input or usage. The message is one line: the cause and, where known, the cure."""


class FileError(NnrecallError):
    """A file cannot be read or written. The message starts with its name."""

    def __init__(self, name: object, cause: object) -> None:
        super().__init__(str(name), getattr(cause, "strerror", None) or str(cause))

    def __str__(self) -> str:
        return ": ".join(self.args)
