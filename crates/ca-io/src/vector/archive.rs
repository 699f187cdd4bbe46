//! A shapefile, KML or GeoJSON inside a zip archive. A KMZ file is one.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use super::{Vector, VectorOptions, geojson, kml, shapefile};
use crate::error::{Error, Result};
use crate::sidecar::extension;

/// The most bytes that a member may unpack to, which is also the shapefile format's limit.
const MAX_BYTES: u64 = 1 << 31;

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let file = File::open(path).map_err(|cause| Error::open(path, cause))?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| Error::damaged(path, cause))?;
    let names: Vec<_> =
        archive.file_names_raw().map(|name| options.decode(path, name)).collect::<Result<_>>()?;
    let mut unpack = |index: usize| -> Result<Vec<u8>> {
        let member = archive.by_index(index).map_err(|cause| Error::damaged(path, cause))?;
        let mut bytes = Vec::new();
        member.take(MAX_BYTES).read_to_end(&mut bytes).map_err(|cause| Error::damaged(path, cause))?;
        Ok(bytes)
    };
    let of_kind = |kind: &'static str| {
        // macOS adds a hidden twin of each file.
        let is_layer = |name: &str| extension(Path::new(name)) == kind && !name.starts_with("__MACOSX");
        let members = Vec::from_iter((0..names.len()).filter(|&index| is_layer(&names[index])));
        (!members.is_empty()).then_some((kind, members))
    };
    let (kind, members) = ["shp", "kml", "geojson"].into_iter().find_map(of_kind).ok_or_else(|| {
        Error::unsupported(
            path,
            "is an archive with no shapefile, KML or GeoJSON; unpack it, and name the layer inside",
        )
    })?;
    if kind == "kml" {
        let names = Vec::from_iter(members.iter().map(|&index| names[index].as_str()));
        let text = |document: usize| options.decode(path, &unpack(members[document])?);
        return kml::read(path, &names, text, options, vector);
    }
    let stem = |index: &usize| {
        Path::new(&names[*index]).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    };
    let chosen = members[options.choose_layer(path, &Vec::from_iter(members.iter().map(stem)))?];
    if kind == "geojson" {
        return geojson::read(path, &options.decode(path, &unpack(chosen)?)?, options, vector);
    }
    let mut parts = [const { None }; 5];
    for (part, extension) in parts.iter_mut().zip(shapefile::PARTS) {
        let wanted = Path::new(&names[chosen]).with_extension(extension);
        let index = names.iter().position(|name| wanted.as_os_str().eq_ignore_ascii_case(name));
        *part = index.map(&mut unpack).transpose()?;
    }
    shapefile::parse(path, parts, options, vector)
}
