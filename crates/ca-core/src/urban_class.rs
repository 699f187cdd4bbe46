//! Which of several urban classes a newly built cell takes.

use ndarray::{Array2, ArrayView2, s};

use crate::{Cell, Landscape, Result, Role, class_totals};

pub(crate) struct UrbanClass {
    /// Commonest on the whole map first, which settles ties and cells with no urban land nearby.
    candidates: Vec<u8>,
    allowed: Array2<bool>,
}

impl UrbanClass {
    pub(crate) fn new(start: &Landscape, constraints: &crate::Constraints) -> Result<Self> {
        let mut candidates: Vec<u8> = start.legend().classes_of(Role::Urban).iter().collect();
        if candidates.len() > 1 {
            let totals = class_totals(start.map(), start.legend());
            candidates.sort_by_key(|&class| std::cmp::Reverse(totals[usize::from(class)]));
        }
        Ok(Self { candidates, allowed: constraints.transitions(start.legend())? })
    }

    /// The allowed urban class that is commonest in the smallest window around `cell` that has any.
    pub(crate) fn choose(&self, map: ArrayView2<'_, u8>, cell: Cell) -> u8 {
        let (row, col) = (cell as usize / map.ncols(), cell as usize % map.ncols());
        let from = map[(row, col)];
        let allowed = || self.candidates.iter().copied().filter(|&to| self.allowed[(from.into(), to.into())]);
        let nearby = [1, 2, 4, 8, 16, 32].into_iter().find_map(|radius| {
            let span =
                |centre: usize, size: usize| centre.saturating_sub(radius)..(centre + radius + 1).min(size);
            let mut counts = [0u16; 256];
            map.slice(s![span(row, map.nrows()), span(col, map.ncols())])
                .for_each(|&c| counts[usize::from(c)] += 1);
            allowed()
                .rev()
                .filter(|&class| counts[usize::from(class)] > 0)
                .max_by_key(|&class| counts[usize::from(class)])
        });
        nearby.or_else(|| allowed().next()).unwrap_or(from)
    }
}
