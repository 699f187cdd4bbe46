//! The land that is free to change.

use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2};

use crate::bars::Bars;
use crate::demand::{flows, nearest};
use crate::urban_class::UrbanClass;
use crate::{
    Cell, Census, Constraints, Error, Goal, Grid, History, Landscape, Legend, NODATA, Result, Role, Scope,
    Transitions, cells_where, row_major,
};

/// The land that is free to change under some constraints, by zone and [label](Transitions::label). It says what
/// demand can be met, and [`Plan::for_totals`](crate::Plan::for_totals) makes a plan from it.
///
/// ```
/// use ca_core::{Constraints, Goal, Scope, Supply};
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let supply = Supply::new(&start, Scope::Urban, &Constraints::default())?;
/// let everything = [None, Some(Goal::Named(4096))];
/// let urban = supply.nearest_totals(0, &everything, None)?[1];
/// assert_eq!(urban, supply.totals()[(0, 1)] + supply.cells().len() as u64);
/// assert!(urban < 4096, "water is not built on");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Supply {
    pub(crate) start: Landscape,
    pub(crate) constraints: Constraints,
    pub(crate) transitions: Transitions,
    pub(crate) bars: Bars,
    /// Listed when first asked for, as planning alone does not need them.
    cells: Arc<OnceLock<Vec<Cell>>>,
    /// `[zones, classes]`.
    unprotected: Array2<u64>,
    /// `[zones, classes]`.
    protected: Array2<u64>,
}

impl Supply {
    /// Counts the land of `start`.
    ///
    /// # Errors
    /// If a constraint does not fit the grid or the legend, or the scope needs an urban class that the legend lacks.
    pub fn new(start: &Landscape, scope: Scope, constraints: &Constraints) -> Result<Self> {
        let count =
            |within| Census::take(start, constraints.zones.as_ref(), within).map(|census| census.cells);
        let all = count(None)?;
        let mask = constraints.protected.as_ref().map(|cells| cells.view());
        let protected = if mask.is_some() { count(mask)? } else { Array2::zeros(all.dim()) };
        Self::counted(start.clone(), scope, constraints.clone(), all, protected)
    }

    /// The supply of land that is not in memory, from two tables of cells `[zones, classes]`: `all` of them, and those
    /// that are `protected`. Only the names of the constraints' zones are used. It says what totals can be reached, but
    /// its [cells](Supply::cells) are empty.
    ///
    /// # Errors
    /// As [`Supply::new`], or if a table has another shape.
    pub fn of_counts(
        legend: &Legend,
        scope: Scope,
        constraints: Constraints,
        all: Array2<u64>,
        protected: Array2<u64>,
    ) -> Result<Self> {
        let shape =
            (constraints.zones.as_ref().map_or(1, |zones| zones.names().len()), legend.classes().len());
        [&all, &protected].into_iter().try_for_each(|table| check_shape("the counts", table.dim(), shape))?;
        let empty = History::new(Grid::new(1, 1, 1.0, 1.0)?, legend.clone())
            .with_map(0, ndarray::array![[NODATA]])?;
        Self::counted(
            empty.landscape(0)?,
            scope,
            Constraints { protected: None, ..constraints },
            all,
            protected,
        )
    }

    fn counted(
        start: Landscape,
        scope: Scope,
        constraints: Constraints,
        mut unprotected: Array2<u64>,
        protected: Array2<u64>,
    ) -> Result<Self> {
        let transitions = Transitions::new(scope, start.legend())?.restricted(&constraints)?;
        unprotected.zip_mut_with(&protected, |all, &protected| *all = all.saturating_sub(protected));
        Ok(Self {
            start,
            constraints,
            transitions,
            bars: Bars::default(),
            cells: Arc::default(),
            unprotected,
            protected,
        })
    }

    /// The cells `[zones, classes]` that are not protected.
    pub fn unprotected(&self) -> ArrayView2<'_, u64> {
        self.unprotected.view()
    }

    /// The start map after `cells`, in rising order, have become urban. Each takes the urban class that a simulation
    /// would give it.
    ///
    /// # Errors
    /// If they are out of order, off the grid or nodata.
    pub fn built_on(&self, cells: &[Cell]) -> Result<Array2<u8>> {
        crate::check_cells(&self.start, cells)?;
        let (before, classes) = (self.start.map(), UrbanClass::new(&self.start, &self.constraints)?);
        let mut after = before.to_owned();
        for &cell in cells {
            let place = (cell as usize / before.ncols(), cell as usize % before.ncols());
            if before[place] == NODATA {
                return Err(Error::setting("cell", cell, "one that has data"));
            }
            after[place] = classes.choose(before, cell);
        }
        Ok(after)
    }

    /// The transitions that the scope models and the constraints allow.
    pub fn transitions(&self) -> &Transitions {
        &self.transitions
    }

    /// The constraints that it was counted under.
    pub fn constraints(&self) -> &Constraints {
        &self.constraints
    }

    /// The cells that may change, rising.
    pub fn cells(&self) -> &[Cell] {
        if let Some(cells) = self.cells.get() {
            return cells;
        }
        // They are listed outside the lock, as a thread that waits here may take up a job that asks for them too.
        let map = row_major(self.start.map());
        let sources = self.transitions.sources();
        let mask = self.constraints.protected.as_ref().map(|cells| row_major(cells.view()));
        let cells = cells_where(map.len(), |cell| {
            sources.contains(map[cell]) & mask.as_ref().is_none_or(|mask| !mask[cell])
        });
        self.cells.get_or_init(|| cells)
    }

    /// The cells `[zones, labels]` that there are now, free or not.
    pub fn totals(&self) -> Array2<u64> {
        let all = &self.unprotected + &self.protected;
        Array2::from_shape_fn((all.nrows(), self.transitions.groups().len()), |(zone, label)| {
            self.transitions.groups()[label].iter().map(|class| all[(zone, class.into())]).sum()
        })
    }

    /// The totals by label that a zone can reach and that come nearest its `goals`. Labels with no goal share the rest
    /// by the transition `probabilities`, `[from, to]`, or else in proportion to their size.
    ///
    /// # Errors
    /// If there is no such zone, or an argument does not have an entry for each label.
    pub fn nearest_totals(
        &self,
        zone: usize,
        goals: &[Option<Goal>],
        probabilities: Option<ArrayView2<'_, f64>>,
    ) -> Result<Vec<u64>> {
        let labels = self.transitions.groups().len();
        Error::check_range("zone", zone.saturating_add(1), 1..=self.protected.nrows())?;
        check_shape("the goals", (goals.len(), 1), (labels, 1))?;
        let staying = Array2::eye(labels);
        let probabilities = probabilities.map_or(staying.view(), ArrayView2::reborrow);
        check_shape("the probabilities of change", probabilities.dim(), (labels, labels))?;

        let (free, held) = self.free_and_held(zone);
        let goals: Vec<_> =
            goals.iter().zip(&held).map(|(goal, &held)| goal.map(|goal| goal.less(held))).collect();
        let totals = nearest::totals(&free, &goals, probabilities, &self.allowed(zone));
        Ok(totals.iter().zip(held).map(|(total, held)| total + held).collect())
    }

    /// The error for a zone in which `label` can come no nearer than `reached` cells to the `wanted` ones.
    pub fn shortfall(&self, zone: usize, label: usize, wanted: u64, reached: u64) -> Error {
        let legend = self.start.legend();
        let transitions = &self.transitions;
        let (Some(group), true) = (transitions.groups().get(label), zone < self.protected.nrows()) else {
            return Error::setting(
                "zone and label",
                format!("{zone} and {label}"),
                "among those of the supply",
            );
        };
        let count = |table: &Array2<u64>, test: &dyn Fn(u8) -> bool| -> u64 {
            (0..)
                .zip(table.row(zone))
                .filter(|(class, _)| test(*class as u8))
                .map(|(_, cells): (usize, _)| cells)
                .sum()
        };
        let first = group.iter().next().unwrap_or(NODATA);
        let is_donor = |class| transitions.allows(class, first);
        let cause = if wanted < reached {
            let protected = count(&self.protected, &|class| group.contains(class));
            format!(
                "it must shrink to {wanted}, but {protected} of its cells are protected, and the class roles and \
                 `allow` let no more of the others change; raise its total or relax one of these"
            )
        } else {
            let is_open = |class: u8| legend.classes()[usize::from(class)].role == Role::Open;
            let (free, room) = (self.free_and_held(zone).0, self.allowed(zone).room);
            let barred: u64 =
                free.iter().zip(room.column(label)).map(|(free, room)| free.saturating_sub(*room)).sum();
            let is_other = |class| !group.contains(class) && !is_donor(class);
            format!(
                "it must reach {wanted} but can reach only {reached}; of the other cells, {} are protected, {} are \
                 barred by `allow`, {} are water or fixed, and any others are needed elsewhere; lower its total or \
                 relax one of these",
                count(&self.protected, &is_donor) + barred,
                count(&self.unprotected, &|class| is_other(class) && is_open(class)),
                count(&self.unprotected, &|class| is_other(class) && !is_open(class)),
            )
        };
        Error::Demand {
            class: transitions.names()[label].clone(),
            zone: self.zone_name(zone).map(str::to_owned),
            shortfall: wanted.abs_diff(reached),
            cause,
        }
    }

    pub(crate) fn zone_name(&self, zone: usize) -> Option<&str> {
        self.constraints.zones.as_ref().map(|zones| zones.names()[zone].as_str())
    }

    /// By label, a zone's cells that may change and those that may not.
    pub(crate) fn free_and_held(&self, zone: usize) -> (Vec<u64>, Vec<u64>) {
        let is_source = |class: usize| u64::from(self.transitions.sources().contains(class as u8));
        let free = |class: usize| self.unprotected[(zone, class)] * is_source(class);
        let held =
            |class: usize| self.unprotected[(zone, class)] + self.protected[(zone, class)] - free(class);
        (self.transitions.by_label(free), self.transitions.by_label(held))
    }

    pub(crate) fn allowed(&self, zone: usize) -> flows::Allowed {
        let water = self.start.legend().classes_of(Role::Water);
        let is_water =
            |group: &crate::ClassSet| !group.is_empty() && group.iter().all(|class| water.contains(class));
        flows::Allowed {
            direct: self.transitions.allowed_labels(),
            room: self.bars.room(zone, self.transitions.groups().len()),
            is_water: self.transitions.groups().iter().map(is_water).collect(),
        }
    }
}

pub(crate) fn check_shape(name: &str, found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    let text = |(rows, cols)| format!("{rows} by {cols}");
    if found == expected { Ok(()) } else { Err(Error::setting(name, text(found), text(expected))) }
}
