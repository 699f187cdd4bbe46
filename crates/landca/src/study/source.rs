//! Where a layer comes from: a file, and the part of it that is meant.

use std::path::{Path, PathBuf};

use ca_io::{Raster, Resampling, Vector, VectorOptions};
use toml::Value;

use super::error::{Result, StudyError, Within};
use super::section::{Section, labels, number};

/// The keys that any layer takes.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What messages call the layer.
    pub(crate) name: String,
    /// As written, with forward slashes.
    pub(crate) file: String,
    pub(super) band: Option<usize>,
    /// `Some(None)` sets the file's own nodata value aside.
    nodata: Option<Option<f64>>,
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
        let file =
            section.text("file")?.ok_or_else(|| section.invalid("no file is named; add `file = \"...\"`"))?;
        let is_vector = Vector::recognises(file.trim());
        let (foreign, kind): (&[_], _) = match is_vector {
            true => (&["band", "nodata", "resample"], "vector"),
            false => (&["layer", "encoding", "field", "where"], "raster"),
        };
        if let Some(key) = foreign.iter().find(|key| section.table.contains_key(**key)) {
            return Err(
                section.invalid(format!("`{key}` does not apply to {file}, which is a {kind}; remove it"))
            );
        }
        let conditions = |value: &Value| {
            value.as_table()?.iter().map(|(field, values)| Some((field.clone(), labels(values)?))).collect()
        };
        let mut filter: Vec<_> = section
            .parse("where", "a table such as { type = [\"motorway\"] }", conditions)?
            .unwrap_or_default();
        let (field, mut values) = (section.text("field")?, None);
        if !is_vector {
            let numbers = |value: &Value| labels(value)?.iter().map(|text| text.parse().ok()).collect();
            values = section.parse("values", "a list of numbers, such as [1, 2]", numbers)?;
        } else if let Some(wanted) = section.parse("values", "a list of the field's values", labels)? {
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
            file: file.trim().replace('\\', "/"),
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

    /// The file's name without its folder and extension.
    pub(crate) fn stem(&self) -> String {
        Path::new(&self.file).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether both name one band of one file.
    pub(super) fn is_same_as(&self, other: &Self, folder: &Path) -> bool {
        let identity = |source: &Self| {
            (
                folder.join(&source.file).canonicalize().ok(),
                source.band.unwrap_or(1),
                source.options.layer.clone(),
            )
        };
        identity(self) == identity(other) && self.field == other.field
    }

    pub(super) fn open(&self, folder: &Path) -> Result<Opened> {
        let path = locate(folder, &self.file, &self.name)?;
        let opened = match Vector::recognises(&path) {
            true => self.open_vector(&path).map(Opened::Vector),
            false => self.open_raster(&path).map(Opened::Raster),
        };
        opened.within(&self.name)
    }

    fn open_vector(&self, path: &Path) -> ca_io::Result<Vector> {
        let all = Vector::open(path, &self.options)?;
        self.filter.iter().try_fold(all, |kept, (field, values)| kept.filter(field, values))
    }

    fn open_raster(&self, path: &Path) -> ca_io::Result<Raster> {
        let mut raster = Raster::open(path)?.with_band(self.band.unwrap_or(1))?;
        if let Some(crs) = &self.options.crs {
            raster = raster.with_crs(crs.clone());
        }
        // A value asked for by name is wanted, even if the file calls it nodata.
        let tagged =
            raster.nodata().filter(|nodata| !self.values.iter().flatten().any(|value| value == nodata));
        Ok(raster.with_nodata(self.nodata.unwrap_or(tagged)))
    }
}

/// The path of a file that exists, or an error that names the likeliest file meant.
pub(crate) fn locate(folder: &Path, file: &str, section: &str) -> Result<PathBuf> {
    let path = folder.join(file);
    if path.is_file() {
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
