//! Telling from a raster's values and name what kind of layer it is.

use ca_core::{Legend, Year};
use ca_io::{Raster, YearCoding};

use super::names::{has_word, is_terrain, says, years_in};

/// Codes that programs write for nodata.
pub(super) const MARKERS: [i64; 7] = [255, -128, 65_535, -9999, -32_768, i32::MAX as i64, i32::MIN as i64];
/// A cell is taken to be urban if this share of it is built on.
const BUILT_SHARE: f64 = 0.2;
/// No legend of built-up land has more classes.
const FEW_CLASSES: usize = 20;
const LONGEST_LEGEND: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Classes,
    /// More codes than a published legend has.
    ManyCodes,
    /// One code, drawn on nodata.
    OneClass(i64),
    FirstBuilt(YearCoding),
    /// A built-up amount, with the value that makes a cell urban.
    Amount(f64),
    Quantity,
    Vector,
    /// With the reason.
    Unreadable(String),
}

/// `name` is the path in lower case, and `folder` the name of the folder that is surveyed.
pub(super) fn kind(raster: &Raster, name: &str, folder: &str) -> ca_io::Result<Kind> {
    raster.check_not_picture()?;
    let mut values = raster.sample()?;
    let has_holes = values.iter().any(|value| value.is_nan());
    values.dedup();
    values.retain(|value| value.abs() < 3e38);
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let is_whole = values.iter().all(|value| value.fract() == 0.0);
    if let [only] = values[..]
        && has_holes
        && is_whole
    {
        return Ok(Kind::OneClass(only as i64));
    }
    let is_classes = is_whole && values.len() <= Legend::MAX_CLASSES;
    let marker = match values[..] {
        [.., below, last]
            if last == 65_535.0 || (below <= 100.0 && [127.0, 250.0, 254.0, 255.0].contains(&last)) =>
        {
            Some(last)
        }
        _ => None,
    };
    let has_background = has_holes || marker.is_some() || values.contains(&0.0);
    values.retain(|&value| value > 0.0 && Some(value) != marker);
    let most = values.last().copied().unwrap_or(0.0);
    if is_whole
        && has_background
        && values.len() > 1
        && !is_terrain(name)
        && let Some(coding) = year_coding(&format!("{folder}/{name}"), values[0], most)
    {
        return Ok(Kind::FirstBuilt(coding));
    }
    let is_surface = name.contains("ghs_built_s_");
    let is_built = (says(name, &["built", "imperv", "fctimp", "sealing", "urban", "settle", "ghs"])
        || ["imd", "imp", "isa", "gmis"].iter().any(|word| has_word(name, word)))
        && !says(
            name,
            &["descriptor", "dist", "prob", "suit", "pop", "smod", "built_v_", "built_h_", "built_c_"],
        );
    let is_amount = !is_whole
        || is_surface
        || values.len() > FEW_CLASSES
        || says(name, &["share", "percent", "fraction", "fctimp"])
        || (most > 255.0 && says(name, &["built", "ghs"]));
    if is_built && is_amount {
        let ceiling = raster.amount_ceiling()?.unwrap_or(f64::INFINITY);
        let most = values.iter().copied().rfind(|&value| value <= ceiling).unwrap_or(0.0);
        let threshold = match most {
            _ if is_surface || most > 100.0 => {
                two_figures(BUILT_SHARE * raster.georeference().middle_cell().area())
            }
            ..=1.0 => BUILT_SHARE,
            _ => 100.0 * BUILT_SHARE,
        };
        return Ok(Kind::Amount(threshold));
    }
    Ok(match (is_classes, values.len()) {
        (true, ..=LONGEST_LEGEND) => Kind::Classes,
        (true, _) => Kind::ManyCodes,
        (false, _) => Kind::Quantity,
    })
}

/// Rounds to two significant figures, and to a whole number.
fn two_figures(value: f64) -> f64 {
    let unit = 10_f64.powf(value.log10().floor() - 1.0).max(1.0);
    (value / unit).round().max(1.0) * unit
}

/// The coding of years, if values above 0 from `least` to `most` are such.
fn year_coding(name: &str, least: f64, most: f64) -> Option<YearCoding> {
    if least >= 1800.0 && most <= 2035.0 {
        Some(YearCoding::Year)
    } else if name.contains("gaia") && most <= 50.0 {
        // Every release starts in 1985.
        let named = years_in(name).into_iter().max().filter(|year| (2018..=2040).contains(year));
        Some(YearCoding::Gaia { last: named.unwrap_or(2018).max(1984 + most as Year) })
    } else if name.contains("gisa") && most <= 50.0 {
        Some(YearCoding::Gisa)
    } else {
        (name.contains("ghs") && (name.contains("ldsmt") || has_word(name, "mt")) && most <= 6.0)
            .then_some(YearCoding::Ghsl)
    }
}
