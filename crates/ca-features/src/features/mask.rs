//! Sets of cells.

use ca_core::{ClassSet, Landscape, Legend, NODATA, Role, Year};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::rect::Rect;
use crate::update;

/// Some classes of a legend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cover {
    /// Every class with this role.
    Role(Role),
    /// The class with this index.
    Class(u8),
}

impl Cover {
    /// Its class indices in `legend`.
    pub fn classes(self, legend: &Legend) -> ClassSet {
        match self {
            Self::Role(role) => legend.classes_of(role),
            Self::Class(index) => [index].into_iter().collect(),
        }
    }
}

/// A set of cells. Nodata is in none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mask {
    /// Cells of the cover.
    Is(Cover),
    /// Cells of any other class.
    IsNot(Cover),
    /// Cells that were the cover on the earlier map.
    Was(Cover),
    /// Cells that have become the cover since the earlier map.
    Gained(Cover),
    /// Cells that have stopped being the cover since the earlier map.
    Lost(Cover),
    /// Cells that have changed class since the earlier map, but not to the cover.
    ChangedOtherwise(Cover),
}

/// A [`Mask`] on a landscape. It is worked out from the maps wherever it is read, and so takes no memory.
#[derive(Clone, PartialEq)]
pub(crate) struct Marks {
    pub(super) mask: Mask,
    /// Those of its cover.
    pub(super) classes: Vec<u8>,
    /// The year of the earlier map, if the mask needs one.
    pub(super) earlier: Option<Year>,
}

impl Marks {
    /// `None` if the mask needs an `earlier` map and there is none.
    pub(crate) fn new(mask: Mask, legend: &Legend, earlier: Option<Year>) -> Option<Self> {
        let (cover, earlier) = match mask {
            Mask::Is(cover) | Mask::IsNot(cover) => (cover, None),
            Mask::Was(cover) | Mask::Gained(cover) | Mask::Lost(cover) | Mask::ChangedOtherwise(cover) => {
                (cover, Some(earlier?))
            }
        };
        Some(Self { mask, classes: cover.classes(legend).iter().collect(), earlier })
    }

    /// The earlier map, or the present one for a mask that needs no other.
    pub(super) fn earlier_map<'a>(&self, landscape: &'a Landscape) -> ArrayView2<'a, u8> {
        self.earlier.map_or(landscape.map(), |year| landscape.past().map(year).expect("the year is of a map"))
    }

    /// 1 for each cell of `rect` that is in the mask. Other cells, and those off the grid, are 0.
    pub(crate) fn read(&self, landscape: &Landscape, rect: Rect) -> Vec<u8> {
        let mut now = rect.cut(landscape.map(), NODATA);
        if self.earlier.is_none() {
            let mut marks = members(&now, &self.classes);
            if let Mask::IsNot(_) = self.mask {
                update(&mut marks, &now, |is, class| (1 ^ is) & u8::from(class != NODATA));
            }
            return marks;
        }
        let mut then = rect.cut(self.earlier_map(landscape), NODATA);
        update(&mut now, &then, |now, then| if then == NODATA { NODATA } else { now });
        update(&mut then, &now, |then, now| if now == NODATA { NODATA } else { then });
        let [mut is, was] = [&now, &then].map(|map| members(map, &self.classes));
        match self.mask {
            Mask::Gained(_) => update(&mut is, &was, |is, was| is & !was),
            Mask::Lost(_) => update(&mut is, &was, |is, was| was & !is),
            Mask::ChangedOtherwise(_) => {
                update(&mut now, &then, |now, then| u8::from(now != then));
                update(&mut is, &now, |is, changed| changed & !is);
            }
            _ => return was,
        }
        is
    }
}

/// 1 where `map` has one of `classes`. Unlike a look-up, a comparison with each vectorises.
pub(super) fn members(map: &[u8], classes: &[u8]) -> Vec<u8> {
    let mut members = vec![0; map.len()];
    for &wanted in classes {
        update(&mut members, map, move |is, class| is | u8::from(class == wanted));
    }
    members
}
