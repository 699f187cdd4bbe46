//! The dates that a network reads.

use ca_core::{Error, Landscape, Result, Year};
use ndarray::{Array, Dimension};
use serde::{Deserialize, Serialize};

/// So many dates, which end with the present one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sequence {
    pub(crate) dates: usize,
    /// The years wanted between them.
    pub(crate) spacing: f64,
}

impl Sequence {
    pub(crate) const PRESENT: Self = Self { dates: 1, spacing: 0.0 };

    /// Those of `years` that rise to `last` as near the spacing as they allow.
    pub(crate) fn years(self, years: &[Year], last: Year) -> Result<Vec<Year>> {
        let Self { dates: count, spacing } = self;
        let known = &years[..years.partition_point(|&year| year <= last)];
        if known.len() < count {
            return Err(Error::TooFewDates { needed: count, year: last, found: known.to_vec() });
        }
        let mut chosen = vec![known.len() - 1];
        for back in 1..count {
            let miss = |&i: &usize| (f64::from(last - known[i]) - spacing * back as f64).abs();
            chosen.extend((count - 1 - back..chosen[back - 1]).min_by(|a, b| miss(a).total_cmp(&miss(b))));
        }
        Ok(chosen.into_iter().rev().map(|i| known[i]).collect())
    }

    /// The landscapes of the sequence that ends with `last`.
    pub(crate) fn landscapes(self, last: &Landscape) -> Result<Vec<Landscape>> {
        Self::of_years(last, &self.years(&last.past().years(), last.year())?)
    }

    /// The landscapes of `years`, which end with `last`. A driver that is not yet known at an earlier date takes its
    /// present values there.
    pub(crate) fn of_years(last: &Landscape, years: &[Year]) -> Result<Vec<Landscape>> {
        let earlier = years[..years.len() - 1].iter().map(|&year| {
            let mut later = last.past().drivers().to_vec();
            later.retain(|driver| driver.at(year).is_none());
            last.past().landscape(year)?.with_drivers_of(&later, last.year())
        });
        earlier.chain([Ok(last.clone())]).collect()
    }
}

/// Arrays of one shape, with the channels of each in turn along the last axis.
pub(crate) fn join_channels<D: Dimension>(parts: impl Iterator<Item = Array<f32, D>>) -> Array<f32, D> {
    let mut parts = Vec::from_iter(parts);
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let mut shape = parts[0].raw_dim();
    let last = shape.ndim() - 1;
    let channels = shape[last];
    shape[last] *= parts.len();
    let parts: Vec<_> =
        parts.iter().map(|part| part.as_slice().expect("a reader's arrays are contiguous")).collect();
    let mut values = Vec::with_capacity(shape.size());
    for first in (0..parts[0].len()).step_by(channels) {
        parts.iter().for_each(|part| values.extend_from_slice(&part[first..][..channels]));
    }
    Array::from_shape_vec(shape, values).expect("every pixel has the channels of every part")
}
