//! GDAL's virtual rasters, as far as they are mosaics or stacks of other files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::georeference::Georeference;
use crate::metadata::{Band, Metadata, SampleType, check_size};
use crate::mosaic::{self, Mosaic, Tile};
use crate::raster::Raster;
use crate::resample::Resampling;
use crate::window::Window;
use crate::xml::{Node, child_text, children};
use crate::{sidecar, xml};

/// Elements that compute values, where a mosaic only copies them.
const COMPUTING: [&str; 7] = [
    "ScaleRatio",
    "ScaleOffset",
    "LUT",
    "Exponent",
    "ColorTableComponent",
    "KernelFilteredSource",
    "GCPList",
];

type Open<'a> = &'a dyn Fn(&Path) -> Result<Raster>;

pub(crate) fn recognises(start: &[u8]) -> bool {
    String::from_utf8_lossy(start).contains("<VRTDataset")
}

/// `open_source` opens the files that it lists.
pub(crate) fn open(path: &Path, open_source: Open<'_>) -> Result<Raster> {
    xml::parse(path, &sidecar::read_lossy(path)?, |root| {
        if root.descendants().any(computes) {
            return open_computed(path);
        }
        let size = |name| {
            let size = root.attribute(name).and_then(|text| text.parse().ok());
            size.ok_or_else(|| Error::damaged(path, format!("it has no `{name}`")))
        };
        let shape = (size("rasterYSize")?, size("rasterXSize")?);
        let nodes: Vec<_> = children(root, "VRTRasterBand").collect();
        check_size(path, shape, nodes.len())?;
        let first = nodes.first().ok_or_else(|| Error::damaged(path, "it has no band"))?;
        let mut metadata = Metadata {
            shape,
            sample_type: match first.attribute("dataType") {
                Some("Float32") => SampleType::Float32,
                Some("Float64") => SampleType::Float64,
                _ => SampleType::Integer,
            },
            transform: None,
            crs: None,
            bands: vec![Band::default(); nodes.len()],
            is_rgb: nodes.len() >= 3 && child_text(*first, "ColorInterp") == Some("Red"),
        };
        sidecar::apply_dataset(path, root, "VRTRasterBand", &mut metadata)?;

        let mut sources = Sources { path, shape, open: open_source, opened: BTreeMap::new() };
        let mut bands = Vec::new();
        for (node, band) in nodes.iter().zip(&mut metadata.bands) {
            let listed = node.children().filter(|child| child.tag_name().name().ends_with("Source"));
            let tiles = listed.map(|source| sources.tile(source, band)).collect::<Result<Vec<_>>>()?;
            bands.push((band.scaling.nodata, tiles));
        }
        let has_floats = sources.opened.values().any(|source| source.sample_type() != SampleType::Integer);
        if has_floats && metadata.sample_type == SampleType::Integer {
            return open_computed(path);
        }
        let files = sources.opened.values().flat_map(Raster::files).cloned();
        let place = in_cells(path, shape, [0.0, 0.0, 1.0, 1.0])?;
        Raster::new([path.to_owned()].into_iter().chain(files).collect(), Mosaic { place, bands }, metadata)
    })
}

fn computes(node: Node<'_, '_>) -> bool {
    let name = node.tag_name().name();
    let is_neutral =
        matches!((name, node.text().map(str::trim)), ("ScaleRatio", Some("1")) | ("ScaleOffset", Some("0")));
    node.attribute("subClass").is_some_and(|class| class != "VRTSourcedRasterBand")
        || (COMPUTING.contains(&name) && !is_neutral)
}

#[cfg(feature = "gdal")]
fn open_computed(path: &Path) -> Result<Raster> {
    crate::gdal::open(path, None)
}

#[cfg(not(feature = "gdal"))]
fn open_computed(path: &Path) -> Result<Raster> {
    let cure = format!("gdal_translate \"{}\" converted.tif", path.display());
    Err(Error::unsupported(
        path,
        crate::other_formats::needs_gdal("a VRT that warps or computes values", &cure),
    ))
}

/// A grid whose coordinates are the VRT's columns and rows, with its corner and cell size in those.
fn in_cells(path: &Path, shape: (usize, usize), [col, row, width, height]: [f64; 4]) -> Result<Georeference> {
    Georeference::new(shape.0, shape.1, [col, width, 0.0, -row, 0.0, -height], None)
        .map_err(|cause| Error::damaged(path, cause))
}

/// The files that one VRT lists, each opened once.
struct Sources<'a> {
    path: &'a Path,
    shape: (usize, usize),
    open: Open<'a>,
    opened: BTreeMap<PathBuf, Raster>,
}

impl Sources<'_> {
    /// Also lends `band` the names of the source's classes, which `gdalbuildvrt` does not copy from a table.
    fn tile(&mut self, source: Node<'_, '_>, band: &mut Band) -> Result<Tile> {
        let (path, shape) = (self.path, self.shape);
        let raster = self.raster(source)?;
        let number = child_text(source, "SourceBand").unwrap_or("1");
        // `gdalbuildvrt -addalpha` lists masks, which the other bands have already applied.
        let index = number.trim_start_matches("mask,").parse::<usize>().ok().and_then(|n| n.checked_sub(1));
        let index = index.filter(|&index| index < raster.bands()).ok_or_else(|| {
            Error::damaged(path, format!("{} has no band {number}", raster.path().display()))
        })?;
        if band.class_names.is_empty() {
            band.class_names = raster.band_list()[index].class_names.clone();
        }
        let (rows, cols) = raster.georeference().shape();
        let rectangle = |name| {
            let Some(node) = children(source, name).next() else {
                return Ok([0.0, 0.0, cols as f64, rows as f64]);
            };
            let numbers =
                ["xOff", "yOff", "xSize", "ySize"].map(|key| node.attribute(key)?.parse::<f64>().ok());
            match numbers {
                [Some(col), Some(row), Some(width), Some(height)] if width > 0.0 && height > 0.0 => {
                    Ok([col, row, width, height])
                }
                _ => Err(Error::damaged(path, format!("a `{name}` is not a rectangle"))),
            }
        };
        let (from, to) = (rectangle("SrcRect")?, rectangle("DstRect")?);
        let [width, height] = [2, 3].map(|side| to[side] / from[side]);
        let place =
            in_cells(path, (rows, cols), [to[0] - from[0] * width, to[1] - from[1] * height, width, height])?;
        let span = |axis: usize| to[axis].round() as usize..(to[axis] + to[axis + 2]).round() as usize;
        let nodata = child_text(source, "NODATA").and_then(|text| text.parse().ok());
        Ok(Tile {
            raster: raster.stored_band(index).with_nodata(nodata).placed_at(place),
            window: Window { rows: span(1), cols: span(0) }.intersection(&Window::whole(shape)),
            method: match source.attribute("resampling").unwrap_or("nearest") {
                _ if source.has_tag_name("AveragedSource") => Resampling::Average,
                "near" | "nearest" => Resampling::Nearest,
                "mode" => Resampling::Majority,
                "average" => Resampling::Average,
                _ => Resampling::Bilinear,
            },
        })
    }

    fn raster(&mut self, source: Node<'_, '_>) -> Result<&Raster> {
        let name = child_text(source, "SourceFilename")
            .ok_or_else(|| Error::damaged(self.path, "a source has no file"))?;
        if name.starts_with("/vsi") || name.contains("://") {
            let problem = format!(
                "lists {name}, which is not a plain file; download or unpack the tiles, and list them"
            );
            return Err(Error::unsupported(self.path, problem));
        }
        let name = name.replace('\\', "/");
        // A relative path is taken from the VRT's folder first, whatever `relativeToVRT` says.
        let beside = self.path.with_file_name("").join(&name);
        let moved = self.path.with_file_name(name.rsplit('/').next().unwrap_or(&name));
        let found = [beside, PathBuf::from(&name), moved].into_iter().find(|path| path.is_file());
        let missing = || {
            Error::content(
                self.path,
                format!("lists {name}, which is missing; fetch it, or build the VRT again"),
            )
        };
        let file = found.ok_or_else(missing)?;
        if !self.opened.contains_key(&file) {
            mosaic::check_count(self.path, self.opened.len() + 1)?;
            self.opened.insert(file.clone(), (self.open)(&file)?);
        }
        Ok(&self.opened[&file])
    }
}
