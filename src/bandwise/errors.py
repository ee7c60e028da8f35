"""Every error and warning that bandwise raises."""

import inspect
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path


class BandwiseError(Exception):
    """The base of every error that bandwise raises."""


class InputError(BandwiseError, ValueError):
    """An argument, a cube or a sensor that cannot be used as given."""


class UnitError(InputError):
    """A unit that is missing, unknown or cannot be right."""


class CoverageError(InputError):
    """The source measures none of the bands that were asked for."""


class FileError(BandwiseError):
    """A file that cannot be read or written."""


class MissingExtraError(BandwiseError, ImportError):
    """A feature whose optional dependency is not installed."""


class BandwiseWarning(UserWarning):
    """Part of a result is unavailable or is an estimate."""


class UnusedInputWarning(BandwiseWarning):
    """An argument or a sidecar file was not used, which no result shows."""


def warn(message: str, kind: type[BandwiseWarning] = BandwiseWarning) -> None:
    """Issue a ``BandwiseWarning`` that points to the user's own line."""
    package = str(Path(__file__).parent)
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe()))
    inside = sum(1 for _ in takewhile(lambda file: file.startswith(package), files))
    warnings.warn(message, kind, stacklevel=inside + 1)


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the import of an optional dependency, so that its absence names the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the package {error.name!r}, which the {extra!r} extra provides. "
            f'In a clone of bandwise, run: pip install ".[{extra}]"'
        ) from error


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, cutting a long list short."""
    texts = [str(item) for item in items]
    if len(texts) <= most:
        return ", ".join(texts)
    return f"{', '.join(texts[:most])} and {len(texts) - most} more"
