//! Rasters of any other format, through the system's GDAL.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use gdal::raster::GdalDataType;
use gdal::{Dataset, DatasetOptions, GdalOpenFlags, Metadata as _};

use crate::affine::Affine;
use crate::byte_file::ByteFile;
use crate::crs::Crs;
use crate::decoder::{Decoder, Take};
use crate::error::{Error, Result};
use crate::metadata::{Band, Metadata, SampleType, Scaling, check_size};
use crate::raster::Raster;
use crate::text::some_of;
use crate::window::Window;

/// The rows and columns that are asked for at a time. GDAL keeps a cache of the file's own blocks.
const BLOCK: (usize, usize) = (256, 4096);

struct Gdal {
    path: PathBuf,
    dataset: Mutex<Dataset>,
}

/// Opens `name`, which is `path` or a part of it. GDAL's messages come back as errors, and are not printed.
pub(crate) fn dataset(path: &Path, name: &Path, kind: GdalOpenFlags) -> Result<Dataset> {
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| gdal::config::set_error_handler(|_, _, _| {}));
    path.metadata().map_err(|cause| Error::open(path, cause))?;
    let options =
        DatasetOptions { open_flags: kind | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR, ..Default::default() };
    Dataset::open_ex(name, options).map_err(|cause| Error::damaged(path, cause))
}

/// `path` and the files that go with it: those in it if it is a folder, or else those that share its stem.
pub(crate) fn files(path: &Path) -> Vec<PathBuf> {
    let is_whole_folder = path.is_dir() || path.ends_with("hdr.adf");
    let folder = if path.is_dir() { path.to_owned() } else { path.with_file_name("") };
    let entries = Path::new(".").join(&folder).read_dir().into_iter().flatten().flatten();
    let headers = ["hdr", "prj", "gri", "sgrd", "wld", "pgw", "jgw", "j2w", "dat", "map", "id", "mid"];
    let belongs = |other: &PathBuf| {
        let is_header = other.file_stem() == path.file_stem()
            && headers.contains(&crate::sidecar::extension(other).as_str());
        other != path
            && other.is_file()
            && (is_whole_folder || is_header || *other == path.with_added_extension("aux.xml"))
    };
    let mut others: Vec<_> = entries.map(|entry| folder.join(entry.file_name())).filter(belongs).collect();
    others.sort();
    [vec![path.to_owned()], others].concat()
}

pub(crate) fn open(path: &Path, layer: Option<&str>) -> Result<Raster> {
    let mut dataset = dataset(path, path, GdalOpenFlags::GDAL_OF_RASTER)?;
    if dataset.raster_count() == 0 {
        let listed = dataset.metadata_domain("SUBDATASETS").unwrap_or_default();
        let names: Vec<_> = listed.iter().filter_map(|entry| Some(entry.split_once("_NAME=")?.1)).collect();
        let variable =
            |name: &str| name.rsplit([':', '/']).next().unwrap_or(name).trim_matches('"').to_owned();
        let name = names.iter().find(|name| layer == Some(&variable(name))).ok_or_else(|| {
            let variables = some_of(names.iter().map(|name| variable(name)));
            Error::content(path, format!("has these variables: {variables}; set `layer` to one"))
        })?;
        dataset = self::dataset(path, Path::new(name), GdalOpenFlags::GDAL_OF_RASTER)?;
    }
    let damaged = |cause| Error::damaged(path, cause);
    let (cols, rows) = dataset.raster_size();
    check_size(path, (rows, cols), dataset.raster_count())?;
    let first = dataset.rasterband(1).map_err(damaged)?.band_type();
    // The NetCDF library reads what is missing from a classic file, which is never compressed, as zeros.
    if path.is_file()
        && let file = ByteFile::open(path)?
        && file.read(0, 3)? == b"CDF"
    {
        file.check(0, (rows * cols * dataset.raster_count()) as u64 * u64::from(first.bytes()))?;
    }
    let mut bands = Vec::new();
    for band in dataset.rasterbands() {
        let band = band.map_err(damaged)?;
        let scaling = Scaling {
            nodata: band.no_data_value(),
            scale: band.scale().unwrap_or(1.0),
            offset: band.offset().unwrap_or(0.0),
        };
        let colours = band.color_table().map(|table| {
            let colour = |code| {
                table.entry_as_rgb(code).map(|c| (code as i64, [c.r, c.g, c.b].map(|level| level as u8)))
            };
            (0..table.entry_count()).filter_map(colour).collect()
        });
        let name = band.description().ok().filter(|name| !name.is_empty());
        bands.push(Band { scaling, name, class_colours: colours.unwrap_or_default(), ..Band::default() });
    }
    let metadata = Metadata {
        shape: (rows, cols),
        sample_type: match first {
            GdalDataType::Float32 => SampleType::Float32,
            GdalDataType::Float64 => SampleType::Float64,
            _ => SampleType::Integer,
        },
        transform: dataset.geo_transform().ok().map(Affine),
        crs: Crs::from_wkt(&dataset.projection()),
        is_rgb: matches!(bands.len(), 3 | 4) && first == GdalDataType::UInt8,
        bands,
    };
    Raster::new(files(path), Gdal { path: path.to_owned(), dataset: Mutex::new(dataset) }, metadata)
}

impl Gdal {
    fn read(&self, band: usize, window: &Window) -> gdal::errors::Result<Vec<f64>> {
        let dataset = self.dataset.lock().unwrap_or_else(PoisonError::into_inner);
        let band = dataset.rasterband(band + 1)?;
        let corner = (window.cols.start as isize, window.rows.start as isize);
        let size = (window.cols.len(), window.rows.len());
        let mut values = vec![0.0; window.cells()];
        band.read_into_slice(corner, size, size, &mut values, None)?;
        if band.mask_flags()?.is_per_dataset() {
            let mask = band.open_mask_band()?.read_as::<u8>(corner, size, size, None)?;
            values
                .iter_mut()
                .zip(mask.data())
                .filter(|(_, shown)| **shown == 0)
                .for_each(|(value, _)| *value = f64::NAN);
        }
        Ok(values)
    }
}

impl Decoder for Gdal {
    fn block_shape(&self) -> (usize, usize) {
        BLOCK
    }

    fn scan(&self, band: usize, _: Option<f64>, window: &Window, take: Take<'_>) -> Result<()> {
        for block in window.blocks(BLOCK) {
            let mut values = self.read(band, &block).map_err(|cause| Error::damaged(&self.path, cause))?;
            for (row, line) in block.rows.clone().zip(values.chunks_mut(block.cols.len())) {
                take(row, block.cols.start, line)?;
            }
        }
        Ok(())
    }
}
