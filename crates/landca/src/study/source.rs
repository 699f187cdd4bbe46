//! Where a layer comes from: a file, and the part of it that is meant.

use std::path::{Path, PathBuf};

use ca_io::{Raster, Resampling, Vector, VectorOptions};
use toml::Value;

use super::error::{Result, StudyError, Within};
use super::section::{Section, codes, labels, number};

/// The keys that any layer takes.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What messages call the layer.
    pub(crate) name: String,
    /// What messages call its file or tiles.
    pub(crate) file: String,
    /// As written, with forward slashes. Several, or a wildcard, are the tiles of a raster.
    paths: Vec<String>,
    pub(super) band: Option<usize>,
    /// `Some(None)` sets the file's own nodata value aside.
    pub(super) nodata: Option<Option<f64>>,
    pub(super) resample: Option<Resampling>,
    options: VectorOptions,
    /// Features are kept if each of these fields has one of its values.
    filter: Vec<(String, Vec<String>)>,
    pub(super) field: Option<String>,
    /// The cell values that count. For a vector they are part of `filter`.
    pub(super) values: Option<Vec<f64>>,
}

pub(super) enum Opened {
    Raster(Raster),
    Vector(Vector),
}

impl Source {
    pub(crate) const KEYS: &[&str] =
        &["file", "band", "nodata", "resample", "crs", "values", "layer", "encoding", "field", "where"];

    /// Reads [`Source::KEYS`], and leaves other keys to the caller.
    pub(crate) fn parse(section: &Section) -> Result<Self> {
        let paths = |value: &Value| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let paths = items.iter().map(|item| Some(item.as_str()?.trim().replace('\\', "/")));
            paths.collect::<Option<Vec<_>>>().filter(|paths| !paths.is_empty())
        };
        let paths = section
            .parse("file", "a text in quotes, or a list of tiles", paths)?
            .ok_or_else(|| section.invalid("no file is named; add `file = \"...\"`"))?;
        let file = match paths.len() {
            1 => paths[0].clone(),
            tiles => format!("{} and {} more", paths[0], tiles - 1),
        };
        let is_vector = paths.iter().any(Vector::recognises);
        if is_vector && paths.len() > 1 {
            return Err(
                section.invalid("only rasters can be listed as tiles; merge the vectors into one file")
            );
        }
        let (foreign, kind): (&[_], _) = match is_vector {
            true => (&["band", "nodata", "resample"], "vector"),
            false if section.table.contains_key("table") => (&["field", "where"], "raster"),
            false => (&["encoding", "field", "where"], "raster"),
        };
        if let Some(key) = foreign.iter().find(|key| section.table.contains_key(**key)) {
            return Err(
                section.invalid(format!("`{key}` does not apply to {file}, which is a {kind}; remove it"))
            );
        }
        let conditions = |value: &Value| {
            value.as_table()?.iter().map(|(field, values)| Some((field.clone(), codes(values)?))).collect()
        };
        let mut filter: Vec<_> = section
            .parse("where", "a table such as { type = [\"motorway\"] }", conditions)?
            .unwrap_or_default();
        let field = section.text("field")?;
        let mut values = None;
        if !is_vector {
            let numbers = |value: &Value| labels(value)?.iter().map(|text| text.parse().ok()).collect();
            values = section.parse("values", "a list of numbers, such as [1, 2]", numbers)?;
        } else if let Some(wanted) = section.parse("values", "a list of the field's values", codes)? {
            let missing =
                || section.invalid("`values` of a vector are those of one attribute; name it in `field`");
            filter.push((field.clone().ok_or_else(missing)?, wanted));
        }
        let nodata =
            |value: &Value| if value.as_bool() == Some(false) { Some(None) } else { number(value).map(Some) };
        let crs = |value: &Value| labels(value)?.concat().parse().ok();
        let methods = [
            ("nearest", Resampling::Nearest),
            ("majority", Resampling::Majority),
            ("bilinear", Resampling::Bilinear),
            ("average", Resampling::Average),
        ];
        Ok(Self {
            name: section.name.clone(),
            file,
            paths,
            band: section.parse("band", "a number from 1", |value| labels(value)?.join(" ").parse().ok())?,
            nodata: section.parse("nodata", "a number, or false for none", nodata)?,
            resample: section.choice("resample", &methods)?,
            options: VectorOptions {
                layer: section.text("layer")?,
                encoding: section.text("encoding")?,
                crs: section.parse("crs", "a known code, such as \"EPSG:4326\", or WKT", crs)?,
            },
            filter,
            field,
            values,
        })
    }

    pub(crate) fn invalid(&self, problem: impl std::fmt::Display) -> StudyError {
        StudyError::invalid(&self.name, problem)
    }

    /// The file's name without its folder, wildcards and extension.
    pub(crate) fn stem(&self) -> String {
        let stem = Path::new(&self.paths[0]).file_stem().unwrap_or_default().to_string_lossy();
        stem.split(['*', '?'])
            .map(|part| if part == stem { part } else { part.trim_matches(['_', '-']) })
            .collect()
    }

    pub(super) fn is_vector(&self) -> bool {
        Vector::recognises(&self.paths[0])
    }

    /// Whether both name one band of one file, or of one tile.
    pub(super) fn is_same_as(&self, other: &Self, folder: &Path) -> bool {
        let files = |source: &Self| {
            let matches = source.paths.iter().flat_map(|path| Raster::matching(folder.join(path))).flatten();
            Vec::from_iter(matches.flat_map(|path| path.canonicalize()))
        };
        let part =
            |source: &Self| (source.band.unwrap_or(1), source.options.layer.clone(), source.field.clone());
        let theirs = files(other);
        part(self) == part(other) && files(self).iter().any(|file| theirs.contains(file))
    }

    pub(super) fn open(&self, folder: &Path) -> Result<Opened> {
        let paths =
            self.paths.iter().map(|path| locate(folder, path, &self.name)).collect::<Result<Vec<_>>>()?;
        let opened = match self.is_vector() {
            true => self.open_vector(&paths[0]).map(Opened::Vector),
            false => self.open_raster(&paths).map(Opened::Raster),
        };
        opened.within(&self.name)
    }

    fn open_vector(&self, path: &Path) -> ca_io::Result<Vector> {
        let all = Vector::open(path, &self.options)?;
        self.filter.iter().try_fold(all, |kept, (field, values)| kept.filter(field, values))
    }

    fn open_raster(&self, paths: &[PathBuf]) -> ca_io::Result<Raster> {
        let mut raster = match (&self.options.layer, paths) {
            (None, _) => Raster::open_tiles(paths)?,
            (Some(layer), [path]) => Raster::open_layer(path, layer)?,
            (Some(layer), _) => {
                return Err(ca_core::Error::setting("layer", layer, "left out for tiles").into());
            }
        };
        if let Some(band) = self.band {
            raster = raster.with_band(band)?;
        }
        if let Some(crs) = &self.options.crs {
            raster = raster.with_crs(crs.clone());
        }
        // A value asked for by name is wanted, even if the file calls it nodata.
        let tagged =
            raster.nodata().filter(|nodata| !self.values.iter().flatten().any(|value| value == nodata));
        Ok(raster.with_nodata(self.nodata.unwrap_or(tagged)))
    }
}

/// The path of a file that exists or of a wildcard that matches, or an error that names the likeliest file meant.
pub(crate) fn locate(folder: &Path, file: &str, section: &str) -> Result<PathBuf> {
    let path = folder.join(file);
    if !file.is_empty() && Raster::matching(&path).is_ok_and(|matches| matches[0].exists()) {
        return Ok(path);
    }
    let entries =
        Path::new(".").join(path.parent().unwrap_or(folder)).read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let wanted = path.file_name().unwrap_or_default().to_string_lossy();
    let like =
        ca_core::closest_name(&wanted, names.iter().map(String::as_str).filter(|name| *name != wanted));
    let remedy = match like {
        Some(like) => format!("its folder has {like}"),
        None => "paths are relative to the study file".to_owned(),
    };
    Err(StudyError::invalid(section, format!("there is no file {}; {remedy}", path.display())))
}
