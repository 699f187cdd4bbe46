//! Samples of several periods, in one table.

use ca_core::Stage;
use ca_features::{Feature, FeatureMaps, InputReader, Scaling};
use std::ops::Range;

use ca_core::{Landscape, Year, row_major};
use ndarray::{Array2, ShapeBuilder, s};

use crate::fitting::Fitting;
use crate::trees::Binned;
use crate::{Result, Samples, Sampling};

pub(super) struct Period {
    pub(super) years: (Year, Year),
    pub(super) landscape: Landscape,
    pub(super) samples: Samples,
    /// Its rows in the pooled table.
    pub(super) rows: Range<usize>,
}

/// Draws from each period. One in which too little changed is passed over, unless all are such.
pub(super) fn draw(
    fitting: &Fitting<'_>,
    sampling: &Sampling,
    periods: &[(Year, Year)],
) -> Result<Vec<Period>> {
    let (task, mut drawn, mut refusal) = (fitting.task, Vec::<Period>::new(), None);
    let sampling = Sampling { samples: (sampling.samples / periods.len()).max(20), ..sampling.clone() };
    for &years in periods {
        fitting.progress.report(Stage::Sampling, drawn.len(), periods.len())?;
        match sampling.draw(task.history(), years, task.scope(), task.seed()) {
            Ok(samples) => {
                let start = drawn.last().map_or(0, |period| period.rows.end);
                drawn.push(Period {
                    years,
                    landscape: task.history().landscape(years.0)?,
                    rows: start..start + samples.cells.len(),
                    samples,
                });
            }
            Err(error @ ca_core::Error::NoChange { .. }) => refusal = Some(error.into()),
            Err(error) => return Err(error.into()),
        }
    }
    refusal.filter(|_| drawn.is_empty()).map_or(Ok(drawn), Err)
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
        let wanted = fitting.input_plan(features, fitting.task.period().0);
        let (features, periods) = (wanted.features(), || earlier.iter().chain([last]));
        let mut raw = Array2::zeros((last.rows.end, features.len()).f());
        let mut read = |period: &Period, maps: &FeatureMaps<'_>| -> Result<()> {
            fitting.progress.report(Stage::Sampling, period.rows.start, last.rows.end)?;
            raw.slice_mut(s![period.rows.clone(), ..]).assign(&maps.at(&period.samples.cells)?);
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
        let inputs = wanted.fit_table(
            raw.view(),
            &samples,
            Scaling::Rank,
            lookback(last).max(fitting.task.horizon()),
        )?;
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
