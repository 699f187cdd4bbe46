//! Demand checked against a map and its constraints, before any model is fitted.

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::demand::flows;
use crate::{
    Cell, ClassSet, Constraints, Demand, Error, Landscape, Legend, NODATA, Result, Role, Scope, row_major,
};

/// Demand that is known to be feasible, and the cells that may change to meet it.
///
/// Making one needs no model, so impossible demand fails before any training.
///
/// ```
/// use ca_core::{Constraints, Demand, Plan};
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// assert_eq!(Plan::new(&start, &Demand::UrbanGain(vec![100]), &Constraints::default())?.change_count(), 100);
/// assert!(Plan::new(&start, &Demand::UrbanGain(vec![5000]), &Constraints::default()).is_err());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) start: Landscape,
    pub(crate) constraints: Constraints,
    scope: Scope,
    cells: Vec<Cell>,
    /// For each round, quotas `[zones * sources, targets]`. Scope `Urban` pools its sources into one.
    pub(crate) rounds: Vec<Array2<u64>>,
}

impl Plan {
    /// Works out how many cells go from each class to each other, in each zone.
    ///
    /// A cell changes once at most, unless the totals can be reached only by passing cells through a chain of
    /// allowed transitions. No chain builds on water.
    ///
    /// # Errors
    /// [`Error::Demand`] names the class, zone, shortfall and blocking rule of demand that cannot be met.
    pub fn new(start: &Landscape, demand: &Demand, constraints: &Constraints) -> Result<Self> {
        let (legend, scope) = (start.legend(), demand.scope());
        let allowed = constraints.transitions(legend)?;
        let urban = legend.classes_of(Role::Urban);
        scope.targets(legend)?;
        let can_change = |from: &u8| {
            scope == Scope::All || urban.iter().any(|to| allowed[(usize::from(*from), usize::from(to))])
        };
        let sources: ClassSet = scope.sources(legend).iter().filter(can_change).collect();
        let census = Census::take(start, constraints, &sources)?;
        let zones = (0..census.free.nrows()).map(|zone| ZoneCensus {
            name: constraints.zones.as_ref().map(|zones| zones.names()[zone].as_str()),
            free: census.free.row(zone),
            protected: census.protected.row(zone),
            legend,
        });
        let rounds = match demand {
            Demand::UrbanGain(gains) => {
                check_shape("urban gains", (gains.len(), 1), (zones.len(), 1))?;
                zones.zip(gains).try_for_each(|(zone, &gain)| zone.check_gain(gain, &sources))?;
                vec![Array2::from_shape_fn((gains.len(), 1), |(zone, _)| gains[zone])]
            }
            Demand::Totals { totals, pattern } => {
                check_shape("class totals", totals.dim(), census.free.dim())?;
                check_shape("the pattern of change", pattern.dim(), allowed.dim())?;
                let tables = zones
                    .zip(totals.rows())
                    .map(|(zone, totals)| zone.tables(totals, allowed.view(), pattern.view()));
                stack(&tables.collect::<Result<Vec<_>>>()?, legend.classes().len())
            }
        };
        Ok(Self {
            start: start.clone(),
            constraints: constraints.clone(),
            scope,
            cells: census.cells,
            rounds,
        })
    }

    /// The landscape it starts from.
    pub fn start(&self) -> &Landscape {
        &self.start
    }

    /// Which changes it makes.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The cells that may change, rising.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Gives up the plan, and keeps [`Plan::cells`].
    pub fn into_cells(self) -> Vec<Cell> {
        self.cells
    }

    /// How many changes it asks for in all.
    pub fn change_count(&self) -> u64 {
        self.rounds.iter().map(|quotas| quotas.sum()).sum()
    }
}

fn check_shape(name: &str, found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::setting(
        name,
        format!("{} by {}", found.0, found.1),
        format!("{} by {}", expected.0, expected.1),
    ))
}

/// Joins each zone's from-to tables into one table of quotas a round, without the cells that stay.
fn stack(by_zone: &[Vec<Array2<u64>>], classes: usize) -> Vec<Array2<u64>> {
    let quotas = |round: usize| {
        Array2::from_shape_fn((by_zone.len() * classes, classes), |(pool, to)| {
            let (zone, from) = (pool / classes, pool % classes);
            by_zone[zone].get(round).filter(|_| from != to).map_or(0, |table| table[(from, to)])
        })
    };
    (0..by_zone.iter().map(Vec::len).max().unwrap_or(1)).map(quotas).collect()
}

/// Cells counted `[zones, classes]`, and those that may change.
struct Census {
    free: Array2<u64>,
    protected: Array2<u64>,
    cells: Vec<Cell>,
}

impl Census {
    fn take(start: &Landscape, constraints: &Constraints, sources: &ClassSet) -> Result<Self> {
        let protected = constraints.protected.as_ref().map(|cells| cells.view());
        let zones = constraints.zones.as_ref().map(|zones| zones.cells());
        protected.map(|cells| start.grid().check("the protected area", cells.dim())).transpose()?;
        zones.map(|cells| start.grid().check("the zones", cells.dim())).transpose()?;
        let (protected, zones) = (protected.map(row_major), zones.map(row_major));
        let shape =
            (constraints.zones.as_ref().map_or(1, |z| z.names().len()), start.legend().classes().len());
        let mut census =
            Self { free: Array2::zeros(shape), protected: Array2::zeros(shape), cells: Vec::new() };
        for (cell, &class) in row_major(start.map()).iter().enumerate().filter(|(_, class)| **class != NODATA)
        {
            let place = (zones.as_ref().map_or(0, |zones| zones[cell].into()), class.into());
            if protected.as_ref().is_some_and(|protected| protected[cell]) {
                census.protected[place] += 1;
            } else {
                census.free[place] += 1;
                if sources.contains(class) {
                    census.cells.push(cell as Cell);
                }
            }
        }
        census.cells.shrink_to_fit();
        Ok(census)
    }
}

struct ZoneCensus<'a> {
    name: Option<&'a str>,
    free: ArrayView1<'a, u64>,
    protected: ArrayView1<'a, u64>,
    legend: &'a Legend,
}

impl ZoneCensus<'_> {
    fn unmet(&self, class: usize, shortfall: u64, cause: String) -> Error {
        let class = self.legend.classes()[class].name.clone();
        Error::Demand { class, zone: self.name.map(str::to_owned), shortfall, cause }
    }

    fn check_gain(&self, gain: u64, sources: &ClassSet) -> Result<()> {
        let count = |cells: ArrayView1<'_, u64>, classes: &ClassSet| -> u64 {
            classes.iter().map(|class| cells[usize::from(class)]).sum()
        };
        let room = count(self.free, sources);
        if gain <= room {
            return Ok(());
        }
        let urban = self.legend.classes_of(Role::Urban);
        let open = count(self.free, &self.legend.classes_of(Role::Open));
        let cause = format!(
            "it must gain {gain} but only {room} may be built on ({} more are protected, {} are barred by `allow` \
             and {} are water or fixed); lower the demand or relax one of these",
            count(self.protected, sources),
            open - room,
            self.free.sum() - open - count(self.free, &urban),
        );
        Err(self.unmet(urban.iter().next().map_or(0, usize::from), gain - room, cause))
    }

    fn tables(
        &self,
        totals: ArrayView1<'_, u64>,
        allowed: ArrayView2<'_, bool>,
        pattern: ArrayView2<'_, u64>,
    ) -> Result<Vec<Array2<u64>>> {
        let cells = self.free.sum() + self.protected.sum();
        let asked = totals.fold(0, |sum: u64, &total| sum.saturating_add(total));
        if asked != cells {
            let place = self.name.map_or("the map".into(), |zone| format!("zone {zone}"));
            return Err(Error::setting(
                "the sum of class totals",
                asked,
                format!("{cells}, the cells with data in {place}"),
            ));
        }
        let mut want = Vec::new();
        for (class, (&total, &protected)) in totals.iter().zip(self.protected).enumerate() {
            let cause = || {
                format!(
                    "it must shrink to {total} but {protected} of its cells are protected; raise its total or protect less"
                )
            };
            want.push(
                total.checked_sub(protected).ok_or_else(|| self.unmet(class, protected - total, cause()))?,
            );
        }
        flows::tables(&self.free.to_vec(), &want, allowed, &self.legend.classes_of(Role::Water), pattern).map_err(|short| {
            let names = self.legend.classes().iter().enumerate();
            let donors: Vec<_> = names
                .filter(|(from, _)| *from != short.class && allowed[(*from, short.class)])
                .map(|(_, class)| format!("`{}`", class.name))
                .collect();
            let donors =
                if donors.is_empty() { "no class".into() } else { format!("only {}", donors.join(", ")) };
            let cause = format!(
                "the class roles and `allow` let {donors} become it, which leaves too few cells to spare; \
                 change the totals or allow more transitions"
            );
            self.unmet(short.class, short.cells, cause)
        })
    }
}
