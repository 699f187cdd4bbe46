//! What changed between the observed maps, with no model.

mod record;
mod regions;

use std::num::NonZeroU32;

use ca_core::{Census, ClassSet, Error, History, Legend, Progress, Result, Role, Stage, Year, Zones};
use ca_metrics::{Connectivity, GrowthPattern, Intensities, LandscapeIndices, TransitionMatrix};
use rayon::prelude::*;
pub use regions::{RegionalGrowth, Regions};

const SQUARE_METRES_PER_HECTARE: f64 = 10_000.0;

/// The settings of a [`ChangeAnalysis`].
#[derive(Clone, Debug, Default)]
pub struct ChangeSettings {
    /// The `(row, column)` that rings and directions are measured from. By default, the centroid of the largest urban
    /// patch on the first map that has one.
    pub centre: Option<(usize, usize)>,
    /// The width of a ring, in metres. By default, a round width that gives 10 to 25 rings. There may be up to 1,000.
    pub ring_width: Option<f64>,
    /// Districts by which growth is counted too.
    pub zones: Option<Zones>,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

/// The change that a history's maps show. It serialises as `change.json`.
///
/// Areas are hectares on the ground, lists are by class index, and patches are 8-connected.
///
/// ```
/// use ca_core::Progress;
/// use ca_study::{ChangeAnalysis, ChangeSettings};
///
/// let city = ca_core::synthetic_city(64, 1)?;
/// let change = ChangeAnalysis::new(&city, &ChangeSettings::default(), Progress::NONE)?;
/// let (first, urban) = (&change.intervals[0], 3);
/// assert_eq!((first.from, first.to), (2000, 2005));
/// assert!(first.intensities.gain[urban] > first.intensities.interval, "urban land is an active gainer");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeAnalysis {
    /// The classes.
    pub legend: Legend,
    /// Each map, earliest first.
    pub dates: Vec<MapSummary>,
    /// From each map to the next. There is at least one.
    pub intervals: Vec<IntervalChange>,
    /// From the first map straight to the last.
    pub whole: IntervalChange,
    /// Urban growth by ring, direction and zone, if some map has urban land.
    pub regions: Option<Regions>,
}

/// The classes of one map.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapSummary {
    /// Its year.
    pub year: Year,
    /// The area of each class.
    pub hectares: Vec<f64>,
    /// The pattern of each class that is on the map.
    pub landscape: Vec<Option<LandscapeIndices>>,
    /// The pattern of all urban classes as one, if any is on the map.
    pub urban_landscape: Option<LandscapeIndices>,
}

/// The change between two maps, over the cells that have data in both.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IntervalChange {
    /// The year of the earlier map.
    pub from: Year,
    /// The year of the later one.
    pub to: Year,
    /// Hectares from each class to each.
    pub matrix: TransitionMatrix,
    /// Its intensity analysis.
    pub intensities: Intensities,
    /// The form of its new urban land, if some class is urban.
    pub growth: Option<GrowthPattern>,
}

impl ChangeAnalysis {
    /// Analyses every map of `history`.
    ///
    /// # Errors
    /// If there are fewer than two maps, a setting is out of range or has no effect, or `progress` cancels.
    pub fn new(history: &History, settings: &ChangeSettings, progress: Progress<'_>) -> Result<Self> {
        let years = history.years();
        let &[first, .., last] = &years[..] else {
            return Err(Error::setting("the number of maps", years.len(), "two or more, to show change"));
        };
        let regions = Regions::new(history, settings, progress)?;
        let summary = |(done, &year): (usize, &Year)| {
            progress.report(Stage::Measuring, done, years.len())?;
            MapSummary::new(history, year)
        };
        let dates = years.iter().enumerate().map(summary).collect::<Result<_>>()?;
        let intervals = years.par_windows(2).map(|pair| IntervalChange::new(history, pair[0], pair[1]));
        Ok(Self {
            legend: history.legend().clone(),
            dates,
            intervals: intervals.collect::<Result<_>>()?,
            whole: IntervalChange::new(history, first, last)?,
            regions,
        })
    }

    /// Aldwaik and Pontius's `U`: the fraction of the land that would have changed each year, had all intervals
    /// been as fast. `None` if no interval has any land.
    pub fn uniform_intensity(&self) -> Option<f64> {
        let known = self.intervals.iter().filter_map(|own| Some((own.intensities.interval?, own.years())));
        let (change, years) =
            known.fold((0.0, 0.0), |sum, (rate, years)| (sum.0 + rate * years, sum.1 + years));
        (years > 0.0).then(|| change / years)
    }
}

impl MapSummary {
    fn new(history: &History, year: Year) -> Result<Self> {
        let land = history.landscape(year)?;
        let square_metres = Census::take(&land, None, None)?.square_metres;
        let indices = |classes: ClassSet| {
            let is_mapped = classes.iter().any(|class| square_metres[(0, class.into())] > 0.0);
            is_mapped
                .then(|| LandscapeIndices::new(land.map(), land.grid(), &classes, Connectivity::Eight))
                .transpose()
        };
        let each_class = (0..square_metres.len() as u8).map(|class| indices(ClassSet::from_iter([class])));
        let landscape: Vec<_> = each_class.collect::<Result<_>>()?;
        let urban = land.legend().classes_of(Role::Urban);
        let urban_landscape = match Vec::from_iter(urban.iter())[..] {
            [only] => landscape[usize::from(only)],
            _ => indices(urban)?,
        };
        let hectares = square_metres.iter().map(|area| area / SQUARE_METRES_PER_HECTARE).collect();
        Ok(Self { year, hectares, landscape, urban_landscape })
    }
}

impl IntervalChange {
    fn new(history: &History, from: Year, to: Year) -> Result<Self> {
        let (start, end) = (history.map(from)?, history.map(to)?);
        let matrix = TransitionMatrix::new(history.grid(), history.legend(), start, end)?;
        let years = NonZeroU32::new(to.abs_diff(from)).expect("a history has one map a year at most");
        let urban = history.legend().classes_of(Role::Urban);
        let growth = (!urban.is_empty()).then(|| GrowthPattern::new(start, end, &urban, Connectivity::Eight));
        Ok(Self {
            from,
            to,
            intensities: Intensities::new(&matrix, years),
            matrix,
            growth: growth.transpose()?,
        })
    }

    /// Its length in years.
    pub fn years(&self) -> f64 {
        (self.to - self.from).into()
    }
}
