//! A region's demand, from its survey.

use std::collections::BTreeMap;

use ca_core::{Census, Constraints, Error, Result, Scope, Supply, Year, Zones};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::survey::{Counts, Quantity};
use super::{Chunk, Survey};
use crate::demand::{PastLand, Trajectory, reachable_totals};
use crate::{DemandNote, DemandSettings, Note};

/// How much of a region is to be built on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RegionDemand {
    /// The cells in each zone, if demand is by zone, or else in all.
    pub cells: Vec<u64>,
    /// Where that came from, as sentences, each with whether it is a warning.
    pub notes: Vec<(String, bool)>,
}

/// A survey, with its zones put together as demand counts them.
struct Counted<'a> {
    /// The counts that make up each zone.
    zones: Vec<Vec<&'a Counts>>,
    years: Vec<Year>,
    classes: usize,
}

impl Counted<'_> {
    fn sum(&self, zone: usize, quantity: Quantity, class: usize) -> f64 {
        self.zones[zone].iter().filter_map(|counts| counts.get(&(quantity, class as u8))).sum()
    }

    fn table(&self, quantity: Quantity) -> Array2<f64> {
        Array2::from_shape_fn((self.zones.len(), self.classes), |(zone, class)| {
            self.sum(zone, quantity, class)
        })
    }

    fn cells(&self, quantity: Quantity) -> Array2<u64> {
        self.table(quantity).mapv(|cells| cells as u64)
    }
}

impl PastLand for Counted<'_> {
    fn years(&self) -> Vec<Year> {
        self.years.clone()
    }

    fn census(&self, year: Year) -> Result<Census> {
        let mut census = Census::empty((self.zones.len(), self.classes));
        census.cells = self.cells(Quantity::Cells(year));
        census.square_metres = self.table(Quantity::SquareMetres(year));
        Ok(census)
    }

    fn changes(&self, (first, last): (Year, Year), zone: usize) -> Result<Array2<u64>> {
        let cells = |(from, to)| self.sum(zone, Quantity::From(from as u8, first, last), to) as u64;
        Ok(Array2::from_shape_fn((self.classes, self.classes), cells))
    }
}

impl Survey {
    /// The cells that a forecast of the whole region would build on to meet `needs`. `like` is any of its chunks.
    /// `names` are the zones that figures use, and `positions` has the position among them of each [surveyed
    /// zone](Survey::zones).
    ///
    /// # Errors
    /// As [`Outlook::new`](crate::Outlook::new).
    pub fn demand(
        &self,
        like: &Chunk,
        needs: &DemandSettings,
        (names, positions): (&[String], &BTreeMap<String, u16>),
    ) -> Result<RegionDemand> {
        if !needs.rates.is_empty() {
            return Err(Error::setting("rates", "set", "left out for a region in chunks"));
        }
        let (start, settings) = (&like.start, &like.settings);
        let zones =
            needs.is_by_zone().then(|| Zones::new(names.to_vec(), Array2::zeros((1, 1)))).transpose()?;
        let mut past = Counted {
            zones: vec![Vec::new(); zones.as_ref().map_or(1, |_| names.len())],
            years: start.past().years(),
            classes: start.legend().classes().len(),
        };
        for (name, counts) in &self.counts {
            let zone = positions.get(name).filter(|_| zones.is_some()).map_or(0, |&zone| zone.into());
            past.zones.get_mut(zone).into_iter().for_each(|parts| parts.push(counts));
        }
        let supply = |protected, allow| {
            let constraints = Constraints { protected: None, allow, zones: zones.clone() };
            let all = past.cells(Quantity::Cells(start.year()));
            Supply::of_counts(start.legend(), Scope::Urban, constraints, all, past.cells(protected))
        };
        let locate = |cause: Error| settings.locate(like.scenario(), (start.year(), settings.to), cause);
        let baseline = supply(Quantity::Held, settings.allow.clone())?;
        let trajectory = Trajectory::of(baseline, &past, settings.to, needs, true).map_err(locate)?;
        let supply = supply(Quantity::Protected, like.constraints().allow)?;
        let dates = trajectory.dates.iter().copied().filter(|&year| year < settings.to).chain([settings.to]);
        let mut notes = trajectory.notes.clone();
        let mut totals = supply.totals();
        let goals = trajectory.goals(&Vec::from_iter(dates.map(f64::from)), 1.0).map_err(locate)?;
        for goals in &goals {
            totals = reachable_totals(&supply, goals).map_err(locate)?;
        }
        let short = goals[goals.len() - 1]
            .iter()
            .enumerate()
            .filter(|(zone, own)| own[1].cells() > totals[(*zone, 1)]);
        notes.extend(trajectory.names_of(short.map(|(zone, _)| zone)).map(DemandNote::OutOfLand));
        Ok(RegionDemand {
            cells: (&totals.column(1) - &supply.totals().column(1)).to_vec(),
            notes: notes
                .into_iter()
                .map(Note::Demand)
                .map(|note| (note.to_string(), note.is_warning()))
                .collect(),
        })
    }
}
