//! What a raster's header and sidecar files say of it.

use crate::Crs;
use crate::affine::Affine;
use crate::raster::LOST_MARKER;

pub(crate) struct Metadata {
    pub(crate) shape: (usize, usize),
    pub(crate) sample_type: SampleType,
    pub(crate) transform: Option<Affine>,
    pub(crate) crs: Option<Crs>,
    pub(crate) bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SampleType {
    Integer,
    Float32,
    Float64,
}

#[derive(Clone, Debug)]
pub(crate) struct Band {
    pub(crate) nodata: Option<f64>,
    pub(crate) scale: f64,
    pub(crate) offset: f64,
    pub(crate) name: Option<String>,
}

impl Default for Band {
    fn default() -> Self {
        Self { nodata: None, scale: 1.0, offset: 0.0, name: None }
    }
}

impl Band {
    /// Turns stored values into what they mean: scaled and offset, with NaN for nodata and infinities.
    pub(crate) fn interpret(&self, sample_type: SampleType, values: &mut [f64]) {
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
        let band = Band { nodata: Some(-3.40282e38), scale: 2.0, offset: 1.0, name: None };
        let mut values = [f64::from(f32::MIN), 4.0, f64::INFINITY];
        band.interpret(SampleType::Float32, &mut values);
        assert!(values[0].is_nan() && values[1] == 9.0 && values[2].is_nan());
    }
}
