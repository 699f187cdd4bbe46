//! The small files that lie beside a layer: `.aux.xml`, world files and `.prj`.

use std::path::{Path, PathBuf};

use crate::affine::Affine;
use crate::metadata::Metadata;
use crate::{Crs, Error, Result};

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

/// A file as UTF-8, or as its byte-order mark says.
pub(crate) fn read_lossy(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::open(path, cause))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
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
    let aux = appended(path, "aux.xml");
    if aux.is_file() {
        apply_aux(&aux, metadata)?;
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

fn apply_aux(path: &Path, metadata: &mut Metadata) -> Result<()> {
    let xml = read_lossy(path)?;
    let document = roxmltree::Document::parse(&xml).map_err(|cause| Error::damaged(path, cause))?;
    let root = document.root_element();
    if let Some(crs) = child_text(root, "SRS").and_then(Crs::from_wkt) {
        metadata.crs = Some(crs);
    }
    if let Some(text) = child_text(root, "GeoTransform") {
        metadata.transform = Some(Affine(six_numbers(path, &text.replace(',', " "))?));
    }
    for node in root.children().filter(|node| node.has_tag_name("PAMRasterBand")) {
        let index = node.attribute("band").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let Some(band) = index.and_then(|index| metadata.bands.get_mut(index)) else { continue };
        let number = |name| child_text(node, name).and_then(|text| text.trim().parse().ok());
        band.nodata = number("NoDataValue").or(band.nodata);
        band.scale = number("Scale").unwrap_or(band.scale);
        band.offset = number("Offset").unwrap_or(band.offset);
        band.name = child_text(node, "Description").map(str::to_owned).or(band.name.take());
    }
    Ok(())
}

fn child_text<'a>(parent: roxmltree::Node<'a, '_>, name: &str) -> Option<&'a str> {
    parent.children().find(|child| child.has_tag_name(name))?.text()
}
