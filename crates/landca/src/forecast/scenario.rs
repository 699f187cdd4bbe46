//! One possible future: its demand, policy and drivers.

use std::sync::Arc;

use ca_core::{Driver, Error, History, Result, Year};
use ndarray::{ArcArray2, Array2};

use super::DemandSettings;
use crate::Protected;

/// An area in which suitability is scaled, to draw change in or to keep it away.
#[derive(Clone, Debug, PartialEq)]
pub struct Incentive {
    /// Its name in reports.
    pub name: String,
    /// True for its cells, indexed `(row, column)`.
    pub cells: Array2<bool>,
    /// What suitability is multiplied by, from 0.001 to 1,000. Where areas overlap, their factors multiply.
    pub factor: f32,
    /// The indices of the classes whose suitability is scaled.
    pub classes: Vec<u8>,
    /// The first year whose change it steers, if there is one.
    pub from: Option<Year>,
    /// The last such year, if there is one.
    pub until: Option<Year>,
}

impl Incentive {
    pub(crate) const FACTORS: std::ops::RangeInclusive<f32> = 0.001..=1000.0;
}

/// One possible future. Scenarios of an [`Outlook`](crate::Outlook) share a model and their random draws.
///
/// The change of a year is that which first shows on its map: an area protected from 2030 is in 2030 as it was in
/// 2029. A driver's version of 2032 describes the land then, and steers change from 2033 on.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// Its name in reports and in the names of folders.
    pub name: String,
    /// A sentence about it, or nothing.
    pub description: String,
    /// How much land changes.
    pub demand: DemandSettings,
    /// Areas that may not change.
    pub protected: Vec<Arc<Protected>>,
    /// Areas whose suitability is scaled.
    pub incentives: Vec<Arc<Incentive>>,
    /// Drivers that take the place of the history's of the same name, such as roads with a planned version.
    pub drivers: Vec<Driver>,
}

fn overlaps(from: Option<Year>, until: Option<Year>, (first, last): (f64, f64)) -> bool {
    from.is_none_or(|year| f64::from(year) - 1.0 < last) && until.is_none_or(|year| f64::from(year) > first)
}

impl Scenario {
    /// Growth at the pace of the past, with no policy.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn check(&self, history: &History) -> Result<()> {
        let grid = history.grid();
        self.protected.iter().try_for_each(|area| grid.check(&area.name, area.cells.dim()))?;
        for area in &self.incentives {
            grid.check(&area.name, area.cells.dim())?;
            let classes = history.legend().classes().len();
            if let Some(class) = area.classes.iter().find(|&&class| usize::from(class) >= classes) {
                return Err(Error::setting("class index", class, format!("below {classes}")));
            }
            if !Incentive::FACTORS.contains(&area.factor) {
                return Err(Error::setting("factor", area.factor, "from 0.001 to 1000"));
            }
        }
        let start = history.years().last().copied().unwrap_or_default();
        let is_known = |name| history.drivers().iter().any(|known| known.name() == name);
        if let Some(driver) = self.drivers.iter().find(|own| !is_known(own.name()) || own.at(start).is_none())
        {
            let expected =
                format!("one of the history's, with a version for {start} as well as the later ones");
            return Err(Error::setting("driver", driver.name(), expected));
        }
        self.drivers.iter().try_for_each(|driver| history.clone().with_driver(driver.clone()).map(drop))
    }

    /// The areas that are protected at some time between two moments, in years.
    pub(super) fn protected_within(&self, from: f64, to: f64) -> impl Iterator<Item = &Protected> {
        self.protected.iter().map(Arc::as_ref).filter(move |area| overlaps(area.from, area.until, (from, to)))
    }

    /// The cells of those areas, if there is one.
    pub(super) fn protected_cells(&self, from: f64, to: f64) -> Option<ArcArray2<bool>> {
        let mut areas = self.protected_within(from, to);
        let first = areas.next()?.cells.clone();
        Some(areas.fold(first, |all, area| all | &area.cells).into())
    }

    pub(super) fn incentives_within(&self, from: f64, to: f64) -> Vec<&Incentive> {
        self.incentives
            .iter()
            .map(Arc::as_ref)
            .filter(|area| overlaps(area.from, area.until, (from, to)))
            .collect()
    }

    /// The years of the maps at which an area comes into force, or has had its last year.
    pub(super) fn turning_points(&self) -> impl Iterator<Item = Year> {
        let protected = self.protected.iter().map(|area| (area.from, area.until));
        let spans = protected.chain(self.incentives.iter().map(|area| (area.from, area.until)));
        spans.flat_map(|(from, until)| [from.map(|year| year.saturating_sub(1)), until]).flatten()
    }

    /// The history's drivers, with the scenario's own in their place.
    pub(super) fn all_drivers(&self, history: &History) -> Vec<Driver> {
        let own = |known| {
            self.drivers.iter().find(|own| own.name() == Driver::name(known)).unwrap_or(known).clone()
        };
        history.drivers().iter().map(own).collect()
    }
}
