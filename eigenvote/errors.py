"""The errors that Eigenvote raises. Each names the input, the cause and, where there is one, the way out."""


class EigenvoteError(Exception):
    """The base of every error that a user's input can cause."""


class InputError(EigenvoteError, ValueError):
    """An image, dataset or model file cannot be used."""


class UsageError(EigenvoteError, ValueError):
    """An option is unknown, out of range, or does not suit the method."""
