//! Suitability that another program made.

use ndarray::Array2;

use super::error::Result;
use super::layers::Layers;
use super::source::{Opened, Source};

impl Layers<'_> {
    /// One band for each target, starting at the source's. Values below zero are raised, which keeps their order.
    pub(crate) fn suitability(&mut self, source: &Source, targets: usize) -> Result<Vec<Array2<f32>>> {
        let bands = if let Opened::Raster(raster) = self.open(source)? { raster.bands() } else { 1 };
        if source
            .band
            .map_or(bands != targets, |first| targets > 1 && first.saturating_add(targets - 1) > bands)
        {
            return Err(source.invalid(format!(
                "{} has {bands} band(s), but this scope needs {targets}: one for urban land in scope `urban`, or one \
                 for each class in scope `all`; `band` says which is the first",
                source.file
            )));
        }
        let of_target = |target: usize| {
            let mut own = source.clone();
            own.band = if target == 0 { own.band } else { Some(own.band.unwrap_or(1) + target) };
            own
        };
        let mut layers =
            (0..targets).map(|target| self.quantity(&of_target(target))).collect::<Result<Vec<_>>>()?;
        let lowest = layers.iter().flatten().fold(0.0f32, |lowest, &value| lowest.min(value));
        if ca_study::NODATA_MARKERS.contains(&lowest) || lowest < -1e6 {
            let problem = format!(
                "{} holds {lowest}, which looks like untagged nodata; add `nodata = {lowest}`",
                source.file
            );
            return Err(source.invalid(problem));
        }
        if lowest < 0.0 {
            self.require_whole(source, "the order of values below 0", "raise them all first")?;
            layers.iter_mut().for_each(|layer| *layer -= lowest);
            self.note(source, &format!("goes down to {lowest}, so all its values were raised by as much"));
        }
        let (missing, cells) = self.count(&layers[0], |value| value.is_nan());
        if missing == cells && !self.is_chunk() {
            return Err(source.invalid(format!(
                "{} has no value in the study area; check its position and nodata",
                source.file
            )));
        }
        if missing > 0 {
            self.note(source, &format!("has no value in {missing} mapped cells, which count as 0"));
        }
        Ok(layers)
    }
}
