//! The small files that lie beside a layer: `.aux.xml`, `.vat.dbf`, world files and `.prj`.

use std::path::{Path, PathBuf};

use crate::affine::Affine;
use crate::crs::Crs;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::metadata::{Band, Metadata};
use crate::xml::{Node, child_text, children};
use crate::{dbase, xml};

/// `map.tif` and `aux.xml` give `map.tif.aux.xml`.
pub(crate) fn appended(path: &Path, suffix: &str) -> PathBuf {
    path.with_added_extension(suffix)
}

/// The file with `path`'s stem and this extension, in lower or upper case.
pub(crate) fn beside(path: &Path, extension: &str) -> Option<PathBuf> {
    [extension.to_owned(), extension.to_uppercase()]
        .map(|e| path.with_extension(e))
        .into_iter()
        .find(|p| p.is_file())
}

/// A path's extension in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::open(path, cause))
}

/// A file as UTF-8, or as its byte-order mark says.
pub(crate) fn read_lossy(path: &Path) -> Result<String> {
    Ok(Encoding::UTF_8.decode(&read_bytes(path)?))
}

/// The system in the `.prj` beside `path`, which is added to `files`.
pub(crate) fn read_prj(path: &Path, files: &mut Vec<PathBuf>) -> Result<Option<Crs>> {
    let Some(prj) = beside(path, "prj") else { return Ok(None) };
    let crs = Crs::from_prj(&read_lossy(&prj)?);
    files.push(prj);
    Ok(crs)
}

/// Completes a raster's own `metadata` from its sidecars, in GDAL's order, and adds them to `files`.
pub(crate) fn apply(path: &Path, metadata: &mut Metadata, files: &mut Vec<PathBuf>) -> Result<()> {
    if let Some((table, band)) = beside(&appended(path, "vat.dbf"), "dbf").zip(metadata.bands.first_mut()) {
        let code_page = beside(&table, "cpg");
        let declared = code_page.as_deref().map(read_bytes).transpose()?;
        // It only names classes, so a raster can do without it.
        if let Ok(dbase) = dbase::read(&table, &read_bytes(&table)?, declared.as_deref(), None) {
            band.describe_classes(&dbase.fields, &Vec::from_iter(dbase.rows.into_iter().flatten()));
        }
        files.extend([table].into_iter().chain(code_page));
    }
    let aux = appended(path, "aux.xml");
    if aux.is_file() {
        let text = read_lossy(&aux)?;
        if !text.trim().is_empty() {
            xml::parse(&aux, &text, |root| apply_dataset(&aux, root, "PAMRasterBand", metadata))?;
        }
        files.push(aux);
    }
    let world = || ["tfw", "tifw", "tiffw", "wld"].into_iter().find_map(|extension| beside(path, extension));
    if let Some(world) = metadata.transform.is_none().then(world).flatten() {
        let [a, c, b, d, x, y] = six_numbers(&world, &read_lossy(&world)?.replace(',', "."))?;
        metadata.transform = Some(Affine([x, a, b, y, c, d]).starting_at([-0.5; 2]));
        files.push(world);
    }
    if metadata.crs.is_none() {
        metadata.crs = read_prj(path, files)?;
    }
    Ok(())
}

fn six_numbers(path: &Path, text: &str) -> Result<[f64; 6]> {
    let numbers: Option<Vec<f64>> = text.split_whitespace().take(6).map(|word| word.parse().ok()).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| Error::damaged(path, "six numbers are needed"))
}

/// Applies the elements that `.aux.xml` and VRT files share. Their bands are tagged `band_tag`.
pub(crate) fn apply_dataset(
    path: &Path,
    root: Node<'_, '_>,
    band_tag: &str,
    metadata: &mut Metadata,
) -> Result<()> {
    if let Some(crs) = child_text(root, "SRS").and_then(|text| text.parse().ok()) {
        metadata.crs = Some(crs);
    }
    if let Some(text) = child_text(root, "GeoTransform") {
        metadata.transform = Some(Affine(six_numbers(path, &text.replace(',', " "))?));
    }
    for (position, node) in children(root, band_tag).enumerate() {
        let numbered = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        let index = node.attribute("band").map_or(Some(position), numbered);
        if let Some(band) = index.and_then(|index| metadata.bands.get_mut(index)) {
            apply_band(node, band);
        }
    }
    Ok(())
}

fn apply_band(node: Node<'_, '_>, band: &mut Band) {
    let number = |name| child_text(node, name).and_then(|text| text.parse().ok());
    let scaling = &mut band.scaling;
    scaling.nodata = number("NoDataValue").or(scaling.nodata);
    scaling.scale = number("Scale").unwrap_or(scaling.scale);
    scaling.offset = number("Offset").unwrap_or(scaling.offset);
    band.name = child_text(node, "Description").map(str::to_owned).or(band.name.take());

    let text = |node: Node<'_, '_>| node.text().unwrap_or_default().to_owned();
    for table in children(node, "GDALRasterAttributeTable") {
        let fields = children(table, "FieldDefn").flat_map(|field| children(field, "Name").next()).map(text);
        let rows = children(table, "Row").map(|row| children(row, "F").map(text).collect());
        band.describe_classes(&Vec::from_iter(fields), &Vec::from_iter(rows));
    }
    let entries = |list, entry| (0..).zip(children(node, list).flat_map(move |list| children(list, entry)));
    for (code, category) in entries("CategoryNames", "Category") {
        band.name_class(code, &text(category));
    }
    for (code, entry) in entries("ColorTable", "Entry") {
        if let [Some(red), Some(green), Some(blue)] =
            ["c1", "c2", "c3"].map(|c| entry.attribute(c)?.parse().ok())
        {
            band.class_colours.insert(code, [red, green, blue]);
        }
    }
}
