//! The `[[drivers]]` tables, and the layers derived for them.

use ca_core::{Driver, DriverKind, Year};
use ca_io::{Alignment, Crs, Raster, Resampling};
use ndarray::Array2;
use toml::{Table, Value};

use super::districts::Join;
use super::error::{Problems, Result, Within};
use super::layers::Layers;
use super::section::{Section, year};
use super::source::{Opened, Source};

/// The reach of a density, in metres, unless the study sets one.
const DEFAULT_RADIUS: f64 = 1000.0;
/// A raster with features in over this share of the area is not a raster of features.
const MAX_FEATURE_SHARE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Use {
    Value,
    Category,
    Bearing,
    Distance,
    Density,
    Slope,
    Aspect,
}

const USES: [(&str, Use); 7] = [
    ("value", Use::Value),
    ("category", Use::Category),
    ("bearing", Use::Bearing),
    ("distance", Use::Distance),
    ("density", Use::Density),
    ("slope", Use::Slope),
    ("aspect", Use::Aspect),
];

/// One driver, before its files are read.
#[derive(Clone, Debug)]
pub(crate) struct DriverSpec {
    pub(crate) name: String,
    /// Each version's year, if it has one, and file.
    pub(crate) versions: Vec<(Option<Year>, Source)>,
    usage: Use,
    bin: Option<f64>,
    radius: Option<f64>,
    join: Option<Join>,
}

impl DriverSpec {
    pub(crate) fn parse(section: &Section) -> Result<Self> {
        section.allow(&[&["name", "use", "year", "files", "bin", "radius"], Source::KEYS, Join::KEYS])?;
        let usage = section.choice("use", &USES)?.unwrap_or(Use::Value);
        let needs = [
            ("bin", Use::Distance, "distance"),
            ("radius", Use::Density, "density"),
            ("table", Use::Value, "value"),
        ];
        if let Some((key, _, name)) =
            needs.iter().find(|(key, own, _)| section.table.contains_key(*key) && usage != *own)
        {
            return Err(section
                .invalid(format!("`{key}` applies only with `use = \"{name}\"`; set that, or remove it")));
        }
        let versions = match section.get::<Table>("files", "a table such as { 2000 = \"roads.shp\" }")? {
            None => vec![(section.year("year")?, Source::parse(section)?)],
            Some(files)
                if files.is_empty()
                    || ["file", "year", "table"].iter().any(|k| section.table.contains_key(*k)) =>
            {
                return Err(section
                    .invalid("`files` must list a file by year, and replaces `file`, `year` and `table`"));
            }
            Some(files) => {
                files.iter().map(|(key, value)| version(section, key, value)).collect::<Result<_>>()?
            }
        };
        Ok(Self {
            name: section.text("name")?.unwrap_or_else(|| versions[0].1.stem()),
            versions,
            usage,
            bin: section.metres("bin")?,
            radius: section.metres("radius")?,
            join: Join::parse(section)?,
        })
    }

    pub(crate) fn is_distance(&self) -> bool {
        self.usage == Use::Distance
    }
}

/// One entry of `files`, which takes from the driver the keys that it does not set.
fn version(driver: &Section, key: &str, value: &Value) -> Result<(Option<Year>, Source)> {
    let year = year(key)
        .ok_or_else(|| driver.invalid(format!("`{key}` in `files` must be a year, such as 2010")))?;
    let own = Section::new(format!("{} of {year}", driver.name), value, "file")?;
    own.allow(&[Source::KEYS])?;
    let table = driver.table.clone().into_iter().chain(own.table).collect();
    Ok((Some(year), Source::parse(&Section { name: own.name, table })?))
}

impl Layers<'_> {
    /// Every version of a driver, with NaN for nodata.
    pub(crate) fn driver(&mut self, spec: &DriverSpec) -> Result<Driver> {
        let kind = match spec.usage {
            Use::Category => DriverKind::Category,
            Use::Bearing | Use::Aspect => DriverKind::Bearing,
            _ => DriverKind::Quantity,
        };
        let mut driver = None;
        let mut problems = Problems::default();
        for (year, source) in &spec.versions {
            let layers = match &spec.join {
                Some(join) => self.join(source, join, *year),
                None => self.derive(spec, source).map(|layer| vec![(*year, layer)]),
            };
            for (year, layer) in problems.keep(layers).unwrap_or_default() {
                problems.keep(self.report_nodata(source, &layer, spec.usage));
                driver = Some(match (driver, year) {
                    (Some(driver), Some(year)) => Driver::with_version(driver, year, layer),
                    (None, Some(year)) => Driver::dated(&spec.name, kind, year, layer),
                    (_, None) => Driver::timeless(&spec.name, kind, layer),
                });
            }
        }
        driver.filter(|_| problems.0.is_empty()).ok_or_else(|| problems.into_error())
    }

    /// A raster's values, a vector's `field`, or 1 where there is a feature or one of `values` and 0 elsewhere.
    pub(super) fn quantity(&mut self, source: &Source) -> Result<Array2<f32>> {
        self.values(source, |alignment| alignment.method_for_quantities())
    }

    fn values(
        &mut self,
        source: &Source,
        method: impl Fn(&Alignment<'_>) -> Resampling,
    ) -> Result<Array2<f32>> {
        match (self.open(source)?, &source.field) {
            (Opened::Raster(raster), _) => self.raster_values(source, raster, method),
            (Opened::Vector(vector), Some(field)) => {
                let numbers = vector.numbers(field).within(&source.name)?;
                let value = |feature: usize| Some(numbers[feature] as f32).filter(|value| value.is_finite());
                Ok(self.overlay(source, &vector)?.burn(f32::NAN, value))
            }
            (Opened::Vector(vector), None) => Ok(self.overlay(source, &vector)?.burn(0.0, |_| Some(1.0))),
        }
    }

    fn raster_values(
        &mut self,
        source: &Source,
        raster: Raster,
        method: impl Fn(&Alignment<'_>) -> Resampling,
    ) -> Result<Array2<f32>> {
        if source.values.is_some() {
            return Ok(self.share(source, raster)?.mapv_into(|share| share.max(0.0)));
        }
        let (alignment, method) = self.align(source, &raster, method)?;
        self.require_overlap(source, &alignment)?;
        alignment.read(method).within(&source.name)
    }

    /// As [`Layers::quantity`]. A raster with only ones, or one value on a nodata of 0, is features on a
    /// background, which is then 0.
    fn driver_values(&mut self, source: &Source) -> Result<Array2<f32>> {
        let layer = self.quantity(source)?;
        let mut values = layer.iter().filter(|value| !value.is_nan());
        let constant = values.next().filter(|first| values.all(|value| value == *first));
        if let Some(&value) = constant.filter(|_| source.values.is_none())
            && let Opened::Raster(raster) = self.open(source)?
            && (value == 1.0 || raster.nodata() == Some(0.0))
        {
            let amounts = self.amounts(source)?;
            if amounts.iter().any(|&amount| amount != amounts[(0, 0)]) {
                self.note(source, "has only one value, so its nodata was read as 0");
                return Ok(amounts);
            }
        }
        Ok(layer)
    }

    /// Elevation in metres, whatever unit of height the file declares.
    fn elevation(&mut self, source: &Source) -> Result<Array2<f32>> {
        let Opened::Raster(mut raster) = self.open(source)? else { return self.quantity(source) };
        let unit = raster.georeference().crs().and_then(Crs::metres_per_height_unit);
        if let Some(unit) = unit.filter(|&unit| unit != 1.0 && unit > 0.0) {
            self.note(
                source,
                &format!("has heights in units of {unit:.4} m, which were converted to metres"),
            );
            raster = raster.map(move |height| height * unit);
        }
        self.raster_values(source, raster, |alignment| alignment.method_for_quantities())
    }

    fn derive(&mut self, spec: &DriverSpec, source: &Source) -> Result<Array2<f32>> {
        match spec.usage {
            Use::Value => self.driver_values(source),
            Use::Category => self.categories(source),
            // A mean of 359 and 1 degrees would point south. Negative values mark flat land.
            Use::Bearing => Ok(self
                .values(source, |_| Resampling::Nearest)?
                .mapv_into(|d| if d < 0.0 { f32::NAN } else { d })),
            Use::Slope => ca_core::slope(self.elevation(source)?.view(), self.grid).within(&source.name),
            Use::Aspect => ca_core::aspect(self.elevation(source)?.view(), self.grid).within(&source.name),
            Use::Density => {
                let radius = spec.radius.unwrap_or(DEFAULT_RADIUS);
                self.require_within_halo(source, radius)?;
                ca_core::density(self.amounts(source)?.view(), self.grid, radius).within(&source.name)
            }
            Use::Distance => {
                let mut metres = self.distance(source)?;
                if let Some(bin) = spec.bin {
                    metres.par_mapv_inplace(|metres| ((f64::from(metres) / bin).floor() * bin) as f32);
                }
                Ok(metres)
            }
        }
    }

    fn categories(&mut self, source: &Source) -> Result<Array2<f32>> {
        if source.values.is_some() {
            return Err(
                source.invalid("`values` does not apply to categories; remove it, or use `use = \"value\"`")
            );
        }
        let coded = match self.open(source)? {
            Opened::Raster(raster) => self.raster_codes(source, &raster)?,
            Opened::Vector(vector) => self.vector_codes(source, &vector, |values| {
                Ok(values.iter().map(|value| category(value).into()).collect())
            })?,
        };
        let mut table = [f32::NAN; 256];
        table
            .iter_mut()
            .zip(coded.counts())
            .for_each(|(entry, (code, _))| *entry = category(&code.to_string()));
        Ok(coded.cells().mapv(|index| table[usize::from(index)]))
    }

    fn amounts(&mut self, source: &Source) -> Result<Array2<f32>> {
        let vector = match self.open(source)? {
            Opened::Vector(vector) => vector,
            // Features are often drawn on a background of nodata, which must be 0 before cells are averaged.
            Opened::Raster(mut raster) => {
                if source.values.is_none() {
                    raster = raster.map(|amount| if amount.is_nan() { 0.0 } else { amount });
                }
                let amounts =
                    self.raster_values(source, raster, |alignment| alignment.method_for_quantities())?;
                return Ok(amounts.mapv_into(|amount| if amount.is_nan() { 0.0 } else { amount }));
            }
        };
        let weights =
            source.field.as_ref().map(|field| vector.numbers(field)).transpose().within(&source.name)?;
        Ok(self
            .overlay(source, &vector)?
            .amounts(|feature| weights.as_ref().map_or(1.0, |weights| weights[feature])))
    }

    fn distance(&mut self, source: &Source) -> Result<Array2<f32>> {
        let share = match self.open(source)? {
            Opened::Vector(vector) => return self.overlay(source, &vector)?.distance().within(&source.name),
            Opened::Raster(raster) => self.share(source, raster)?,
        };
        self.require_whole(
            source,
            "a distance to cells of a raster",
            "give them as a vector, or give a raster of distances",
        )?;
        let (features, cells) = self.count(&share, |&share| share > 0.0);
        if source.values.is_none() && features as f64 > MAX_FEATURE_SHARE * cells as f64 {
            return Err(source.invalid(format!(
                "{features} of the {cells} cells of {} are not 0, so nearly all would be features; list those \
                 that are in `values`, or if it holds distances already, remove `use`",
                source.file
            )));
        }
        if !share.iter().any(|&share| share > 0.0) {
            let file = &source.file;
            return Err(
                source.invalid(format!("{file} has no feature on the grid to measure to; check `values`"))
            );
        }
        ca_core::distance_to(share.view(), self.grid, |&share| share > 0.0).within(&source.name)
    }

    fn report_nodata(&mut self, source: &Source, layer: &Array2<f32>, usage: Use) -> Result<()> {
        if self.is_chunk() {
            return Ok(());
        }
        let (missing, cells) = self.count(layer, |value| value.is_nan());
        let is_bearing = matches!(usage, Use::Aspect | Use::Bearing);
        if missing == cells && !is_bearing {
            let file = &source.file;
            return Err(source
                .invalid(format!("{file} has no value in the study area; check its position and nodata")));
        }
        if missing > 0 {
            let lacks = if is_bearing { "is flat or has no value" } else { "has no value" };
            let share = 100.0 * missing as f64 / cells as f64;
            self.note(
                source,
                &format!("{lacks} in {missing} mapped cells ({share:.1}%), which the models fill"),
            );
        }
        Ok(())
    }
}

/// A number for a category that is the same at every date and exact in single precision: the code itself, or for
/// a name, a long code or one with leading zeros a hash of it (FNV-1a).
fn category(label: &str) -> f32 {
    let hash = || {
        label.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    label
        .parse::<i32>()
        .ok()
        .filter(|code| code.unsigned_abs() <= 1 << 24 && code.to_string() == label)
        .map_or_else(|| (hash() >> 8) as f32, |code| code as f32)
}
