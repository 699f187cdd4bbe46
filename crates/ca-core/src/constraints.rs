//! What may not happen, and where demand is counted.

use ndarray::{ArcArray2, Array2};

use crate::{Error, Legend, Result, Role};

/// Limits on a simulation, beyond the roles of its classes. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// Cells, marked `true`, that may not change.
    pub protected: Option<ArcArray2<bool>>,
    /// The only `(from, to)` pairs of class indices that may happen. `None` allows all that the roles permit.
    pub allow: Option<Vec<(u8, u8)>>,
    /// Areas that each have their own demand.
    pub zones: Option<Zones>,
}

impl Constraints {
    /// Whether a cell may go `[from, to]` in one move, by class index. Staying is always allowed.
    ///
    /// # Errors
    /// If [`Constraints::allow`] names an index that the legend lacks.
    pub fn transitions(&self, legend: &Legend) -> Result<Array2<bool>> {
        let classes = legend.classes();
        let mut listed = Array2::from_elem((classes.len(), classes.len()), self.allow.is_none());
        for &(from, to) in self.allow.iter().flatten() {
            let expected = || format!("pairs of class indices below {}", classes.len());
            *listed
                .get_mut((from.into(), to.into()))
                .ok_or_else(|| Error::setting("allow", format!("({from}, {to})"), expected()))? = true;
        }
        Ok(Array2::from_shape_fn(listed.dim(), |(from, to)| {
            let roles = (classes[from].role, classes[to].role);
            let barred = matches!(roles, (Role::Fixed, _) | (_, Role::Fixed) | (Role::Water, Role::Urban));
            from == to || (listed[(from, to)] && !barred)
        }))
    }
}

/// A division of the grid into named zones.
#[derive(Clone, Debug)]
pub struct Zones {
    names: Vec<String>,
    cells: ArcArray2<u16>,
}

impl Zones {
    /// `cells` holds each cell's position in `names`.
    ///
    /// # Errors
    /// If a cell's zone has no name.
    pub fn new(names: Vec<String>, cells: impl Into<ArcArray2<u16>>) -> Result<Self> {
        let mut cells = cells.into();
        if !cells.is_standard_layout() {
            cells = cells.as_standard_layout().to_shared();
        }
        match cells.iter().copied().max().filter(|&zone| usize::from(zone) >= names.len()) {
            Some(zone) => {
                Err(Error::setting("zone", zone, format!("below {}, the number of names", names.len())))
            }
            None => Ok(Self { names, cells }),
        }
    }

    /// The zones' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each cell's position in [`Zones::names`].
    pub fn cells(&self) -> ndarray::ArrayView2<'_, u16> {
        self.cells.view()
    }

    /// The zone of a cell, or 0 if it is off the grid.
    #[inline]
    pub(crate) fn zone_of(&self, cell: crate::Cell) -> usize {
        self.cells.as_slice().and_then(|zones| zones.get(cell as usize)).map_or(0, |&zone| zone.into())
    }
}
