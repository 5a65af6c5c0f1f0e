"""Finding the images in a directory, and matching them to the names in a label table."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath

from lcr_tf.errors import InputError, format_truncated_list
from lcr_tf.io.files import IMAGE_SUFFIXES, PathLike, is_directory

# Hidden directories, and those that operating systems and file servers create.
_IGNORED_DIRECTORY_PREFIXES = (
    ".",
    "__MACOSX",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Info",
    "lost+found",
)

# The normalized components of a relative path, without the image suffix.
type _PathKey = tuple[str, ...]
type _ImageIndex = dict[_PathKey, list[Path]]


def find_images(directory: PathLike) -> list[Path]:
    """Find the image files in a directory and its subdirectories.

    Symbolic links are followed, unless they form a cycle. Hidden files, hidden directories and
    system directories such as ``__MACOSX`` are skipped.

    Parameters
    ----------
    directory : str or os.PathLike
        The directory to search.

    Returns
    -------
    list of pathlib.Path
        The sorted paths of the BMP, JPEG, PNG, TIFF and WebP files, which are recognized by
        suffix. Each path starts with `directory`.

    Raises
    ------
    InputError
        If `directory` is not a directory, contains no image, or cannot be listed in full.
    """
    directory = Path(directory)
    if not is_directory(directory):
        raise InputError(
            f"{directory} is not a directory. Give the directory that holds the images."
        )

    def raise_listing_error(error: OSError) -> None:
        raise InputError(
            f"{error.filename} cannot be listed ({error.strerror}). Make it readable, or move it."
        )

    images = []
    for parent, subdirectories, file_names in os.walk(
        directory, onerror=raise_listing_error, followlinks=True
    ):
        subdirectories[:] = [name for name in subdirectories if not _is_ignored(Path(parent, name))]
        images += [
            Path(parent, name)
            for name in file_names
            if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(".")
        ]
    if not images:
        raise InputError(f"{directory} holds no image ({', '.join(IMAGE_SUFFIXES)}).")
    return sorted(images)


def _is_ignored(directory: Path) -> bool:
    is_cyclic_link = directory.is_symlink() and any(
        parent.resolve().is_relative_to(directory.resolve()) for parent in directory.parents
    )
    return is_cyclic_link or directory.name.startswith(_IGNORED_DIRECTORY_PREFIXES)


def match_images(names: Iterable[str], images: Iterable[Path], directory: PathLike) -> list[Path]:
    """Match the image names of a label table to image files.

    A name may omit the suffix or leading directories, have additional leading directories, use
    backslashes, and differ in case. If several images match, the most exact match is used.

    Parameters
    ----------
    names : iterable of str
        The image names.
    images : iterable of pathlib.Path
        The candidate files, as `find_images` returns them.
    directory : str or os.PathLike
        The directory with which every path in `images` starts.

    Returns
    -------
    list of pathlib.Path
        One element of `images` for each name, in the order of `names`.

    Raises
    ------
    InputError
        If a name matches no image or several equally well, or two names match the same image.

    Examples
    --------
    >>> from pathlib import Path
    >>> from lcr_tf.io import match_images
    >>> images = [Path("survey/east/a.tif"), Path("survey/west/b.tif")]
    >>> [path.as_posix() for path in match_images(["B", "east/a.tif"], images, "survey")]
    ['survey/west/b.tif', 'survey/east/a.tif']
    """
    images_by_key: _ImageIndex = defaultdict(list)
    images_by_key_suffix: _ImageIndex = defaultdict(list)
    for image in (image.relative_to(directory) for image in images):
        images_by_key[key := _build_key(image)].append(image)
        for start in range(len(key)):
            images_by_key_suffix[key[start:]].append(image)
    name_by_image: dict[Path, str] = {}
    unmatched_names = []
    for name in names:
        matches = _find_best_matches(name, images_by_key, images_by_key_suffix)
        if not matches:
            unmatched_names.append(name)
        elif len(matches) > 1:
            raise InputError(
                f"{name!r} could be any of {format_truncated_list(matches)} in {directory}. "
                "Write its directory and suffix in the label table."
            )
        elif matches[0] in name_by_image:
            raise InputError(
                f"{name_by_image[matches[0]]!r} and {name!r} are both "
                f"{Path(directory, matches[0])}. Keep one row for it in the label table."
            )
        else:
            name_by_image[matches[0]] = name
    if unmatched_names:
        name = unmatched_names[0]
        padded_name = next((key[-1] for key in images_by_key if key[-1].lstrip("0") == name), None)
        hint = (
            f"If {name!r} is {padded_name!r}, a spreadsheet has dropped its zeros: restore them."
            if padded_name
            else "Add the images, or remove those rows from the label table."
        )
        raise InputError(
            f"{directory} has no image for {format_truncated_list(unmatched_names)}. {hint}"
        )
    return [Path(directory, image) for image in name_by_image]


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()  # macOS decomposes accents


def _strip_image_suffix(path: PurePath) -> str:
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name


def _build_key(path: PurePath) -> _PathKey:
    return tuple(map(_normalize_name, (*path.parent.parts, _strip_image_suffix(path))))


def _find_best_matches(
    name: str, images_by_key: _ImageIndex, images_by_key_suffix: _ImageIndex
) -> list[Path]:
    """Return the images that tie for the most exact match to `name`."""
    name_path = PurePosixPath(name.replace("\\", "/"))
    key = _build_key(name_path)
    # A path from another machine has more leading directories than the image's relative path.
    truncated_key_matches = (images_by_key.get(key[start:]) for start in range(1, len(key)))
    candidates = images_by_key_suffix.get(key) or next(filter(None, truncated_key_matches), [])
    scores = {
        image: (
            _normalize_name(image.name) == _normalize_name(name_path.name),
            image.stem == _strip_image_suffix(name_path),
            image.parts == name_path.parts,
        )
        for image in candidates
    }
    best_score = max(scores.values(), default=None)
    return [image for image, score in scores.items() if score == best_score]
