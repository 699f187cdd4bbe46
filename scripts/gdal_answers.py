"""Write the small inputs in crates/ca-io/tests/answers, and what GDAL and SciPy make of them.

Needs numpy, scipy, rasterio (a Linux wheel, whose GDAL is called for slope) and fiona.
"""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.features import rasterize
from rasterio.transform import Affine
from rasterio.warp import reproject, transform, transform_geom
from scipy import ndimage

OUT = Path(__file__).resolve().parent.parent / "crates/ca-io/tests/answers"
UTM = CRS.from_epsg(32650)
GRID = Affine(30, 0, 500_000, 0, -20, 3_400_000)
SHAPE = (24, 28)
CENTRE = (500_420.0, 3_399_760.0)
SYSTEMS = {
    "degrees": "EPSG:4326",
    "web_mercator": "EPSG:3857",
    "next_zone": "EPSG:32649",
    "gauss_kruger": "EPSG:4548",
    "mollweide": "ESRI:54009",
    "albers": "+proj=aea +lon_0=105 +lat_1=25 +lat_2=47 +ellps=krass",
    "shifted_datum": "+proj=utm +zone=50 +ellps=krass +towgs84=15.8,-154.4,-82.3",
    "lambert_feet": "+proj=lcc +lat_0=30 +lon_0=116 +lat_1=29 +lat_2=32 +x_0=9000 +datum=WGS84 +units=us-ft",
}


def write(name: str, values: Any, place: Affine = GRID, crs: CRS = UTM, nodata: float | None = None) -> None:
    rows, cols = values.shape
    profile = {"height": rows, "width": cols, "count": 1, "dtype": values.dtype, "compress": "deflate"}
    with rasterio.open(OUT / f"{name}.tif", "w", crs=crs, transform=place, nodata=nodata, **profile) as file:
        file.write(values, 1)


def hills(shape: tuple[int, int]) -> Any:
    row, col = np.indices(shape)
    return np.round(100 + 30 * np.sin(row / 5) * np.cos(col / 7) + col).astype("float32")


def warp(source: str, method: Resampling) -> None:
    with rasterio.open(OUT / f"{source}.tif") as file:
        result = np.full(SHAPE, np.nan, "float32")
        target = {"dst_transform": GRID, "dst_crs": UTM, "dst_nodata": np.nan}
        reproject(rasterio.band(file, 1), result, resampling=method, **target)
    write(f"{source}.{method.name}", result)


def rasters() -> None:
    for name, definition in SYSTEMS.items():
        crs = CRS.from_string(definition)
        (x,), (y,) = transform(UTM, crs, [CENTRE[0]], [CENTRE[1]])
        cell = 0.0008 if crs.is_geographic else 80 / crs.linear_units_factor[1]
        write(name, hills((20, 20)), Affine(cell, 0, x - 10 * cell, 0, -cell, y + 10 * cell), crs)
        warp(name, Resampling.bilinear)
    fine = hills((72, 84))
    fine[20:31, 10:17] = -9999
    write("fine", fine, GRID * Affine.scale(1 / 3), nodata=-9999)
    write("fine_classes", (fine // 15).clip(0).astype("uint8"), GRID * Affine.scale(1 / 3), nodata=0)
    write("shifted", fine[:30, :20], GRID * Affine.translation(-2.3, -1.4), nodata=-9999)
    warp("fine", Resampling.average)
    warp("fine", Resampling.bilinear)
    warp("fine_classes", Resampling.mode)
    warp("shifted", Resampling.nearest)
    warp("shifted", Resampling.bilinear)


def terrain() -> None:
    write("elevation", hills(SHAPE), Affine(30, 0, 500_000, 0, -30, 3_400_000))
    gdal = ctypes.CDLL(str(next((Path(rasterio.__file__).parent.parent / "rasterio.libs").glob("libgdal*"))))
    gdal.GDALOpen.restype = gdal.GDALDEMProcessing.restype = ctypes.c_void_p
    source = ctypes.c_void_p(gdal.GDALOpen(bytes(OUT / "elevation.tif"), 0))
    for product in ("slope", "aspect"):
        path = bytes(OUT / f"elevation.{product}.tif")
        gdal.GDALClose(
            ctypes.c_void_p(gdal.GDALDEMProcessing(path, source, product.encode(), None, None, None))
        )


def vectors() -> None:
    import fiona  # It brings a GDAL of its own, which must load after rasterio's.

    random = np.random.default_rng(1)

    def points(count: int) -> list[tuple[float, float]]:
        return [GRID * (random.uniform(0, SHAPE[1]), random.uniform(0, SHAPE[0])) for _ in range(count)]

    def ring(*cells: tuple[float, float]) -> list[tuple[float, float]]:
        return [GRID * cell for cell in (*cells, cells[0])]

    holed = [
        ring((-3.1, 2.2), (14.3, 1.1), (19.6, 15.7), (2.2, 20.4)),
        ring((5.1, 6.3), (7.2, 13.4), (11.9, 7.7)),
    ]
    parts = [[ring((12.2, 9.1), (30.4, 4.3), (22.7, 26.2))], [ring((1.2, 21.3), (8.8, 22.1), (3.3, 23.9))]]
    layers: dict[str, list[dict[str, Any]]] = {
        "stations": [{"type": "Point", "coordinates": point} for point in points(5)],
        "roads": [{"type": "LineString", "coordinates": points(4)} for _ in range(5)],
        "districts": [
            {"type": "Polygon", "coordinates": holed},
            {"type": "MultiPolygon", "coordinates": parts},
        ],
    }
    formats = [
        ("shp", 4548, {"encoding": "GBK"}),
        ("geojson", 4326, {}),
        ("gpkg", 3857, {"SPATIAL_INDEX": "NO"}),
    ]
    for name, shapes in layers.items():
        codes = rasterize(zip(shapes, range(1, 9), strict=True), SHAPE, transform=GRID, dtype="uint8")
        write(f"{name}.burnt", codes)
        if name != "districts":
            write(f"{name}.distance", ndimage.distance_transform_edt(codes == 0, (20, 30)).astype("float32"))
        for extension, epsg, options in formats:
            path = OUT / ("city.gpkg" if extension == "gpkg" else f"{name}.{extension}")
            kind = "Unknown" if name == "districts" and extension != "shp" else shapes[0]["type"]
            schema = {"geometry": kind, "properties": {"code": "int", "等级": "str:12"}}
            with fiona.open(path, "w", schema=schema, crs=f"EPSG:{epsg}", layer=name, **options) as file:
                for code, shape in enumerate(shapes, 1):
                    geometry = transform_geom(UTM, f"EPSG:{epsg}", shape)
                    file.write(
                        {
                            "geometry": geometry,
                            "properties": {"code": code, "等级": ["高速", "省道"][code % 2]},
                        }
                    )


if __name__ == "__main__":
    for old in OUT.iterdir():
        old.unlink()
    rasters()
    terrain()
    vectors()
