//! Growing new land in patches of the sizes and kinds seen in the past.

mod candidates;
mod form;
mod layout;
mod quotas;
mod rings;
mod seeds;
mod site;

use std::sync::Arc;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::{Allocator, Pick, Pool};
use crate::{ClassSet, Connectivity, Error, Landscape, Patches, Result, Role, Task, row_major};
use candidates::Candidates;
use form::{Form, Patch};
use quotas::Quotas;
use rings::Rings;
use site::Site;

/// Places change as patches like those of the calibration period: in their sizes, their shares of infill, edge and
/// outlying growth, and their distances from older land. Each target has its own. Where more land changes than then,
/// patches are larger.
///
/// Patches are laid largest first. Each starts where a patch of its kind and size has the highest potential among
/// several tried (for an outlying one, several drawn by potential), and takes its best neighbours until it has its size, keeping clear of other new patches. Those that
/// find no room become smaller ones. Patches are 8-connected.
///
/// Each step aims at the form of all the change since the last observed map, so earlier patches grow and merge, and the
/// form does not depend on the number of steps.
///
/// ```
/// use std::sync::Arc;
/// use ca_core::{Automaton, PatchGrower, Scope, Task};
///
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2010, 10, Scope::Urban, 1)?;
/// let automaton = Automaton { allocator: Arc::new(PatchGrower::calibrate(&task)?), ..Automaton::default() };
/// assert!(automaton.allocator.meets_demand());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PatchGrower {
    /// For each target, its past form, if it grew.
    forms: Arc<[Option<Form>]>,
    /// For urban targets, the factors of size and of the odds of being outlying.
    factors: [f64; 2],
    /// Outlying urban patches to lay as well, and the new urban cells that they go with.
    added: (Vec<Patch>, u64),
    /// The shares of new urban cells that are to come from some classes.
    shares: Vec<(u8, f64)>,
}

impl PatchGrower {
    /// Measures the new patches of each target in the task's calibration period. A target that had none is
    /// [typical](PatchGrower::typical).
    ///
    /// # Errors
    /// If the task's maps cannot be read.
    pub fn calibrate(task: &Task) -> Result<Self> {
        let maps = [task.history().map(task.period().0)?, task.history().map(task.period().1)?];
        let forms = task.transitions().targets().par_iter().map(|classes| Form::observed(maps, classes));
        Ok(Self { forms: forms.collect::<Result<Vec<_>>>()?.into(), ..Self::typical() })
    }

    /// Grows patches as many cities do, for a history with one map. They are larger where the older land is in larger
    /// patches, and 5% of the new cells are outlying.
    pub fn typical() -> Self {
        Self { forms: Arc::default(), factors: [1.0; 2], added: (Vec::new(), 0), shares: Vec::new() }
    }

    /// Multiplies the mean size of new urban patches, beyond their first cell, by `size`, and the odds that a new urban
    /// cell is in an outlying patch by `outlying`.
    ///
    /// # Errors
    /// If either is not 0.001 to 1,000.
    pub fn scaled(&self, size: f64, outlying: f64) -> Result<Self> {
        Error::check_range("size", size, 0.001..=1000.0)?;
        Error::check_range("outlying", outlying, 0.001..=1000.0)?;
        Ok(Self { factors: [self.factors[0] * size, self.factors[1] * outlying], ..self.clone() })
    }

    /// Also lays patches like the outlying urban ones, of 8 cells or more, that `map` adds to `start`. A plan for a new
    /// town calls for these, whatever the past was like.
    ///
    /// # Errors
    /// If `map` does not fit the grid.
    pub fn with_outlying_of(&self, start: &Landscape, map: ArrayView2<'_, u8>) -> Result<Self> {
        start.grid().check("the map", map.dim())?;
        let urban = start.legend().classes_of(Role::Urban);
        let rings = Rings::new(&row_major(start.map()), &row_major(map), map.ncols(), &urban);
        let patches = form::new_patches([start.map(), map.view()], &urban, &rings)?;
        let cells = patches.iter().map(|(patch, _)| u64::from(patch.cells)).sum();
        let outlying =
            patches.into_iter().map(|(patch, _)| patch).filter(|patch| patch.ring > 0 && patch.cells >= 8);
        Ok(Self { added: (outlying.collect(), cells), ..self.clone() })
    }

    /// Takes these `shares` of the new urban cells from land of these class indices, and the rest from other classes. A
    /// class that runs out of land leaves its part to the others.
    ///
    /// # Errors
    /// If a class is [`NODATA`](crate::NODATA) or is listed twice, or a share is not 0 to 1.
    pub fn with_shares(&self, shares: &[(u8, f64)]) -> Result<Self> {
        shares.iter().try_for_each(|&(_, share)| Error::check_range("share", share, 0.0..=1.0))?;
        if ClassSet::from_iter(shares.iter().map(|&(class, _)| class)).iter().count() < shares.len() {
            return Err(Error::setting(
                "shares",
                format!("{shares:?}"),
                "for class indices, each listed once",
            ));
        }
        Ok(Self { shares: shares.to_vec(), ..self.clone() })
    }

    /// The new places of each patch of one target, and what they leave of its quotas.
    fn lay(
        &self,
        candidates: &Candidates<'_>,
        target: usize,
        is_urban: bool,
    ) -> Result<(Vec<Vec<u32>>, Quotas)> {
        let pools = candidates.pools;
        let (land, classes) = (pools[0].landscape(), &pools[0].targets[target]);
        let observed = land.past().shared_map(land.year())?;
        let maps = [observed.view(), land.map()];
        let [before, now] = maps.map(row_major);
        let rings = Rings::new(&before, &now, land.grid().cols(), classes);
        let earlier = if before == now { Vec::new() } else { form::new_patches(maps, classes, &rings)? };
        let mut cells: u64 = earlier
            .iter()
            .map(|(patch, _)| u64::from(patch.cells))
            .chain(pools.iter().map(|pool| pool.quotas()[target]))
            .sum();
        let frontier = rings.frontier();
        let factors = if is_urban { self.factors } else { [1.0; 2] };
        let mut planned = Vec::new();
        let share = (cells as f64 / self.added.1.max(1) as f64).min(1.0);
        for patch in self.added.0.iter().filter(|_| is_urban) {
            let own = Patch { cells: (f64::from(patch.cells) * share) as u32, ..*patch };
            cells -= u64::from(own.cells);
            planned.extend((own.cells > 0).then_some(own));
        }
        planned.extend(match self.forms.get(target) {
            Some(Some(form)) => form.patches(cells, frontier, factors),
            _ => {
                let older = Patches::find(maps[0], Connectivity::Eight, |&class| classes.contains(class))?;
                Form::typical(older.len() as f64 / frontier.max(1) as f64).patches(cells, frontier, factors)
            }
        });
        planned.sort_unstable_by(|a, b| b.cmp(a));
        let mut quotas = Quotas::new(
            pools.iter().map(|pool| pool.quotas()[target]).collect(),
            if is_urban { &self.shares } else { &[] },
            observed.clone(),
            earlier.iter().flat_map(|(_, places)| places).map(|&place| rings.grid.cell(place as usize)),
        );
        let mut site = Site::new(candidates, target, rings, earlier, &mut quotas);
        let laid = layout::lay(&mut site, &planned, pools[0].stream().split(target as u64));
        Ok((laid, quotas))
    }
}

impl Allocator for PatchGrower {
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
        self.allocate_together(std::slice::from_ref(pool)).concat()
    }

    fn is_stochastic(&self) -> bool {
        true
    }

    fn allocate_together(&self, pools: &[Pool<'_>]) -> Vec<Vec<Pick>> {
        let mut picks = vec![Vec::new(); pools.len()];
        let Some(first) = pools.first() else { return picks };
        let urban = first.landscape().legend().classes_of(Role::Urban);
        let is_urban = |classes: &ClassSet| classes.iter().any(|class| urban.contains(class));
        let mut targets: Vec<_> = (0..first.targets.len())
            .filter(|&target| pools.iter().any(|pool| pool.quotas()[target] > 0))
            .collect();
        targets.sort_by_key(|&target| !is_urban(&first.targets[target]));

        let mut candidates = Candidates::new(pools);
        for target in targets {
            let (laid, left) = self
                .lay(&candidates, target, is_urban(&first.targets[target]))
                .expect("a landscape has a map of its own year, on a grid of a permitted size");
            let places: Vec<_> =
                in_order_of_time(&laid, first.stream()).map(|place| place as usize).collect();
            let members: Vec<_> =
                places.par_iter().with_min_len(1 << 12).map(|&place| candidates.at(place)).collect();
            for (place, found) in places.into_iter().zip(members) {
                let (pool, member) = found.expect("patches are of candidates");
                candidates.taken.insert(candidates.grid.cell(place) as usize);
                picks[pool].push(Pick { member, target });
            }
            // Where patches find no room, demand is still met.
            left.fill(&mut candidates, target, &mut picks);
        }
        picks
    }
}

/// Each patch is seeded at a random moment, the earlier the larger it is, and grows evenly from then to the end.
fn in_order_of_time(patches: &[Vec<u32>], draws: crate::Stream) -> impl Iterator<Item = u32> + use<> {
    let mut dated = Vec::new();
    for places in patches.iter().filter(|places| !places.is_empty()) {
        let cells = places.len() as f32;
        let seeded = draws.uniform(places[0].into()) / cells.sqrt();
        let moment = |number: usize| seeded + (1.0 - seeded) * number as f32 / cells;
        let key =
            |(number, &place): (usize, &u32)| u64::from(moment(number).to_bits()) << 32 | u64::from(place);
        dated.extend(places.iter().enumerate().map(key));
    }
    crate::sort_in_parallel(&mut dated);
    dated.into_iter().map(|key| key as u32)
}
