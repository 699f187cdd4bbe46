//! Maps of built-up land from products that give its amount, or the year that it was first built.

use std::fmt;
use std::str::FromStr;

use ca_core::Year;

use crate::error::{Error, Result};
use crate::raster::{Raster, distinct};
use crate::window::Window;

/// What products put beside a percentage for water, cloud and no data.
const PERCENT_MARKERS: [u16; 15] =
    [101, 102, 127, 128, 200, 250, 251, 252, 253, 254, 255, 999, 9999, 32_767, 65_535];
/// A product has no more markers than this.
const FEW_MARKERS: usize = 4;
/// An amount with this many values up to 100 would have many above it too, were it no percentage.
const MANY_PERCENTAGES: usize = 20;
/// A small town may have built nothing in this many of a product's last years.
const QUIET_YEARS: Year = 2;

/// How a raster's values stand for the year in which each cell was first built on.
///
/// ```
/// use ca_io::YearCoding;
///
/// assert_eq!("gaia".parse::<YearCoding>()?.year(34.0), Some(1985));
/// assert_eq!(YearCoding::Gisa.year(0.0), None);
/// # Ok::<(), ca_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum YearCoding {
    /// The year itself, as in World Settlement Footprint Evolution.
    Year,
    /// GAIA ([Gong and others, 2020](https://doi.org/10.1016/j.rse.2019.111510)), which counts back from 1.
    Gaia {
        /// The year that 1 stands for, and that the release is named after: 2018 in the first.
        last: Year,
    },
    /// GISA 1 and 2: 1 is 1972, 2 is 1978, and 3 to 37 are 1985 to 2019.
    Gisa,
    /// GHSL's multitemporal layer of 2016 and 2018: 6, 5, 4 and 3 are 1975, 1990, 2000 and 2014, and 1 is water.
    Ghsl,
}

impl YearCoding {
    /// The year that a cell's `value` stands for; `None` if it was never built on.
    pub fn year(self, value: f64) -> Option<Year> {
        match (self, value as Year) {
            (Self::Year, year @ 1000..=2200) => Some(year),
            (Self::Gaia { last }, code @ 1..=99) => Some(last.saturating_sub(code - 1)),
            (Self::Gisa, 1) => Some(1972),
            (Self::Gisa, 2) => Some(1978),
            (Self::Gisa, code @ 3..=99) => Some(1982 + code),
            (Self::Ghsl, code @ 3..=6) => Some([2014, 2000, 1990, 1975][code as usize - 3]),
            _ => None,
        }
    }

    /// The last year that a raster speaks for, if the latest building in it is of `latest`.
    fn horizon(self, latest: Year) -> Year {
        match self {
            Self::Gaia { last } => last,
            // Its last epoch is published as 2014 and as 2015.
            Self::Ghsl => 2015,
            Self::Year | Self::Gisa => latest + QUIET_YEARS,
        }
    }
}

/// Reads `year`, `gaia`, a later release such as `gaia-2022`, `gisa` or `ghsl`.
impl FromStr for YearCoding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        let release = name.strip_prefix("gaia-").and_then(|year| year.parse().ok());
        match (name.as_str(), release) {
            ("year" | "wsf", _) => Ok(Self::Year),
            ("gaia", _) => Ok(Self::Gaia { last: 2018 }),
            (_, Some(last @ 2018..=2080)) => Ok(Self::Gaia { last }),
            ("gisa", _) => Ok(Self::Gisa),
            ("ghsl", _) => Ok(Self::Ghsl),
            _ => Err(ca_core::Error::setting(
                "the coding of years",
                text,
                "year, gaia, gaia-2022, gisa or ghsl",
            )
            .into()),
        }
    }
}

/// The name that [`FromStr`] reads.
impl fmt::Display for YearCoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Year => f.write_str("year"),
            Self::Gaia { last: 2018 } => f.write_str("gaia"),
            Self::Gaia { last } => write!(f, "gaia-{last}"),
            Self::Gisa => f.write_str("gisa"),
            Self::Ghsl => f.write_str("ghsl"),
        }
    }
}

impl Raster {
    /// The map of `year` from a raster of the year first built: 1 if built by then, or else 0; 2 for GHSL's water.
    ///
    /// Nodata is land that was never built on, unless the raster has another value for that.
    ///
    /// # Errors
    /// If its values are not years in that coding, if `year` is past those that it records, or if the file is
    /// damaged.
    pub fn built_by(self, year: Year, coding: YearCoding) -> Result<Self> {
        let values = distinct(&self.sample()?);
        self.check_years(&values, year, coding)?;
        let background = background(values.iter().any(|&value| coding.year(value).is_none()));
        Ok(self.map(move |value| match (coding, value) {
            _ if value.is_nan() => background,
            (YearCoding::Ghsl, 0.0) => f64::NAN,
            (YearCoding::Ghsl, 1.0) => 2.0,
            _ => coding.year(value).is_some_and(|built| built <= year).into(),
        }))
    }

    /// A map from a built-up amount or share: 1 where that is `threshold` or more, or else 0.
    ///
    /// Nodata is land with no buildings, unless the raster has zeros for that. Values past the
    /// [ceiling](Raster::amount_ceiling) are nodata, unless `threshold` is past it too.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn at_least(self, threshold: f64) -> Result<Self> {
        let values = distinct(&self.sample()?);
        let background = background(values.contains(&0.0));
        let ceiling = ceiling(&values).filter(|&ceiling| threshold <= ceiling).unwrap_or(f64::INFINITY);
        Ok(self.map(move |value| match value {
            _ if value.is_nan() => background,
            _ if value.abs() > ceiling => f64::NAN,
            // Compared in single precision, in which a share such as 0.7 is usually stored.
            _ => (value as f32 >= threshold as f32).into(),
        }))
    }

    /// The highest value that a built-up amount can have. Values above it mark nodata, whether or not the file says so.
    /// It is 100 if it is a percentage or a share, or 65,534 if its highest value is 65,535.
    ///
    /// It is a percentage if it has values from 0 to 100 and above those only a few, such as 200, 254 and 255.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn amount_ceiling(&self) -> Result<Option<f64>> {
        Ok(ceiling(&distinct(&self.sample()?)))
    }

    /// Refuses a `coding` that does not fit the sampled `values`, and a `year` of which the raster knows nothing.
    fn check_years(&self, values: &[f64], year: Year, coding: YearCoding) -> Result<()> {
        let years = Vec::from_iter(values.iter().filter_map(|&value| coding.year(value)));
        let strays = values.iter().filter(|&&value| value > 0.0).count() - years.len();
        let miscoded = || {
            let found = match values {
                [] => "no valid value".to_owned(),
                [only] => format!("only the value {only}"),
                [least, .., most] => format!("values from {least} to {most}"),
            };
            let problem = format!(
                "has {found}, which the coding \"{coding}\" does not read as years first built; choose its own \
                 among year, gaia, gaia-2022, gisa and ghsl"
            );
            Error::content(self.path(), problem)
        };
        if strays > years.len().max(FEW_MARKERS) {
            return Err(miscoded());
        }
        let is_enough = |latest: Option<Year>| latest.is_some_and(|latest| year <= coding.horizon(latest));
        let mut latest = years.into_iter().max();
        // The sample of a large raster may have missed its newest buildings.
        for window in self.tasks(&Window::whole(self.georeference().shape())) {
            if is_enough(latest) {
                break;
            }
            self.scan(&window, &mut |_, _, values| {
                latest = latest.max(values.iter().filter_map(|&value| coding.year(value)).max());
                Ok(())
            })?;
        }
        match latest {
            _ if is_enough(latest) => Ok(()),
            None => Err(miscoded()),
            Some(latest) => {
                let problem = format!(
                    "records no building after {latest} in the coding \"{coding}\", so it cannot give the map of \
                     {year}; choose a year up to {latest}, or a later product"
                );
                Err(Error::content(self.path(), problem))
            }
        }
    }
}

/// What nodata stands for: NaN if the raster has a value of its own for empty land, or else 0.
fn background(has_own: bool) -> f64 {
    if has_own { f64::NAN } else { 0.0 }
}

/// [`Raster::amount_ceiling`] of distinct, rising `values`.
fn ceiling(values: &[f64]) -> Option<f64> {
    let positive = &values[values.partition_point(|&value| value <= 0.0)..];
    let (within, above) = positive.split_at(positive.partition_point(|&value| value <= 100.0));
    let is_known = |value: &f64| PERCENT_MARKERS.map(f64::from).contains(value);
    let are_markers =
        above.len() <= FEW_MARKERS && (within.len() >= MANY_PERCENTAGES || above.iter().all(is_known));
    match positive {
        // With nothing from 1 to 100 it is a mask, such as one of 0 and 255.
        _ if are_markers && !within.is_empty() => Some(100.0),
        [.., 65_535.0] => Some(65_534.0),
        _ => None,
    }
}
