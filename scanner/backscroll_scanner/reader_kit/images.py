"""Images stay in their history; an event only says in which record."""

from collections.abc import Iterator

from backscroll_scanner.model import Image, Place

_TYPE_KEYS = ("media_type", "mimeType", "mime_type", "mediaType", "mime")


def images_in(record: object, place: Place | None) -> tuple[Image, ...]:
    """Name the inline images of a whole record."""
    if place is None:
        return ()
    return tuple(Image(place, number) for number, _ in enumerate(encoded_images(record)))


def images_within(part: object, record: object, place: Place | None) -> tuple[Image, ...]:
    """Name the images of one part of a record, which may hold many calls or messages."""
    if place is None or not (own := list(encoded_images(part))):
        return ()
    numbers = {image: number for number, image in enumerate(encoded_images(record))}
    return tuple(Image(place, numbers[image]) for image in own)


def encoded_images(record: object) -> Iterator[str]:
    """Yield each distinct image's base64, in the order of the record."""
    seen: set[str] = set()
    pending = [record]
    while pending:
        value = pending.pop()
        if (encoded := _base64_of(value)) is not None:
            if encoded not in seen:
                seen.add(encoded)
                yield encoded
        elif isinstance(value, dict):
            pending.extend(reversed(value.values()))
        elif isinstance(value, list):
            pending.extend(reversed(value))


def _base64_of(value: object) -> str | None:
    if isinstance(value, str) and value.startswith("data:image/"):
        return value.partition(";base64,")[2] or None
    if isinstance(value, dict) and isinstance(data := value.get("data"), str):
        types = (value.get(key) for key in _TYPE_KEYS)
        if any(isinstance(name, str) and name.startswith("image/") for name in types):
            return data
    return None
