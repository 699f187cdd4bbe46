//! How far each cell lies from a target's older land.

use crate::{Cell, ClassSet, NODATA};

/// Ring 0 shares a side with older land, and ring 1 only a corner. Rings 2 to 6 are 2, 3 to 4, 5 to 8, 9 to 16 and more
/// cells away, counting diagonal steps as one.
pub(super) const RINGS: usize = 7;
/// In place of a ring: the older land itself.
pub(super) const OLD: u8 = 254;

/// The ring of each cell, on a grid with a border of [`NODATA`], so that every cell has eight neighbours. A *place* is
/// a position on that grid.
pub(super) struct Rings {
    pub(super) of: Vec<u8>,
    cols: usize,
}

/// Gives the places of cells that come in rising order, without a division for each.
pub(super) struct RisingPlaces {
    cols: usize,
    row_end: usize,
    shift: usize,
}

impl RisingPlaces {
    #[inline]
    pub(super) fn of(&mut self, cell: Cell) -> usize {
        while cell as usize >= self.row_end {
            (self.row_end, self.shift) = (self.row_end + self.cols, self.shift + 2);
        }
        cell as usize + self.shift
    }
}

impl Rings {
    /// Around the cells that are of `classes` in `before`, and have not left them in `after`.
    pub(super) fn new(before: &[u8], after: &[u8], cols: usize, classes: &ClassSet) -> Self {
        const FAR: u8 = 17;
        let width = cols + 2;
        let lines = || before.chunks(cols).zip(after.chunks(cols));
        let mut steps = vec![FAR; width * (before.len() / cols + 2)];
        for (steps, (before, after)) in steps.chunks_mut(width).skip(1).zip(lines()) {
            for (steps, (&then, &now)) in steps[1..].iter_mut().zip(before.iter().zip(after)) {
                *steps = if classes.contains(then) & classes.contains(now) { 0 } else { FAR };
            }
        }
        // Two sweeps give the chessboard distance (Rosenfeld and Pfaltz 1966).
        let rows = steps.len() / width;
        for _ in 0..2 {
            for row in 1..rows - 1 {
                let (above, line) = steps[(row - 1) * width..][..2 * width].split_at_mut(width);
                for (steps, above) in line[1..].iter_mut().zip(above.windows(3)) {
                    *steps = (*steps).min(above[0].min(above[1]).min(above[2]) + 1);
                }
                line[1..=cols].iter_mut().fold(FAR, |left, steps| {
                    *steps = (*steps).min(left + 1);
                    *steps
                });
            }
            steps.reverse();
        }
        const BY_STEPS: [u8; FAR as usize + 1] = [OLD, 1, 2, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5, 5, 5, 6];
        let mut of = vec![NODATA; steps.len()];
        for (row, (before, after)) in lines().enumerate() {
            for (place, (&then, &now)) in ((row + 1) * width + 1..).zip(before.iter().zip(after)) {
                let shares_side =
                    || [place - 1, place + 1, place - width, place + width].iter().any(|&at| steps[at] == 0);
                of[place] = match steps[place] {
                    _ if then == NODATA || now == NODATA => NODATA,
                    1 if shares_side() => 0,
                    steps => BY_STEPS[usize::from(steps)],
                };
            }
        }
        Self { of, cols }
    }

    pub(super) fn rising_places(&self) -> RisingPlaces {
        RisingPlaces { cols: self.cols, row_end: self.cols, shift: self.cols + 3 }
    }

    #[inline]
    pub(super) fn place_at(&self, row: usize, col: usize) -> usize {
        (row + 1) * (self.cols + 2) + col + 1
    }

    pub(super) fn cell(&self, place: usize) -> Cell {
        let width = self.cols + 2;
        ((place / width - 1) * self.cols + place % width - 1) as Cell
    }

    /// The four neighbours that share a side, and then the four that share a corner.
    #[inline]
    pub(super) fn around(&self, place: usize) -> [usize; 8] {
        let (above, below) = (place - self.cols - 2, place + self.cols + 2);
        [above, place - 1, place + 1, below, above - 1, above + 1, below - 1, below + 1]
    }

    /// How many cells touch the older land.
    pub(super) fn frontier(&self) -> usize {
        self.of.iter().fold(0u32, |count, &ring| count + u32::from(ring <= 1)) as usize
    }

    /// Whether over half the outer sides of a patch lie on older land (Liu et al. 2010).
    pub(super) fn is_infill(
        &self,
        places: impl Iterator<Item = usize>,
        is_inside: impl Fn(usize) -> bool,
    ) -> bool {
        let balance = |side: usize| match self.of[side] {
            OLD => 1,
            NODATA => 0,
            _ => -i64::from(!is_inside(side)),
        };
        places.flat_map(|place| self.around(place).into_iter().take(4)).map(balance).sum::<i64>() > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    #[test]
    fn equals_a_search_of_every_old_cell() {
        for seed in 0..20 {
            let (rows, cols) = (1 + seed as usize * 3, 45 - 2 * seed as usize);
            let map: Vec<_> = (0..(rows * cols) as u64)
                .map(|cell| u8::from(Stream::new(seed, "old").uniform(cell) < 0.006))
                .collect();
            let rings = Rings::new(&map, &map, cols, &ClassSet::from_iter([1]));
            for cell in 0..map.len() {
                let ring = |old: usize| {
                    let (down, across) =
                        ((old / cols).abs_diff(cell / cols), (old % cols).abs_diff(cell % cols));
                    if down + across == 1 {
                        0
                    } else {
                        (down.max(across).next_power_of_two().ilog2() + 1).min(6) as u8
                    }
                };
                let nearest = (0..map.len()).filter(|&old| map[old] == 1).map(ring).min().unwrap_or(6);
                assert_eq!(
                    rings.of[rings.rising_places().of(cell as Cell)],
                    if map[cell] == 1 { OLD } else { nearest }
                );
                assert_eq!(rings.cell(rings.rising_places().of(cell as Cell)), cell as Cell);
            }
        }
    }
}
