//! One possible future: its demand, policy and drivers.

use std::sync::Arc;

use ca_core::{Driver, Error, History, Result, Year};
use ndarray::{ArcArray2, Array2};

use crate::policy::overlaps;
use crate::{DemandSettings, Incentive, Protected};

/// One possible future. Scenarios of an [`Outlook`](crate::Outlook) share a model and their random draws.
///
/// The change of a year is that which first shows on its map: an area protected from 2030 is in 2030 as it was in
/// 2029. A driver's version of 2032 describes the land then, and affects change from 2033 on.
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
    #[doc(hidden)]
    pub non_exhaustive: (),
}

impl Scenario {
    /// Growth at the rate of the past, with no policy.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn check(&self, history: &History, start: Year) -> Result<()> {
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

        let is_known = |name| history.drivers().iter().any(|known| known.name() == name);
        if let Some(driver) = self.drivers.iter().find(|own| !is_known(own.name()) || own.at(start).is_none())
        {
            let expected =
                format!("one of the history's, with a version for {start} as well as the later ones");
            return Err(Error::setting("driver", driver.name(), expected));
        }
        self.drivers.iter().try_for_each(|driver| history.clone().with_driver(driver.clone()).map(drop))
    }

    /// The cells that are protected at some time between the maps of `period`, if any area is.
    pub(crate) fn protected_within(&self, period: (Year, Year)) -> Option<ArcArray2<bool>> {
        union(self.protected.iter().filter(|area| overlaps(area.from, area.until, period)))
    }

    /// The cells that are protected all the time between the maps of `period`, if there may be any.
    pub(crate) fn protected_throughout(&self, (first, last): (Year, Year)) -> Option<ArcArray2<bool>> {
        let starts = self.policy_years().filter(|year| (first + 1..last).contains(year));
        let at_first = self.protected_within((first, first + 1))?;
        starts
            .into_iter()
            .try_fold(at_first, |all, year| Some(all & self.protected_within((year, year + 1))?))
    }

    /// The cells that are protected by `year`, and with no last year.
    pub(crate) fn protected_for_good(&self, year: Year) -> Option<ArcArray2<bool>> {
        union(self.protected.iter().filter(|area| area.from <= Some(year) && area.until.is_none()))
    }

    pub(crate) fn incentives_within(&self, period: (Year, Year)) -> Vec<&Incentive> {
        self.incentives
            .iter()
            .map(Arc::as_ref)
            .filter(|area| overlaps(area.from, area.until, period))
            .collect()
    }

    /// The years of the maps after which an area comes into force, or ceases to be.
    pub(crate) fn policy_years(&self) -> impl Iterator<Item = Year> {
        let protected = self.protected.iter().map(|area| (area.from, area.until));
        let spans = protected.chain(self.incentives.iter().map(|area| (area.from, area.until)));
        spans.flat_map(|(from, until)| [from.map(|year| year.saturating_sub(1)), until]).flatten()
    }

    /// The history's drivers, with the scenario's own in their place.
    pub fn all_drivers(&self, history: &History) -> Vec<Driver> {
        let own = |known| {
            self.drivers.iter().find(|own| own.name() == Driver::name(known)).unwrap_or(known).clone()
        };
        history.drivers().iter().map(own).collect()
    }
}

fn union<'a>(areas: impl Iterator<Item = &'a Arc<Protected>>) -> Option<ArcArray2<bool>> {
    areas.map(|area| area.cells.clone()).reduce(|all: Array2<bool>, cells| all | cells).map(Into::into)
}
