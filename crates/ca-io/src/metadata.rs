//! What a raster's header and sidecar files say of it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::affine::Affine;
use crate::crs::Crs;
use crate::error::{Error, Result};

/// Values this large, at the very end of the range of `f32`, are nodata markers whether tagged or not.
pub(crate) const LOST_MARKER: f64 = 3e38;
pub(crate) const MAX_BANDS: usize = 1024;
pub(crate) const MAX_SIDE: usize = 10_000_000;

pub(crate) struct Metadata {
    pub(crate) shape: (usize, usize),
    pub(crate) sample_type: SampleType,
    pub(crate) transform: Option<Affine>,
    pub(crate) crs: Option<Crs>,
    pub(crate) bands: Vec<Band>,
    /// Whether the first three bands may be red, green and blue.
    pub(crate) is_rgb: bool,
}

/// Refuses a header that is past the limits, before anything is allocated for it.
pub(crate) fn check_size(path: &Path, (rows, cols): (usize, usize), bands: usize) -> Result<()> {
    if rows.max(cols) <= MAX_SIDE && bands <= MAX_BANDS {
        return Ok(());
    }
    let problem = format!(
        "claims {rows} rows, {cols} columns and {bands} bands, past the limits of {MAX_SIDE} cells a side and \
         {MAX_BANDS} bands; export only the part you need"
    );
    Err(Error::unsupported(path, problem))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SampleType {
    Integer,
    Float32,
    Float64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Band {
    pub(crate) scaling: Scaling,
    pub(crate) name: Option<String>,
    pub(crate) class_names: BTreeMap<i64, String>,
    pub(crate) class_colours: BTreeMap<i64, [u8; 3]>,
}

impl Band {
    pub(crate) fn with_nodata(nodata: Option<f64>) -> Self {
        Self { scaling: Scaling { nodata, ..Scaling::default() }, ..Self::default() }
    }

    /// Passes over an empty name.
    pub(crate) fn name_class(&mut self, code: i64, name: &str) {
        if !name.trim().is_empty() {
            self.class_names.insert(code, name.trim().to_owned());
        }
    }

    /// Takes names and colours from a raster attribute table, whose columns go by many names.
    pub(crate) fn describe_classes(&mut self, fields: &[String], rows: &[Vec<String>]) {
        let fields: Vec<_> = fields.iter().map(|field| field.to_lowercase()).collect();
        let column = |names: &[&str]| fields.iter().position(|field| names.contains(&field.as_str()));
        let number = |row: &[String], column: usize| row.get(column)?.trim().parse::<f64>().ok();
        let is_text = |&column: &usize| {
            rows.iter().any(|row| row.get(column).is_some_and(|cell| cell.contains(char::is_alphabetic)))
                && !fields[column].contains("colo")
                && !fields[column].contains("hex")
        };
        let is_name = |&column: &usize| ["name", "label", "class"].iter().any(|w| fields[column].contains(w));
        let texts = || (0..fields.len()).filter(is_text);
        let name = texts().find(is_name).or_else(|| texts().next());
        let channels = [["red", "r"], ["green", "g"], ["blue", "b"]].map(|names| column(&names));
        let colour = |row: &[String]| {
            let [red, green, blue] = channels.map(|channel| number(row, channel?));
            Some([red?, green?, blue?])
        };
        let is_fractional = rows.iter().filter_map(|row| colour(row)).flatten().all(|level| level <= 1.0);
        let full = if is_fractional { 255.0 } else { 1.0 };
        for (index, row) in rows.iter().enumerate() {
            let code = column(&["value"]).map_or(Some(index as f64), |column| number(row, column));
            let Some(code) = code.map(|code| code as i64) else { continue };
            self.name_class(code, name.and_then(|column| row.get(column)).map_or("", String::as_str));
            let colour = colour(row).map(|colour| colour.map(|level| (level * full).round() as u8));
            self.class_colours.extend(colour.map(|colour| (code, colour)));
        }
    }
}

/// How stored values become what they mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub(crate) nodata: Option<f64>,
    pub(crate) scale: f64,
    pub(crate) offset: f64,
}

impl Default for Scaling {
    fn default() -> Self {
        Self { nodata: None, scale: 1.0, offset: 0.0 }
    }
}

impl Scaling {
    /// Scales and offsets `values`, with NaN for nodata and infinities.
    pub(crate) fn apply(self, sample_type: SampleType, values: &mut [f64]) {
        let nodata = self.nodata.unwrap_or(f64::NAN);
        // Programs round a float marker differently in the tag and in the cells, the largest most of all.
        let slack = match sample_type {
            SampleType::Integer => 0.0,
            _ if nodata.abs() > LOST_MARKER => 1e-3 * nodata.abs(),
            _ => 4.0 * f64::from(f32::EPSILON) * nodata.abs(),
        };
        let slack = if slack.is_finite() { slack } else { 0.0 };
        if sample_type == SampleType::Integer && self.scale == 1.0 && self.offset == 0.0 {
            return values
                .iter_mut()
                .for_each(|value| *value = if *value == nodata { f64::NAN } else { *value });
        }
        for value in values {
            let is_hole = ((*value - nodata).abs() <= slack) | value.is_infinite();
            *value = if is_hole { f64::NAN } else { *value * self.scale + self.offset };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_float_marker_is_still_nodata() {
        let scaling = Scaling { nodata: Some(-3.40282e38), scale: 2.0, offset: 1.0 };
        let mut values = [f64::from(f32::MIN), 4.0, f64::INFINITY];
        scaling.apply(SampleType::Float32, &mut values);
        assert!(values[0].is_nan() && values[1] == 9.0 && values[2].is_nan());
    }
}
