//! Points, lines and polygons with their attributes.

mod archive;
mod beyond;
mod burn;
#[cfg(feature = "gdal")]
mod gdal;
mod geojson;
#[cfg(feature = "geopackage")]
mod geopackage;
mod kml;
mod overlay;
mod points;
mod project;
mod shape;
mod shapefile;
mod summary;
#[cfg(feature = "geopackage")]
mod trace;
#[cfg(any(feature = "geopackage", feature = "gdal"))]
mod wkb;
#[cfg(feature = "geopackage")]
mod write;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use overlay::Overlay;
use shape::Shape;
pub use summary::VectorSummary;
#[cfg(feature = "geopackage")]
pub use write::{Attribute, write_polygons};

use crate::affine::bounds;
use crate::crs::Crs;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::georeference::Georeference;
use crate::other_formats;
use crate::sidecar::{self, extension};
use crate::text::{match_labels, some_of};

/// What a vector file may not say for itself.
#[derive(Clone, Debug, Default)]
pub struct VectorOptions {
    /// The layer of a GeoPackage, an archive or a geodatabase that has several, or a folder of a KML file.
    pub layer: Option<String>,
    /// The encoding of text that is not UTF-8, such as `GBK`, in place of the one a shapefile declares.
    pub encoding: Option<String>,
    /// The coordinate system, in place of the one the file declares.
    pub crs: Option<Crs>,
}

impl VectorOptions {
    /// The position among `names` of the layer that is asked for, or of the only one.
    fn choose_layer(&self, path: &Path, names: &[&str]) -> Result<usize> {
        let chosen = match &self.layer {
            Some(wanted) => names.iter().position(|name| name == wanted),
            None => (names.len() == 1).then_some(0),
        };
        chosen.ok_or_else(|| {
            Error::content(
                path,
                format!("has these layers of features: {}; set `layer` to one", some_of(names)),
            )
        })
    }

    fn decode(&self, path: &Path, bytes: &[u8]) -> Result<String> {
        let requested = Encoding::requested(path, self.encoding.as_deref())?;
        Ok(requested.unwrap_or(Encoding::WINDOWS_1252).decode_unless_utf8(bytes))
    }
}

/// The features of a shapefile (zipped or not), GeoJSON, a GeoPackage's layer, KML, KMZ or points in a CSV file.
///
/// Attributes are held as text: a text field's as it is written, and a number as its [`label`](crate::label).
///
/// ```
/// use ca_io::{Georeference, Vector, VectorOptions};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("stations.geojson");
/// std::fs::write(&path, r#"{"type": "Point", "coordinates": [500015, 3400015]}"#)?;
///
/// let place = Georeference::new(1, 3, [500_000.0, 30.0, 0.0, 3_400_030.0, 0.0, -30.0], None)?;
/// let metres = Vector::open(&path, &VectorOptions::default())?.onto(&place)?.distance()?;
/// assert_eq!(metres, ndarray::array![[0.0, 30.0, 60.0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Vector {
    /// The file first, then its sidecars.
    files: Vec<PathBuf>,
    crs: Option<Crs>,
    fields: Vec<String>,
    features: Vec<Feature>,
}

#[derive(Clone, Debug)]
struct Feature {
    shapes: Vec<Shape>,
    /// By field. Empty, or left off the end, if null.
    attributes: Vec<String>,
}

impl Feature {
    fn attribute(&self, field: usize) -> &str {
        self.attributes.get(field).map_or("", String::as_str)
    }
}

impl Vector {
    /// The endings, in lower case, of the files that are read.
    pub const EXTENSIONS: [&str; 8] = ["shp", "geojson", "json", "gpkg", "zip", "kml", "kmz", "csv"];

    /// Whether `path` has one of [`Vector::EXTENSIONS`], or the ending of a vector format that GDAL reads.
    pub fn recognises(path: impl AsRef<Path>) -> bool {
        Self::EXTENSIONS.contains(&extension(path.as_ref()).as_str())
            || other_formats::vector_name(path.as_ref()).is_some()
    }

    /// Reads every feature of the file at `path`.
    ///
    /// # Errors
    /// If the file is missing, damaged or of another format, or an option does not fit it.
    pub fn open(path: impl AsRef<Path>, options: &VectorOptions) -> Result<Self> {
        let path = path.as_ref();
        path.metadata().map_err(|cause| Error::open(path, cause))?;
        let mut vector =
            Self { files: vec![path.to_owned()], crs: None, fields: Vec::new(), features: Vec::new() };
        let text = || options.decode(path, &sidecar::read_bytes(path)?);
        match (extension(path).as_str(), other_formats::vector_name(path)) {
            ("shp", _) => shapefile::read(path, options, &mut vector)?,
            ("zip" | "kmz", _) => archive::read(path, options, &mut vector)?,
            ("geojson" | "json", _) => geojson::read(path, &text()?, options, &mut vector)?,
            ("kml", _) => kml::read(path, &[""], |_| text(), options, &mut vector)?,
            ("csv", _) => points::read(path, options, &mut vector)?,
            #[cfg(feature = "geopackage")]
            ("gpkg", _) => geopackage::read(path, options, &mut vector)?,
            #[cfg(not(feature = "geopackage"))]
            ("gpkg", _) => {
                return Err(Error::unsupported(path, "is a GeoPackage; build with the feature `geopackage`"));
            }
            #[cfg(feature = "gdal")]
            (_, Some(_)) => gdal::read(path, options, &mut vector)?,
            #[cfg(not(feature = "gdal"))]
            (_, Some(format)) => {
                let cure = format!("ogr2ogr converted.gpkg \"{}\"", path.display());
                return Err(Error::unsupported(path, other_formats::needs_gdal(format, &cure)));
            }
            _ => {
                let problem = "is not a shapefile, GeoJSON, GeoPackage, KML or CSV file; export it as one";
                return Err(Error::unsupported(path, problem));
            }
        }
        vector.crs = options.crs.clone().or(vector.crs);
        Ok(vector)
    }

    /// The path it was opened by.
    pub fn path(&self) -> &Path {
        &self.files[0]
    }

    /// The file, then each sidecar that was read with it.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The names of the attributes.
    pub fn fields(&self) -> &[String] {
        &self.fields
    }

    /// Whether any feature is a polygon.
    pub fn has_polygons(&self) -> bool {
        self.shapes().any(|shape| matches!(shape, Shape::Polygon(..)))
    }

    /// Each feature's value of `field`, in the file's order; empty if null. The field's case does not matter.
    ///
    /// # Errors
    /// If there is no such field.
    pub fn values(&self, field: &str) -> Result<Vec<&str>> {
        let field = self.field(field)?;
        Ok(self.features.iter().map(|feature| feature.attribute(field)).collect())
    }

    /// As [`Vector::values`], as numbers; NaN if null.
    ///
    /// # Errors
    /// If there is no such field, or a value is not a number.
    pub fn numbers(&self, field: &str) -> Result<Vec<f64>> {
        let number = |text: &str| match text.parse::<f64>() {
            Ok(number) if !number.is_infinite() => Ok(number),
            _ if text.is_empty() => Ok(f64::NAN),
            _ => Err(Error::content(
                self.path(),
                format!("has `{text}` in `{field}`; choose a field of numbers"),
            )),
        };
        self.values(field)?.into_iter().map(number).collect()
    }

    /// Keeps the features whose `field` is one of `values`, as [`match_labels`] compares them.
    ///
    /// # Errors
    /// If there is no such field, or no feature is left.
    pub fn filter(mut self, field: &str, values: &[impl AsRef<str>]) -> Result<Self> {
        let index = self.field(field)?;
        let distinct = Vec::from_iter(self.values(field)?.into_iter().collect::<BTreeSet<_>>());
        let matches = match_labels(values, &distinct).into_iter().flatten();
        let wanted: HashSet<_> = matches.map(|position| distinct[position].to_owned()).collect();
        if wanted.is_empty() {
            let wanted = some_of(values.iter().map(AsRef::as_ref));
            let found = some_of(distinct);
            let problem =
                format!("has no feature whose `{field}` is {wanted}; choose from {found}{}", hint(&found));
            return Err(Error::content(self.path(), problem));
        }
        self.features.retain(|feature| wanted.contains(feature.attribute(index)));
        Ok(self)
    }

    /// A grid of one cell that just holds every feature.
    ///
    /// # Errors
    /// If the features span no area.
    pub fn extent(&self) -> Result<Georeference> {
        let [[west, south], [east, north]] = bounds(self.shapes().flat_map(Shape::points).copied());
        Georeference::new(1, 1, [west, east - west, 0.0, north, 0.0, south - north], self.crs.clone())
            .map_err(|_| {
                Error::content(self.path(), "has no features that span an area; choose a file of polygons")
            })
    }

    /// A feature's attributes from its names and values, adding the fields that are new.
    fn by_field(&mut self, named: impl Iterator<Item = (String, String)>) -> Vec<String> {
        let mut attributes = Vec::new();
        for (name, value) in named {
            let field = self.fields.iter().position(|field| *field == name).unwrap_or_else(|| {
                self.fields.push(name);
                self.fields.len() - 1
            });
            attributes.resize(attributes.len().max(field + 1), String::new());
            value.trim().clone_into(&mut attributes[field]);
        }
        attributes
    }

    /// WGS 84, if every point could be a longitude and latitude.
    fn degrees_if_on_globe(&self) -> Option<Crs> {
        let on_globe =
            self.shapes().flat_map(Shape::points).all(|[x, y]| x.abs() <= 360.0 && y.abs() <= 90.0);
        on_globe.then(|| Crs::from_epsg(4326)).flatten()
    }

    fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.features.iter().flat_map(|feature| &feature.shapes)
    }

    fn field(&self, name: &str) -> Result<usize> {
        let exact = self.fields.iter().position(|field| field == name);
        exact.or_else(|| self.fields.iter().position(|field| field.eq_ignore_ascii_case(name))).ok_or_else(
            || {
                let fields = some_of(&self.fields);
                Error::content(
                    self.path(),
                    format!("has no field `{name}`; its fields are {fields}{}", hint(&fields)),
                )
            },
        )
    }
}

/// Advice for text that may have been decoded wrongly.
fn hint(text: &str) -> &'static str {
    let is_suspect = text.contains(|c| matches!(c, '\u{a0}'..='\u{ff}' | char::REPLACEMENT_CHARACTER));
    if is_suspect { " (if these are garbled, set `encoding`, such as \"GBK\")" } else { "" }
}
