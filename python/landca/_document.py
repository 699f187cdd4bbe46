"""Python values as the text of a study file. Arrays and frames among them become files that it names."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import StudyError
from .model import Model

if TYPE_CHECKING:
    from ._rasters import Grid

# A text is a path under these keys, and under any key of these tables.
PATH_KEYS = {"file", "table", "boundary", "zones", "pretrained_weights"}
PATH_TABLES = {"maps", "files"}


class Document:
    """Writes the layers of some tables into `folder`. Arrays with no coordinates are laid on `grid`."""

    def __init__(self, folder: Path, grid: "Callable[[], Grid | None]", *, is_relative: bool) -> None:
        self.folder = folder
        self.grid = grid
        self.is_relative = is_relative

    def text(self, tables: Mapping[str, Any], known: Mapping[str, Any] | None = None) -> str:
        """The `tables` as TOML. Variants that are `known` from a study file are kept beside theirs."""
        if not tables:
            return ""
        import tomli_w

        plain = self.plain(tables, ())
        if isinstance(plain.get("models"), dict):
            plain["models"] = {**(known or {}), **plain["models"]}
        return tomli_w.dumps(plain)

    def plain(self, value: Any, keys: tuple[str, ...], table: Mapping[str, Any] | None = None) -> Any:
        """`value`, which lies under `keys`, in TOML's types. `table` is the one that it is in."""
        if getattr(value, "ndim", None) == 0:
            value = value.item()
        is_path = bool(PATH_KEYS.intersection(keys[-1:]) or PATH_TABLES.intersection(keys[-2:-1]))
        if isinstance(value, os.PathLike) or (isinstance(value, str) and is_path):
            return Path(value).expanduser().absolute().as_posix()
        if isinstance(value, str | int | float):
            return value
        if isinstance(value, Mapping):
            items = ((label(key), item) for key, item in value.items() if item is not None)
            return {key: self.plain(item, (*keys, key), value) for key, item in items}
        if isinstance(value, list | tuple | set | range) or is_list(value):
            return [self.plain(item, keys + name_of(item)) for item in value]
        path = self.write(value, keys, table or {})
        return path.name if self.is_relative else path.as_posix()

    def write(self, layer: Any, keys: tuple[str, ...], table: Mapping[str, Any]) -> Path:
        """Write a model, a frame or an array to a new file that is named after its `keys`."""
        name = " ".join(key for key in keys if key not in ("file", "files"))
        stem = re.sub(r"\W+", "-", name)[:50]
        taken = sum(path.name.lower().startswith(stem.lower()) for path in self.folder.iterdir())
        path = self.folder / (f"{stem}+{taken}" if taken else stem)
        if isinstance(layer, Model):
            return layer.save(path.with_suffix(".landca"))
        if hasattr(layer, "to_csv"):
            return write_frame(layer, path, name)
        from ._rasters import write

        has_bands = "band" in table or table.get("kind") == "raster"
        return write(layer, path.with_suffix(".tif"), self.grid(), name, has_bands=has_bands)


def write_frame(frame: Any, path: Path, name: str) -> Path:
    """Write a GeoDataFrame as a GeoPackage, and any other frame as CSV."""
    if not hasattr(frame, "to_file"):
        frame.to_csv(path.with_suffix(".csv"), index=frame.index.name is not None)
        return path.with_suffix(".csv")
    import pyogrio

    if hasattr(frame, "columns"):
        # A GeoPackage has one column of shapes.
        shapes = frame.columns[frame.dtypes == "geometry"]
        frame = frame.drop(columns=shapes.drop(frame.geometry.name))
    # With the real date in it, the same features would have another checksum each time.
    earlier = pyogrio.get_gdal_config_option("OGR_CURRENT_DATE")
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"})
    try:
        # A column called `fid` need not be unique, as the GeoPackage's own key must.
        frame.to_file(path.with_suffix(".gpkg"), engine="pyogrio", SPATIAL_INDEX="NO", FID="landca_row")
    except (RuntimeError, ValueError) as cause:
        raise StudyError(f"{name}: {cause}; keep only the columns that the study uses") from cause
    finally:
        pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": earlier})
    return path.with_suffix(".gpkg")


def is_list(value: Any) -> bool:
    """Whether it is a NumPy array of one dimension, such as a list of codes."""
    return getattr(value, "ndim", None) == 1 and hasattr(value, "flat")


def name_of(item: Any) -> tuple[str, ...]:
    """The name of a table in a list, if it has one."""
    return (str(item["name"]),) if isinstance(item, Mapping) and "name" in item else ()


def label(key: Any) -> str:
    """A year, a code or a name as text. Codes from a masked raster are floats, and dates stand for years."""
    key = getattr(key, "year", key)
    if getattr(getattr(key, "dtype", None), "kind", None) == "M":
        return str(key.astype("datetime64[Y]"))
    key = key.item() if hasattr(key, "item") else key
    return str(int(key) if isinstance(key, float | bool) and float(key).is_integer() else key)
