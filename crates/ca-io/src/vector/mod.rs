//! Points, lines and polygons with their attributes.

mod beyond;
mod burn;
mod geojson;
#[cfg(feature = "geopackage")]
mod geopackage;
mod overlay;
mod project;
mod shape;
mod shapefile;
#[cfg(feature = "geopackage")]
mod wkb;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use overlay::Overlay;
use shape::Shape;

use crate::affine::bounds;
use crate::text::some_of;
use crate::{Crs, Error, Georeference, Result, label};

/// What a vector file may not say for itself.
#[derive(Clone, Debug, Default)]
pub struct VectorOptions {
    /// The layer of a GeoPackage that has several.
    pub layer: Option<String>,
    /// The encoding of a shapefile's attributes, such as `GBK`, in place of the one it declares.
    pub encoding: Option<String>,
    /// The coordinate system, in place of the one the file declares.
    pub crs: Option<Crs>,
}

/// The features of a shapefile, a GeoJSON file or one layer of a GeoPackage. Attributes are held as [`label`]s.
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
    pub const EXTENSIONS: [&str; 4] = ["shp", "geojson", "json", "gpkg"];

    /// Whether `path` has one of [`Vector::EXTENSIONS`].
    pub fn recognises(path: impl AsRef<Path>) -> bool {
        Self::EXTENSIONS.contains(&extension(path.as_ref()).as_str())
    }

    /// Reads every feature of the file at `path`.
    ///
    /// # Errors
    /// If the file is missing, damaged or of another format, or an option does not fit it.
    pub fn open(path: impl AsRef<Path>, options: &VectorOptions) -> Result<Self> {
        let path = path.as_ref();
        std::fs::File::open(path).map_err(|cause| Error::open(path, cause))?;
        let mut vector =
            Self { files: vec![path.to_owned()], crs: None, fields: Vec::new(), features: Vec::new() };
        match extension(path).as_str() {
            "shp" => shapefile::read(path, options, &mut vector)?,
            "geojson" | "json" => geojson::read(path, options, &mut vector)?,
            #[cfg(feature = "geopackage")]
            "gpkg" => geopackage::read(path, options, &mut vector)?,
            #[cfg(not(feature = "geopackage"))]
            "gpkg" => {
                return Err(Error::unsupported(path, "is a GeoPackage; build with the feature `geopackage`"));
            }
            _ => {
                return Err(Error::unsupported(
                    path,
                    "is not a shapefile, GeoJSON or GeoPackage; export it as one",
                ));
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

    /// Keeps the features whose `field` is one of `values`.
    ///
    /// # Errors
    /// If there is no such field, or no feature is left.
    pub fn filter(mut self, field: &str, values: &[impl AsRef<str>]) -> Result<Self> {
        let index = self.field(field)?;
        let wanted: HashSet<_> = values.iter().map(|value| label(value.as_ref())).collect();
        if !self.features.iter().any(|feature| wanted.contains(feature.attribute(index))) {
            let (wanted, found) = (some_of(values.iter().map(AsRef::as_ref)), self.values(field)?);
            let found = some_of(found.into_iter().collect::<BTreeSet<_>>());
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

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Advice for text that may have been decoded wrongly.
fn hint(text: &str) -> &'static str {
    let is_suspect = text.contains(|c| matches!(c, '\u{a0}'..='\u{ff}' | char::REPLACEMENT_CHARACTER));
    if is_suspect { " (if these are garbled, set `encoding`, such as \"GBK\")" } else { "" }
}
