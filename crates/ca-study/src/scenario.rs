//! One possible future: its demand, policy and drivers.

use std::sync::Arc;

use ca_core::{
    AutomatonSettings, ClassSet, Driver, Error, History, Landscape, Method, Neighbourhood, Result, Role,
    Transitions, Year,
};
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
    /// Areas that may not change, or not in some ways.
    pub protected: Vec<Arc<Protected>>,
    /// Areas whose suitability is scaled.
    pub incentives: Vec<Arc<Incentive>>,
    /// Drivers that take the place of the history's of the same name, such as roads with a planned version.
    pub drivers: Vec<Driver>,
    /// The only `(from, to)` pairs of class indices that may happen, in place of the outlook's.
    pub allow: Option<Vec<(u8, u8)>>,
    /// Conversion [costs](AutomatonSettings::costs), in place of the method's.
    pub costs: Option<Vec<(u8, u8, f64)>>,
    /// Class [weights](AutomatonSettings::weights), in place of the method's.
    pub weights: Option<Vec<(u8, f64)>>,
    /// How compact urban growth is, from -1 (scattered) through 0 (as in the past) to 1. Suitability is multiplied by
    /// `100^(compactness * s)`, where `s` is the urban share of a cell's 11 by 11 window at the start, and the odds of
    /// outlying growth are divided by `10^compactness`.
    pub compactness: f64,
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
        Error::check_range("compactness", self.compactness, -1.0..=1.0)?;
        let stopped = self
            .protected
            .iter()
            .flat_map(|area| area.stops.iter().flatten())
            .flat_map(|&(from, to)| [from, to]);
        let rated = self.demand.rates.iter().flat_map(|&(from, to, _)| [from, to]);
        let mut named =
            self.incentives.iter().flat_map(|area| area.classes.iter().copied()).chain(stopped).chain(rated);
        let classes = history.legend().classes().len();
        if let Some(class) = named.find(|&class| usize::from(class) >= classes) {
            return Err(Error::setting("class index", class, format!("below {classes}")));
        }
        for area in &self.incentives {
            grid.check(&area.name, area.cells.dim())?;
            area.strength.iter().try_for_each(|strength| grid.check(&area.name, strength.dim()))?;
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

    /// With one target, makes each area that stops some changes one that stops all, without the cells that it lets be built on.
    pub(crate) fn resolve_stops(&mut self, start: &Landscape, transitions: &Transitions) {
        for area in
            self.protected.iter_mut().filter(|area| area.stops.is_some() && transitions.targets().len() == 1)
        {
            let area = Arc::make_mut(area);
            let stops = area.stops.take().into_iter().flatten();
            let held: ClassSet =
                stops.filter(|&(_, to)| transitions.target_of(to).is_some()).map(|(from, _)| from).collect();
            let is_free = |class: u8| transitions.sources().contains(class) && !held.contains(class);
            area.cells.zip_mut_with(&start.map(), |inside, &class| *inside &= !is_free(class));
        }
    }

    /// `method` with the scenario's costs and weights, if it has any.
    pub(crate) fn adjust(&self, method: &Method) -> Option<Method> {
        let base = method.recipe();
        (self.costs.is_some() || self.weights.is_some()).then(|| {
            method.clone().with_recipe(AutomatonSettings {
                costs: self.costs.as_ref().unwrap_or(&base.costs).clone(),
                weights: self.weights.as_ref().unwrap_or(&base.weights).clone(),
                ..base.clone()
            })
        })
    }

    /// The incentive that stands for its compactness, if it has any.
    pub(crate) fn compactness_incentive(&self, start: &Landscape) -> Result<Option<Incentive>> {
        if self.compactness == 0.0 {
            return Ok(None);
        }
        let share = Neighbourhood::moore(5)?.share(start.map(), &start.legend().classes_of(Role::Urban));
        let mut incentive = Incentive::new(
            "compactness",
            share.mapv(|share| share > 0.0),
            100f32.powf(self.compactness as f32),
        );
        incentive.strength = Some(share);
        Ok(Some(incentive))
    }

    /// The areas that stop only some changes, at some time between the maps of `period`, with those changes.
    pub(crate) fn barred_within(
        &self,
        period: (Year, Year),
    ) -> impl Iterator<Item = (ArcArray2<bool>, &[(u8, u8)])> {
        let areas = self.protected.iter().filter(move |area| overlaps(area.from, area.until, period));
        areas.filter_map(|area| area.stops.as_deref().map(|stops| (area.cells.to_shared(), stops)))
    }

    /// The cells that are protected at some time between the maps of `period`, if any area is.
    pub(crate) fn protected_within(&self, period: (Year, Year)) -> Option<ArcArray2<bool>> {
        union(self.protected.iter().filter(|area| overlaps(area.from, area.until, period)))
    }

    /// The cells that are protected all the time between the maps of `period`, if there may be any.
    pub(crate) fn protected_throughout(&self, (first, last): (Year, Year)) -> Option<ArcArray2<bool>> {
        let starts = self.policy_years(|_| true).filter(|year| (first + 1..last).contains(year));
        let at_first = self.protected_within((first, first + 1))?;
        starts
            .into_iter()
            .try_fold(at_first, |all, year| Some(all & self.protected_within((year, year + 1))?))
    }

    /// The cells that are protected by `year`, and with no last year.
    pub(crate) fn protected_for_good(&self, year: Year) -> Option<ArcArray2<bool>> {
        union(self.protected.iter().filter(|area| area.from <= Some(year) && area.until.is_none()))
    }

    /// The years of the maps after which an incentive, or a protected area that `matters`, comes into force or ceases to be.
    pub(crate) fn policy_years(&self, matters: impl Fn(&Protected) -> bool) -> impl Iterator<Item = Year> {
        let protected =
            self.protected.iter().filter(move |area| matters(area)).map(|area| (area.from, area.until));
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

/// The cells of those `areas` that stop all change.
fn union<'a>(areas: impl Iterator<Item = &'a Arc<Protected>>) -> Option<ArcArray2<bool>> {
    areas
        .filter(|area| area.stops.is_none())
        .map(|area| area.cells.clone())
        .reduce(|all: Array2<bool>, cells| all | cells)
        .map(Into::into)
}
