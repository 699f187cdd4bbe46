"""Arrays to GeoTIFFs and back. Only values and positions are copied; the library aligns them."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rioxarray
import xarray as xr
from rasterio.errors import NotGeoreferencedWarning
from rioxarray.exceptions import MissingSpatialDimensionError

from .errors import StudyError

X_NAMES = ("x", "lon", "longitude", "easting")
Y_NAMES = ("y", "lat", "latitude", "northing")


@dataclass
class Grid:
    """Where a study's cells lie, and how its earliest map was given, so that results can be given alike."""

    shape: tuple[int, ...]
    transform: Any
    crs: Any = None
    coords: dict[Any, Any] = field(default_factory=dict)
    nodata: float | None = None
    is_transposed: bool = False


def grid_of_file(path: Any) -> Grid:
    """That of a raster that GDAL reads."""
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        try:
            with rasterio.open(path) as file:
                return Grid(file.shape, file.transform, file.crs)
        except OSError as cause:
            raise StudyError(f"cannot lay the arrays on {path}: {cause}") from cause


def spatial(layer: Any) -> Any:
    """A DataArray with its x and y last, or `None` if it has no position."""
    if not isinstance(layer, xr.DataArray):
        return None

    def find(names: tuple[str, ...], axis: str) -> Any:
        try:
            return layer.rio.x_dim if axis == "X" else layer.rio.y_dim
        except MissingSpatialDimensionError:
            return next((dim for dim in layer.dims if str(dim).lower() in names), None)

    x, y = find(X_NAMES, "X"), find(Y_NAMES, "Y")
    if x is None or y is None:
        return None
    layer = layer.transpose(..., y, x).rio.set_spatial_dims(x_dim=x, y_dim=y)
    return layer if {x, y} <= set(layer.coords) or not layer.rio.transform().is_identity else None


def grid_of(given: Any, name: str) -> Grid | None:
    """That of an array with a position."""
    layer = spatial(given)
    if layer is None:
        return None
    coords = {dim: layer[dim].values for dim in layer.dims[-2:] if dim in layer.coords}
    transform = layer.rio.transform()
    if len(coords) == 2 and not (transform.b or transform.d) and min(layer.shape[-2:]) > 1:
        # The transform that rioxarray keeps is the exact one, unless the array has since been thinned or flipped.
        for candidate in (transform, layer.rio.transform(recalc=True)):
            y, x = coords.values()
            axes = ((x, candidate.c, candidate.a), (y, candidate.f, candidate.e))
            misses = (abs((own - edge) / step - np.arange(len(own)) - 0.5).max() for own, edge, step in axes)
            if max(misses) < 0.1:
                transform = candidate
                break
        else:
            raise StudyError(f"{name}: its coordinates are not evenly spaced; resample it to a regular grid")
    is_transposed = given.dims.index(layer.dims[-1]) < given.dims.index(layer.dims[-2])
    return Grid(layer.shape[-2:], transform, layer.rio.crs, coords, nodata_of(layer), is_transposed)


def tag_of(layer: Any) -> float | None:
    """The nodata value that an array declares. A comparison keeps that of its operand, but has none."""
    tag = layer.rio.nodata if isinstance(layer, xr.DataArray) and layer.dtype != bool else None
    return None if tag is None else float(tag)


def nodata_of(layer: Any) -> float | None:
    """The value that marks nodata in a map. One that was masked with `where` still declares its old value."""
    is_float = getattr(layer, "dtype", np.dtype(int)).kind == "f"
    if np.ma.isMaskedArray(layer) or (is_float and (tag_of(layer) is None or np.isnan(layer).any())):
        return np.nan
    return tag_of(layer)


def write(layer: Any, path: Path, grid: Grid | None, name: str, *, has_bands: bool = False) -> Path:
    """Write an array `[rows, columns]` or, if it may have them, with bands first. With no position it is on `grid`."""
    own = grid_of(layer, name)
    values = np.asanyarray(spatial(layer) if own else layer)
    if values.ndim not in (2, 3) or values.dtype.kind not in "biuf" or values.size == 0:
        raise StudyError(
            f"{name}: a {type(layer).__name__} of shape {values.shape} and type {values.dtype} is not a layer; "
            "give a path, a GeoDataFrame, or an array of numbers with rows and columns"
        )
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan)
    kind = {"b1": "u1", "f2": "f4"}.get(values.dtype.str[1:], values.dtype.str[1:])
    values = values.astype(kind, copy=False).reshape(-1, *values.shape[-2:])
    if len(values) > 1 and not has_bands:
        raise StudyError(
            f"{name}: the array of shape {values.shape} holds several layers; give each by itself, as rows by "
            "columns, or give them a `time` dimension"
        )
    if not own and (not grid or grid.is_transposed):
        why = "the maps have x before y" if grid else "there is no grid to lay it on"
        raise StudyError(f"{name}: the array has no coordinates, and {why}; give it as a DataArray")
    if not own and grid and values.shape[1:] != grid.shape:
        raise StudyError(
            f"{name}: the array has shape {values.shape[1:]} and the maps {grid.shape}; "
            "give it that shape, or coordinates to align it by"
        )
    place: Any = own or grid
    count, height, width = values.shape
    position = {"transform": place.transform, "crs": place.crs}
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        size = {"count": count, "height": height, "width": width, "dtype": values.dtype}
        with rasterio.open(path, "w", "GTiff", **size, **position, nodata=tag_of(layer)) as file:
            file.write(values)
            attributes = getattr(layer, "attrs", {})
            file.scales = [attributes.get("scale_factor", 1)] * count
            file.offsets = [attributes.get("add_offset", 0)] * count
    return path


def read(path: Path, like: Grid | None, *, is_map: bool = False, chunks: Any = None) -> xr.DataArray:
    """A raster that landca wrote, with the coordinates, and for a map the nodata, of the user's own."""
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        opened: Any = rioxarray.open_rasterio(path, chunks=chunks)
    with opened:
        raster = opened if chunks else opened.load()
    names = raster.attrs.get("long_name")
    if raster.sizes["band"] == 1:
        raster = raster.squeeze("band", drop=True)
    else:
        raster = raster.assign_coords(band=list(names)).rename(band="target")
    raster.attrs = {"_FillValue": raster.rio.nodata}
    raster.encoding.pop("source", None)
    if like and is_map and like.nodata is not None and like.nodata not in np.unique(raster):
        kind = np.result_type(raster.dtype, np.float32 if np.isnan(like.nodata) else _type_of(like.nodata))
        values = np.where(raster == raster.rio.nodata, kind.type(like.nodata), raster.values.astype(kind))
        raster = raster.copy(data=values).rio.write_nodata(like.nodata)
    if like and like.crs:
        raster = raster.rio.write_crs(like.crs)
    if like and len(like.coords) == 2 and raster.shape[-2:] == like.shape and _is_on(raster, like):
        y, x = like.coords
        raster = raster.rename(y=y, x=x).assign_coords(like.coords).rio.set_spatial_dims(x_dim=x, y_dim=y)
    result: xr.DataArray = raster.rename(path.stem)
    return result


def _type_of(nodata: float) -> Any:
    return np.min_scalar_type(int(nodata)) if nodata.is_integer() else np.float64


def _is_on(raster: Any, grid: Grid) -> bool:
    cell = abs(grid.transform.determinant) ** 0.5
    given, written = (
        (own.c, own.f, own.a * grid.shape[1]) for own in (grid.transform, raster.rio.transform())
    )
    return bool(np.allclose(given, written, rtol=0, atol=0.01 * cell))
