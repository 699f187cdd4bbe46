"""Write the small files in crates/ca-io/tests/formats, and what GDAL and PROJ make of them.

Needs numpy, rasterio, pyproj and GDAL's programs (Debian's gdal-bin).
"""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from pyproj import CRS, Geod, Transformer
from rasterio.transform import Affine

TESTS = Path(__file__).resolve().parent.parent / "crates/ca-io/tests"
ROW, COL = np.indices((40, 50))
CLASSES = (1 + (ROW // 7 + COL // 9) % 5).astype("uint8")
ALBERS = "+proj=aea +lon_0=105 +lat_1=25 +lat_2=47 +datum=WGS84"
WUHAN = (114.3, 30.6)
# Each with a place where it is used.
SYSTEMS = [
    ("EPSG:27700", -1.5, 53),
    ("EPSG:28992", 5, 52),
    ("EPSG:31467", 9, 50),
    ("EPSG:21781", 8.5, 47.4),
    ("EPSG:27572", 2.3, 48.8),
    ("EPSG:4807", 2.3, 48.8),
    ("EPSG:21897", -74, 4.6),
    ("EPSG:21037", 36.8, -1.3),
    ("EPSG:4301", 139.7, 35.7),
    ("EPSG:5174", 127, 37.5),
    ("EPSG:24047", 100.5, 13.8),
    ("EPSG:26716", -87.7, 41.8),
    ("EPSG:29193", -46.6, -23.5),
    ("EPSG:9377", -74, 4.6),
    ("EPSG:9473", 151, -33.8),
    ("EPSG:2263+6360", -73.9, 40.7),
]
DISTORTED = [("EPSG:3857", 0, 51.5), ("ESRI:54009", *WUHAN), ("ESRI:54008", *WUHAN), ("EPSG:6933", 25, 60)]


def run(command: str) -> None:
    subprocess.run(command.split(), check=True, stdout=subprocess.DEVNULL)


def grid_at(crs: str, lon: float, lat: float, cell: float = 30) -> Affine:
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    cell = cell / 111_000 if CRS(crs).is_geographic else cell
    return Affine(cell, 0, x, 0, -cell, y)


def write(name: str, values: Any, crs: str = "EPSG:32650", place: Affine | None = None, **more: Any) -> None:
    bands = values.reshape(-1, *values.shape[-2:])
    count, rows, cols = bands.shape
    profile = {"count": count, "height": rows, "width": cols, "dtype": values.dtype, "crs": crs}
    with rasterio.open(name, "w", transform=place or grid_at(crs, *WUHAN), **profile, **more) as file:
        file.write(bands)


def store_answer(name: str) -> None:
    """The last band as GDAL reads it."""
    with rasterio.open(name) as file:
        values = file.read(file.count, masked=True).astype("float32").filled(np.nan)
        write(f"answers/{name}.tif", values, file.crs, file.transform, nodata=np.nan, compress="deflate")


def erdas_and_idrisi() -> None:
    noise = np.random.default_rng(1).integers(0, 200, ROW.shape)
    packed = {"driver": "HFA", "blocksize": 32, "compressed": "yes"}
    write("bytes.img", CLASSES, driver="HFA", blocksize=32, nodata=3)
    write("runs.img", np.stack([CLASSES, CLASSES * 9]), ALBERS, **packed)
    write("bits.img", CLASSES % 4, "EPSG:4326", nbits=2, **packed)
    write("signed.img", CLASSES.astype("int16") * 300 - 900, "EPSG:4547", nodata=-600, **packed)
    write(
        "noise.img",
        (noise * (ROW > 30) + 70_000).astype("uint32"),
        "+proj=tmerc +lon_0=114.5 +x_0=50000 +datum=WGS84",
        **packed,
    )
    write("floats.img", CLASSES.astype("float32") / 3, "ESRI:54009", **packed)
    write("spilled.img", np.stack([CLASSES, CLASSES + 7]), driver="HFA", blocksize=32, use_spill="yes")
    write("bytes.rst", CLASSES, driver="RST", nodata=3)
    write("signed.rst", CLASSES.astype("int16") * 300 - 900, "EPSG:4326", driver="RST")
    write("floats.rst", CLASSES.astype("float32") / 3, ALBERS, driver="RST")


def mosaics() -> None:
    place = grid_at("EPSG:32650", *WUHAN)
    write("tile_1.tif", CLASSES[:, :30], nodata=0)
    write(
        "tile_2.tif",
        (CLASSES * (ROW % 9 > 0))[5:, 25:] * 2,
        place=place * Affine.translation(25, 5),
        nodata=0,
    )
    write(
        "coarse.tif", CLASSES[:10, :10], place=place * Affine.translation(50, 0) * Affine.scale(2), nodata=0
    )
    run("gdalbuildvrt tiles.vrt tile_1.tif tile_2.tif")
    run("gdalbuildvrt -resolution highest mixed.vrt tile_1.tif coarse.tif")
    run("gdalbuildvrt -separate stack.vrt tile_1.tif tile_2.tif")
    run("gdal_translate -of VRT -srcwin 10 3 30 20 tiles.vrt window.vrt")
    run("gdalwarp -of VRT -t_srs EPSG:4326 tile_1.tif warped.vrt")
    run("gdal_translate -of netCDF bytes.img bytes.nc")


def legends() -> None:
    write("palette.tif", CLASSES)
    with rasterio.open("palette.tif", "r+") as file:
        file.write_colormap(1, {1: (255, 0, 0), 2: (0, 100, 200)})
    fields = [("Value", 0, 5), ("Class_Names", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8)]
    rows = [(0, "", 0, 0, 0), (1, "Urban", 255, 0, 0), (2, "Water", 0, 100, 200)]
    table = "".join(
        f'<FieldDefn index="{index}"><Name>{name}</Name><Type>{kind}</Type><Usage>{use}</Usage></FieldDefn>'
        for index, (name, kind, use) in enumerate(fields)
    ) + "".join(f'<Row index="{row[0]}">{"".join(f"<F>{cell}</F>" for cell in row)}</Row>' for row in rows)
    band = '<PAMDataset><PAMRasterBand band="1">{}</PAMRasterBand></PAMDataset>'
    write("table.tif", CLASSES)
    Path("table.tif.aux.xml").write_text(
        band.format(f"<GDALRasterAttributeTable>{table}</GDALRasterAttributeTable>")
    )
    names = "".join(f"<Category>{row[1]}</Category>" for row in rows)
    Path("palette.tif.aux.xml").write_text(band.format(f"<CategoryNames>{names}</CategoryNames>"))
    run("gdal_translate -of HFA -co COMPRESSED=YES table.tif table.img")
    run("gdal_translate -of RST palette.tif palette.rst")
    write("vat.tif", CLASSES)
    Path("vat.csv").write_text("Value,Count,LABEL,Red,Green,Blue\n1,9,Urban,255,0,0\n2,9,Water,0,100,200\n")
    run("ogr2ogr -oo AUTODETECT_TYPE=YES vat.tif.vat.dbf vat.csv")
    for path in ("vat.csv", "table.img.aux.xml", "palette.rst.aux.xml"):
        Path(path).unlink(missing_ok=True)


def oddities() -> None:
    write("picture.tif", np.stack([CLASSES * 50, CLASSES * 0, CLASSES * 20]), compress="deflate")
    write(
        "four_years.tif", np.stack([step < CLASSES for step in (4, 3, 2, 1)]).astype("uint8"), compress="lzw"
    )
    write("masked.tif", CLASSES, nodata=3, compress="deflate")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open("masked.tif", "r+") as file:
        file.write_mask(COL >= 5)


def vectors() -> None:
    for layer in ("stations", "roads", "districts"):
        source = TESTS / f"answers/{layer}.geojson"
        run(f"ogr2ogr -f KML {layer}.kml {source}")
        with zipfile.ZipFile("city.zip", "a", zipfile.ZIP_DEFLATED) as archive:
            for part in ("shp", "shx", "dbf", "prj", "cpg"):
                archive.write(source.with_suffix(f".{part}"), f"city/{layer}.{part}")
    with zipfile.ZipFile("roads.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("roads.kml", "doc.kml")
    run(f"ogr2ogr -lco GEOMETRY=AS_XY stations.csv {TESTS}/answers/stations.geojson")
    run(f"ogr2ogr -lco SPATIAL_INDEX=NO roads.fgb {TESTS}/answers/roads.geojson")
    ring = "COMPOUNDCURVE(CIRCULARSTRING({0} {2},{3} {4},{1} {2}),({1} {2},{0} {2}))"
    half_disc = ring.format(500_103, 500_703, 3_399_603, 500_403, 3_399_903)
    Path("curve.csv").write_text(f'WKT,code\n"CURVEPOLYGON({half_disc})",1\n')
    run("ogr2ogr -a_srs EPSG:32650 -lco SPATIAL_INDEX=NO curve.gpkg curve.csv")
    Path("curve.csv").unlink()


def systems() -> None:
    points = []
    for name, lon, lat in SYSTEMS:
        crs = CRS(name)
        x, y = Transformer.from_crs(4326, crs.to_2d(), always_xy=True).transform(lon, lat)
        points.append({"code": name, "wkt": crs.to_wkt("WKT1_ESRI"), "point": [x, y], "degrees": [lon, lat]})
    grids = []
    for name, lon, lat in DISTORTED:
        place = grid_at(name, lon, lat, 500)
        inverse = Transformer.from_crs(name, 4326, always_xy=True).transform
        earth = Geod(ellps="WGS84")
        outline = [inverse(*(place * corner)) for corner in ((0, 0), (50, 0), (50, 40), (0, 40))]
        area = abs(earth.polygon_area_perimeter(*zip(*outline, strict=True))[0])
        corners = [inverse(*(place * cell)) for cell in ((0.5, 0.5), (49.5, 0.5), (0.5, 39.5), (49.5, 39.5))]
        metres = [earth.inv(*corners[0], *corner)[2] for corner in corners[1:]]
        grids.append({"code": name, "transform": place.to_gdal(), "area": area, "from_first_corner": metres})
    Path("answers/systems.json").write_text(json.dumps({"points": points, "grids": grids}, indent=1) + "\n")


if __name__ == "__main__":
    shutil.rmtree(TESTS / "formats", ignore_errors=True)
    (TESTS / "formats/answers").mkdir(parents=True)
    os.chdir(TESTS / "formats")
    erdas_and_idrisi()
    mosaics()
    for raster in [path for kind in ("img", "rst", "vrt", "nc") for path in Path().glob(f"*.{kind}")]:
        store_answer(raster.name)
    for sidecar in Path().glob("*.aux.xml"):
        sidecar.unlink()
    legends()
    oddities()
    vectors()
    systems()
