//! Areas in which some changes may not happen, while others may.

use ndarray::{ArcArray2, Array2, Array3, s};

use crate::demand::flows::UNLIMITED;
use crate::{Cell, Error, Result, Supply, apportion, row_major};

/// The barred areas of a [`Supply`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Bars {
    /// Each area's cells, and whether it bars a change `[from class, to label]`.
    areas: Vec<(ArcArray2<bool>, Array2<bool>)>,
    /// The most cells that may go `[zone, from, to]`, by label. It is empty if there are no areas.
    room: Array3<u64>,
}

impl Bars {
    /// Whether some area bars a change to this label.
    pub(crate) fn concern(&self, label: usize) -> bool {
        self.areas.iter().any(|(_, changes)| changes.column(label).iter().any(|&is_barred| is_barred))
    }

    /// Whether `cell`, which is of `class`, may not take this label.
    pub(crate) fn bar(&self, cell: Cell, class: u8, label: usize) -> bool {
        self.areas.iter().any(|(cells, changes)| {
            changes[(class.into(), label)]
                && cells[(cell as usize / cells.ncols(), cell as usize % cells.ncols())]
        })
    }

    /// The most cells that may go `[from, to]` in a zone.
    pub(crate) fn room(&self, zone: usize, labels: usize) -> Array2<u64> {
        match self.areas.is_empty() {
            true => Array2::from_elem((labels, labels), UNLIMITED),
            false => self.room.slice(s![zone, .., ..]).to_owned(),
        }
    }
}

impl Supply {
    /// Forbids some changes in some `areas`. Each area is a mask with the `(from, to)` pairs of class indices that it
    /// forbids. Other changes go on there, as farmland may become forest beyond a growth boundary. The areas take the
    /// place of any given before.
    ///
    /// Where one class is barred from several others in the same cells, each of those may take its share, by present
    /// size, of the cells that are left.
    ///
    /// # Errors
    /// If an area does not fit the grid, or names a class that the legend lacks.
    pub fn barring<'a>(
        mut self,
        areas: impl IntoIterator<Item = (ArcArray2<bool>, &'a [(u8, u8)])>,
    ) -> Result<Self> {
        let totals = self.totals();
        let (zones, labels) = totals.dim();
        let classes = self.start.legend().classes().len();
        let mut bars = Bars::default();
        for (cells, pairs) in areas {
            self.start.grid().check("the protected area", cells.dim())?;
            let mut changes = Array2::from_elem((classes, labels), false);
            for &(from, to) in pairs {
                Error::check_range("class index", usize::from(from.max(to)), 0..=classes - 1)?;
                changes[(from.into(), self.transitions.label(to).into())] |=
                    self.transitions.allows(from, to);
            }
            bars.areas.push((cells, changes));
        }
        if !bars.areas.is_empty() {
            let concerned: Vec<_> = (0..labels).filter(|&label| bars.concern(label)).collect();
            let mut barred = Array3::<u64>::zeros((zones, labels, labels));
            let map = row_major(self.start.map());
            for &cell in self.cells() {
                let class = map[cell as usize];
                let zone = self.constraints.zones.as_ref().map_or(0, |zones| zones.zone_of(cell));
                for &to in concerned.iter().filter(|&&to| bars.bar(cell, class, to)) {
                    barred[(zone, self.transitions.label(class).into(), to)] += 1;
                }
            }
            bars.room = Array3::from_shape_fn(barred.dim(), |place @ (zone, from, to)| {
                if barred[place] == 0 {
                    return UNLIMITED;
                }
                let size = |other| {
                    f64::from(barred[(zone, from, other)] == barred[place])
                        * (totals[(zone, other)] + 1) as f64
                };
                apportion(
                    &Vec::from_iter((0..labels).map(size)),
                    self.free_and_held(zone).0[from] - barred[place],
                )[to]
            });
        }
        self.bars = bars;
        Ok(self)
    }
}
