//! Samples of several periods, in one table.

use ca_core::Stage;
use std::ops::Range;

use ca_core::{Feature, FeatureMaps, Landscape, Year, row_major};
use ndarray::{Array2, ShapeBuilder, s};

use crate::fitting::Fitting;
use crate::inputs::{Reader, Scaling};
use crate::trees::Binned;
use crate::{Error, Result, Samples, Sampling};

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
            Err(error @ Error::Core(ca_core::Error::NoChange { .. })) => refusal = Some(error),
            Err(error) => return Err(error),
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
    pub(super) reader: Reader<'a>,
}

impl<'a> Pooled<'a> {
    pub(super) fn new(
        fitting: &mut Fitting<'_>,
        features: Vec<Feature>,
        last: &'a Period,
        earlier: &[Period],
    ) -> Result<Self> {
        let wanted = fitting.wanted(features, fitting.task.period().0);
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

        let part = |part: fn(&Samples) -> &Vec<usize>| {
            periods().flat_map(|p| part(&p.samples).iter().map(|i| i + p.rows.start)).collect()
        };
        let samples = Samples {
            cells: periods().flat_map(|period| period.samples.cells.clone()).collect(),
            labels: periods().flat_map(|period| period.samples.labels.clone()).collect(),
            changed: periods().flat_map(|period| period.samples.changed.clone()).collect(),
            weights: periods().flat_map(|period| period.samples.weights.clone()).collect(),
            training: part(|samples| &samples.training),
            validation: part(|samples| &samples.validation),
            ..last.samples.clone()
        };
        let classes = |period: &Period| {
            let map = row_major(period.landscape.map());
            period.samples.cells.iter().map(|&cell| map[cell as usize]).collect::<Vec<_>>()
        };
        let inputs =
            wanted.learn(raw.view(), &samples, Scaling::Rank, lookback(last).max(fitting.task.horizon()));
        let table = Binned::new(inputs.apply(raw).view());
        Ok(Self {
            before: periods().flat_map(classes).collect(),
            samples,
            table,
            reader: Reader::new(inputs, maps, &last.landscape),
        })
    }

    /// The positions of the inputs whose features are wanted.
    pub(super) fn inputs_where(&self, is_wanted: impl Fn(&Feature) -> bool) -> Vec<usize> {
        let inputs = self.reader.inputs.features().enumerate();
        inputs.filter(|(_, feature)| is_wanted(feature)).map(|(input, _)| input).collect()
    }
}
