//! Maps of built-up land from products that give its amount, or the year that it was first built.

use std::fmt;
use std::str::FromStr;

use ca_core::Year;

use crate::error::{Error, Result};
use crate::raster::Raster;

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
    /// If the file is damaged.
    pub fn built_by(self, year: Year, coding: YearCoding) -> Result<Self> {
        let background = self.background(|value| coding.year(value).is_none())?;
        Ok(self.map(move |value| match (coding, value) {
            _ if value.is_nan() => background,
            (YearCoding::Ghsl, 0.0) => f64::NAN,
            (YearCoding::Ghsl, 1.0) => 2.0,
            _ => coding.year(value).is_some_and(|built| built <= year).into(),
        }))
    }

    /// A map from a built-up amount or share: 1 where that is `threshold` or more, or else 0.
    ///
    /// Nodata is land with no buildings, unless the raster has zeros for that.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn at_least(self, threshold: f64) -> Result<Self> {
        let background = self.background(|value| value == 0.0)?;
        // Compared in single precision, in which a share such as 0.7 is usually stored.
        Ok(self.map(
            move |value| if value.is_nan() { background } else { (value as f32 >= threshold as f32).into() },
        ))
    }

    /// What nodata stands for: NaN if some valid value `is_empty` land, or else 0.
    fn background(&self, is_empty: impl Fn(f64) -> bool) -> Result<f64> {
        let has_own = self.sample()?.into_iter().any(|value| !value.is_nan() && is_empty(value));
        Ok(if has_own { f64::NAN } else { 0.0 })
    }
}
