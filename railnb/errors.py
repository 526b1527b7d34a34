"""The failures that users are told about in one sentence, without a traceback."""


class InputError(ValueError):
    """A file, key or option is wrong. The message names the place, the cause and the remedy."""


class Unsupported(InputError):
    """The data is sound, but lacks something that a method needs."""


class BuildError(RuntimeError):
    """A chapter or the book failed to build."""
