//! Samples of several periods, in one table.

use std::ops::Range;

use ca_core::{Landscape, Stage, Year, row_major};
use ca_features::{Feature, FeatureMaps, InputReader, Scaling};
use ndarray::{Array2, Axis, ShapeBuilder, s};
use rayon::prelude::*;

use crate::fitting::Fitting;
use crate::trees::Binned;
use crate::{Result, Samples, Sampling};

/// The samples whose features are read at once.
const PART: usize = 8192;

pub(super) struct Period {
    pub(super) years: (Year, Year),
    pub(super) landscape: Landscape,
    pub(super) samples: Samples,
    /// Its rows in the pooled table.
    pub(super) rows: Range<usize>,
}

/// Draws from each period.
pub(super) fn draw(
    fitting: &Fitting<'_>,
    sampling: &Sampling,
    periods: &[(Year, Year)],
) -> Result<Vec<Period>> {
    let task = fitting.task;
    let mut drawn = Vec::new();
    let mut rows = 0..0;
    for &years in periods {
        fitting.progress.report(Stage::Sampling, drawn.len(), periods.len())?;
        let samples = sampling.draw(task.history(), years, task.scope(), task.seed())?;
        rows = rows.end..rows.end + samples.cells.len();
        drawn.push(Period {
            years,
            landscape: task.history().landscape(years.0)?,
            samples,
            rows: rows.clone(),
        });
    }
    Ok(drawn)
}

pub(super) struct Pooled<'a> {
    /// Its cells rise within each period only.
    pub(super) samples: Samples,
    /// Each sample's class at the start of its period.
    pub(super) before: Vec<u8>,
    pub(super) table: Binned,
    /// Reads the start of the last period.
    pub(super) reader: InputReader<'a>,
}

impl<'a> Pooled<'a> {
    pub(super) fn new(
        fitting: &mut Fitting<'_>,
        features: Vec<Feature>,
        last: &'a Period,
        earlier: &[Period],
    ) -> Result<Self> {
        let plan = fitting.input_plan(features, fitting.task.period().0);
        let features = plan.features();
        let periods = || earlier.iter().chain([last]);
        let mut raw = Array2::zeros((last.rows.end, features.len()).f());
        let mut read = |period: &Period, maps: &FeatureMaps<'_>| -> Result<()> {
            fitting.progress.report(Stage::Sampling, period.rows.start, last.rows.end)?;
            // In parts, so that no second table is held.
            let mut rows = raw.slice_mut(s![period.rows.clone(), ..]);
            let parts = rows
                .axis_chunks_iter_mut(Axis(0), PART)
                .into_par_iter()
                .zip(period.samples.cells.par_chunks(PART));
            parts.try_for_each(|(mut rows, cells)| -> Result<()> {
                let part = maps.at(cells)?;
                rows.columns_mut()
                    .into_iter()
                    .zip(part.columns())
                    .for_each(|(mut column, own)| column.assign(&own));
                Ok(())
            })?;
            Ok(())
        };
        let lookback = |period: &Period| period.years.1.abs_diff(period.years.0);
        for period in earlier {
            read(period, &FeatureMaps::new(&period.landscape, &features, lookback(period))?)?;
        }
        let maps = FeatureMaps::new(&last.landscape, &features, lookback(last))?;
        read(last, &maps)?;

        let mut parts = periods().map(|period| &period.samples);
        let first = parts.next().expect("there is a last period").clone();
        let samples = parts.fold(first, Samples::followed_by);
        let classes = |period: &Period| {
            let map = row_major(period.landscape.map());
            period.samples.cells.iter().map(|&cell| map[cell as usize]).collect::<Vec<_>>()
        };
        let inputs =
            plan.fit_table(raw.view(), &samples, Scaling::Rank, lookback(last).max(fitting.task.horizon()))?;
        let table = Binned::new(inputs.apply(raw)?.view());
        Ok(Self {
            before: periods().flat_map(classes).collect(),
            samples,
            table,
            reader: InputReader::new(inputs, maps)?,
        })
    }

    /// The positions of the inputs whose features are wanted.
    pub(super) fn inputs_where(&self, is_wanted: impl Fn(&Feature) -> bool) -> Vec<usize> {
        let inputs = self.reader.inputs().features().enumerate();
        inputs.filter(|(_, feature)| is_wanted(feature)).map(|(input, _)| input).collect()
    }
}
