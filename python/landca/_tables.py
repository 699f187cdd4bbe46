"""The arguments of `Study` as the tables of a study file."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._document import label
from .errors import SettingError, warn

if TYPE_CHECKING:
    from ._rasters import Grid

USUAL_CELL_SIZE = 30
TIME_NAMES = ("time", "year", "date")


def by_year(layers: Any, name: str) -> dict[str, Any] | None:
    """The layers of a mapping by year, or of a DataArray along its time; `None` for anything else."""
    if isinstance(layers, Mapping):
        pairs = [(label(key), layer) for key, layer in layers.items()]
        if not all(year.isdigit() for year, _ in pairs):
            return None
    elif dim := next((dim for dim in getattr(layers, "dims", ()) if _is_time(layers[dim])), None):
        if dim not in layers.coords:
            raise SettingError(
                f"{name}: the dimension `{dim}` has no coordinates; assign years or dates to it"
            )
        years = (label(date).split("-")[0] for date in layers[dim].values)
        pairs = [(year, layers.isel({dim: at})) for at, year in enumerate(years)]
        if not all(year.isdigit() for year, _ in pairs):
            raise SettingError(
                f"{name}: `{dim}` starts with {layers[dim].values[0]}, but must hold years or dates"
            )
    else:
        return None
    dated = dict(pairs)
    if len(dated) < len(pairs):
        raise SettingError(
            f"{name}: two layers are of one year, among {[year for year, _ in pairs]}; keep one"
        )
    return dated


def _is_time(coordinate: Any) -> bool:
    return str(coordinate.name).lower() in TIME_NAMES or coordinate.dtype.kind == "M"


def in_full(tables: Mapping[str, Any]) -> dict[str, Any]:
    """The tables of a study or a scenario, with those that Python gives in short as a study file has them."""
    full = dict(tables)
    for key in ("protected", "exposure", "incentives"):
        full[key] = layer_tables(full.get(key), key)
    demand = full.get("demand")
    if demand is not None and not isinstance(demand, Mapping):
        full["demand"] = {"method" if isinstance(demand, str) and demand.isalpha() else "file": demand}
    if isinstance(full.get("scenarios"), Mapping):
        scenarios = full["scenarios"].items()
        full["scenarios"] = {
            name: in_full(own) if isinstance(own, Mapping) else own for name, own in scenarios
        }
    return {key: table for key, table in full.items() if table is not None}


def first_number(codes: Any) -> float | None:
    """The first of one or more codes, if it is a number."""
    import numpy as np

    codes = np.ravel(codes)
    return float(codes[0]) if codes.size and codes.dtype.kind in "iuf" else None


def maps_table(maps: Any) -> dict[str, Any]:
    """`[maps]`, earliest first."""
    dated = by_year(maps, "maps")
    if not dated:
        raise SettingError("`maps` must be {year: map}, or a DataArray with a `time` or `year` dimension")
    return dict(sorted(dated.items(), key=lambda item: int(item[0])))


def classes_table(classes: Mapping[Any, Any] | None, roles: Mapping[str, Any]) -> dict[str, Any] | None:
    """`[classes]`, in which the codes or names that `roles` lists have that role."""
    if not isinstance(classes, Mapping | None):
        raise SettingError(f"`classes` is {classes!r}, but must be {{code: name}}")
    table = {
        label(code): dict(own) if isinstance(own, Mapping) else {"name": own}
        for code, own in (classes or {}).items()
    }
    for role, members in roles.items():
        is_list = isinstance(members, Iterable) and not isinstance(members, str)
        for member in map(label, members if is_list else [members]):
            named = (own for own in table.values() if own.get("name") == member)
            own = table.get(member) or next(named, None)
            if own is None and classes:
                raise SettingError(f"`{role}` has {member}, but must be among the classes {list(table)}")
            if own is None and not member.lstrip("-").isdigit():
                raise SettingError(f"`{role}` has {member}, but without `classes` it must have codes")
            own = own or table.setdefault(member, {})
            if own.setdefault("role", role) != role:
                raise SettingError(f"class {member} is both `{own['role']}` and `{role}`; keep one")
    return table or None


def layer_tables(layers: Any, noun: str) -> list[dict[str, Any]] | None:
    """`[[drivers]]` or the like, from `{name: layer or table}`, a list of those, or one layer."""
    if layers is None:
        return None
    if isinstance(layers, Mapping) and not {"file", "files"}.intersection(layers):
        return [{"name": str(name), **_table(layer, str(name))} for name, layer in layers.items()]
    if isinstance(layers, list | tuple):
        return [_named(_table(layer, noun), f"{noun} {at}") for at, layer in enumerate(layers, 1)]
    return [_named(_table(layers, noun), noun)]


def _named(table: dict[str, Any], name: str) -> dict[str, Any]:
    # A file gives its own name.
    return table if isinstance(table.get("file"), str | os.PathLike) else {"name": name, **table}


def _table(layer: Any, name: str) -> dict[str, Any]:
    table = dict(layer) if isinstance(layer, Mapping) and not by_year(layer, name) else {"file": layer}
    if versions := by_year(table.get("file"), name):
        return {**table, "file": None, "files": versions}
    return table


def grid_for(earliest: Any, crs: Any, transform: Any, cell_size: float | None) -> tuple["Grid | None", Any]:
    """The grid that the `earliest` map sets if it is an array, and the `cell_size` to resample it to."""
    layer: Any = earliest.get("file") if isinstance(earliest, Mapping) else earliest
    is_array = hasattr(layer, "ndim") and not hasattr(layer, "to_csv")
    grid = None
    if is_array:
        from rasterio.crs import CRS
        from rasterio.transform import Affine

        from ._rasters import Grid, grid_of, nodata_of

        grid = grid_of(layer, "the earliest map")
        if not grid:
            if transform is None:
                if crs is not None:
                    raise SettingError("`crs` needs a `transform` that places the array in it; give both")
                if cell_size is None:
                    warn(
                        [f"The maps have no coordinates, so cells were taken to be {USUAL_CELL_SIZE} m wide."]
                    )
                side = USUAL_CELL_SIZE if cell_size is None else cell_size
                if not 0.1 <= side < 1e6:
                    raise SettingError(f"`cell_size` is {side}, but must be metres, from 0.1 up")
                transform, cell_size = Affine(side, 0, 0, 0, -side, side * layer.shape[-2:][0]), None
            try:
                crs = None if crs is None else CRS.from_user_input(crs)
            except ValueError as cause:
                raise SettingError(f"`crs` is {crs!r}, but must be a system such as 'EPSG:4326'") from cause
            return Grid(layer.shape[-2:], Affine(*transform[:6]), crs, nodata=nodata_of(layer)), cell_size
    if crs is not None or transform is not None:
        raise SettingError(
            "`crs` and `transform` are for arrays with no coordinates; "
            "give a DataArray its own with `.rio.write_crs`, or a file with {'file': ..., 'crs': ...}"
        )
    return grid, cell_size


def variations(vary: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
    """Each key of a sweep, with its values as they are typed after `--vary`."""

    def typed(value: Any, is_inner: bool = False) -> str:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            return (
                "{"
                + ",".join(f"{typed(str(key), True)}={typed(own, True)}" for key, own in value.items())
                + "}"
            )
        if isinstance(value, list | tuple):
            return "[" + ",".join(typed(own, True) for own in value) + "]"
        value = "none" if value is None else value
        is_bare = isinstance(value, str) and not is_inner and "," not in value
        return value if is_bare else json.dumps(value, ensure_ascii=False)

    for key, values in vary.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise SettingError(f"`vary` has {values!r} for `{key}`, but must have a list of values")
    return [(key, [typed(value) for value in values]) for key, values in vary.items()]
