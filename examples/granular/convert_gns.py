#!/usr/bin/env python3
"""Converts a public graph network data set into plain arrays that `saltus train` reads.

SOURCE holds metadata.json beside train.npz, valid.npz and test.npz, whose members are pickled
positions, particle types and perhaps material properties. Each archive becomes a folder of OUT with
metadata.json, NAME.position.npy, NAME.type.npy and NAME.material.npy.

A pickle can run any code, so this one is read without NumPy and may name nothing but the few
functions that rebuild an array; each of those is replaced by an inert stand-in.
"""

import argparse
import ast
import io
import math
import pickle
import re
import shutil
import struct
import sys
import zipfile
from pathlib import Path
from typing import IO, Any

MAGIC = b"\x93NUMPY"
LARGEST_MEMBER = 1 << 32


class DataError(Exception):
    """The data set is not what it should be."""


class Dtype:
    """Stands in for numpy.dtype."""

    def __init__(self, code: str, *_: object) -> None:
        self.code = code
        self.order = "<"

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]


class Array:
    """Stands in for numpy.ndarray: `data` is bytes, or a list of objects."""

    shape: tuple[int, ...]
    dtype: Dtype
    fortran: bool
    data: Any

    def __init__(self, *_: object) -> None:
        """Unpickling sets the members afterwards."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.dtype, self.fortran, self.data = state[-4:]

    def to_npy(self) -> bytes:
        """The contents of a .npy file."""
        if not re.fullmatch(r"[fiu][1248]", self.dtype.code) or self.dtype.order not in ("<", ">", "|"):
            raise DataError(f"an array holds {self.dtype.code}, not plain numbers")
        shape = tuple(int(extent) for extent in self.shape)
        if math.prod(shape) * int(self.dtype.code[1]) != len(self.data):
            raise DataError("an array's shape does not match its bytes")
        fields = {"descr": self.dtype.order + self.dtype.code, "fortran_order": bool(self.fortran), "shape": shape}
        header = repr(fields).encode()
        header += b" " * (-(len(header) + 11) % 64) + b"\n"
        return MAGIC + b"\x01\x00" + struct.pack("<H", len(header)) + header + bytes(self.data)


def array_of(shape: tuple[int, ...], dtype: Dtype, fortran: bool, data: bytes) -> Array:
    """An array with these members."""
    array = Array()
    array.__setstate__((shape, dtype, fortran, data))
    return array


STAND_INS: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): Array,
    ("numpy", "dtype"): Dtype,
    ("numpy.core.multiarray", "_reconstruct"): Array,
    ("numpy.core.multiarray", "scalar"): lambda dtype, data: array_of((), dtype, False, data),
    ("numpy.core.numeric", "_frombuffer"): lambda data, dtype, shape, order: array_of(shape, dtype, order == "F", data),
}


class ArrayUnpickler(pickle.Unpickler):
    """Refuses every name but those in STAND_INS."""

    def find_class(self, module: str, name: str) -> Any:
        key = (module.replace("numpy._core", "numpy.core"), name)
        if key not in STAND_INS:
            raise DataError(f"its pickle asks for {module}.{name}, which no array needs; do not trust this file")
        return STAND_INS[key]


def read_member(stream: IO[bytes]) -> Any:
    """The object in one pickled .npy file."""
    start = stream.read(8)
    if not start.startswith(MAGIC):
        raise DataError("it is no .npy file")
    length = int.from_bytes(stream.read(2 if start[6] == 1 else 4), "little")
    if ast.literal_eval(stream.read(length).decode("latin-1"))["descr"] != "|O":
        raise DataError("it holds plain numbers, not a pickled pair of positions and types")
    return ArrayUnpickler(io.BytesIO(stream.read())).load()


def trajectories(item: Any) -> list[dict[str, Array]]:
    """The trajectories in a member, which holds one or a list of them."""
    parts = item.data if isinstance(item, Array) else item
    if not isinstance(parts, (list, tuple)) or not parts:
        raise DataError("it holds no pair of positions and types")
    if not is_positions(parts[0]):
        return [one for part in parts for one in trajectories(part)]
    starts = [index for index, part in enumerate(parts) if is_positions(part)]
    return [trajectory(*parts[start:end]) for start, end in zip(starts, [*starts[1:], len(parts)], strict=True)]


def trajectory(positions: Array, *rest: Any) -> dict[str, Array]:
    """Its arrays, by the word in their files' names."""
    if len(rest) not in (1, 2):
        raise DataError(f"its positions are followed by {len(rest)} items, not by types and perhaps a material")
    arrays = {"position": positions, "type": types_for(positions, rest[0])}
    if len(rest) == 2 and rest[1] is not None:
        arrays["material"] = material_of(rest[1])
    return arrays


def material_of(item: Any) -> Array:
    """Properties as an array; some sets give a number or a list."""
    if isinstance(item, Array):
        return item
    shape, numbers = ((len(item),), item) if isinstance(item, (list, tuple)) else ((), [item])
    return array_of(shape, Dtype("f8"), False, struct.pack(f"<{len(numbers)}d", *numbers))


def is_positions(item: Any) -> bool:
    """Whether it is an array [frames, particles, axes]."""
    return isinstance(item, Array) and len(item.shape) == 3


def types_for(positions: Array, types: Any) -> Array:
    """One type for each particle; some sets give a single one for all."""
    count = positions.shape[1]
    if isinstance(types, int):
        types = array_of((), Dtype("i8"), False, struct.pack("<q", types))
    if types.shape in ((), (1,)):
        types = array_of((count,), types.dtype, False, bytes(types.data) * count)
    if types.shape != (count,):
        raise DataError(f"it has {count} particles, but types of the shape {types.shape}")
    return array_of(types.shape, types.dtype, False, types.data)


def convert(archive: Path, metadata: Path, folder: Path) -> int:
    """Writes one archive's folder, whole or not at all, and returns the number of trajectories."""
    if folder.exists():
        raise DataError(f"{folder} exists; remove it, or choose another OUT")
    staging = folder.with_name(folder.name + ".partial")
    staging.mkdir(parents=True)
    count = 0
    place = str(archive)
    try:
        with zipfile.ZipFile(archive) as members:
            for member in members.infolist():
                place = f"{archive}: {member.filename}"
                if member.file_size > LARGEST_MEMBER:
                    raise DataError("it is larger than 4 GiB")
                with members.open(member) as stream:
                    found = trajectories(read_member(stream))
                for arrays in found:
                    for word, array in arrays.items():
                        (staging / f"{count:05}.{word}.npy").write_bytes(array.to_npy())
                    count += 1
        shutil.copyfile(metadata, staging / "metadata.json")
        staging.rename(folder)
    except Exception as error:  # A damaged pickle may raise nearly anything.
        shutil.rmtree(staging)
        raise DataError(f"{place}: {error}") from error
    return count


def main() -> int:
    """Converts each archive in the source folder."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("out", type=Path, metavar="OUT")
    arguments = parser.parse_args()
    metadata = arguments.source / "metadata.json"
    archives = sorted(arguments.source.glob("*.npz"))
    try:
        if not metadata.is_file() or not archives:
            raise DataError(f"{arguments.source} must hold metadata.json and at least one .npz archive")
        for archive in archives:
            folder = arguments.out / archive.stem
            print(f"{folder}: {convert(archive, metadata, folder)} trajectories")
    except (DataError, OSError) as error:
        print(f"convert_gns: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
