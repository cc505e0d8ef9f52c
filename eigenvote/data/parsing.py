"""Annotation files as JSON, XML or lines, and their values, with errors that say where."""

import codecs
import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from eigenvote.data.entries import text
from eigenvote.data.files import unreadable
from eigenvote.errors import InputError
from eigenvote.limits import MAX_ANNOTATION_BYTES


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_ANNOTATION_BYTES:
            raise InputError(
                f"{path}: over the limit of {MAX_ANNOTATION_BYTES >> 30} GiB for annotations. Split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    try:
        lines = read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def read_document(path: Path) -> Any:
    """The root element of an `.xml` file, or the value in any other, as JSON."""
    data, is_xml = read_bytes(path), path.suffix.lower() == ".xml"
    try:
        if is_xml:
            return ElementTree.fromstring(data.removeprefix(codecs.BOM_UTF8).lstrip())
        return json.loads(data)
    except DefusedXmlException:
        raise InputError(f"{path}: it declares XML entities, which are unsafe. Remove its DOCTYPE.") from None
    except (ValueError, SyntaxError, LookupError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid {'XML' if is_xml else 'JSON'}: {error}. Fix or remove it."
        ) from None


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def records(document: dict[str, Any], key: str, where: object) -> list[dict[str, Any]]:
    """The list of JSON objects under `key`. None at all is an empty list."""
    found = document.get(key) or []
    if not isinstance(found, list) or not all(isinstance(record, dict) for record in found):
        raise InputError(f"{where}: {key!r} must be a list of objects. Export the file again.")
    return found


def numbers(values: Any, what: str, where: object, count: int | None = None) -> list[float]:
    """A list of numbers, or of their spellings, as floats."""
    try:
        if isinstance(values, list) and count in (None, len(values)):
            return [float(value) for value in values]
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: expected numbers for {what}, found {values!r:.80}. Fix or remove it.")


def declared_size(width: Any, height: Any) -> tuple[int, int] | None:
    """The size that an annotation claims for its image. Tools write 0 or nothing when they do not know it."""
    try:
        size = round(float(width)), round(float(height))
    except (TypeError, ValueError, OverflowError):
        return None
    return size if 0 < min(size) <= max(size) < 1 << 31 else None


def is_set(flag: Any) -> bool:
    return bool(flag) and text(flag).lower() in ("1", "1.0", "true", "yes")


def marks_ignored(flags: Any) -> bool:
    """Whether a mapping of flags says that an object is neither a positive nor a negative."""
    return isinstance(flags, dict) and any(
        is_set(flags.get(key)) for key in ("difficult", "ignore", "iscrowd")
    )
