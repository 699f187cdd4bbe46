//! How far each cell lies from a target's older land.

use rayon::prelude::*;

use crate::{Cell, ClassSet, NODATA};

/// Ring 0 shares a side with older land, and ring 1 only a corner. Rings 2 to 6 are 2, 3 to 4, 5 to 8, 9 to 16 and more
/// cells away, counting diagonal steps as one.
pub(super) const RINGS: usize = 7;
/// In place of a ring: the older land itself.
pub(super) const OLD: u8 = 254;
/// By how many cells each of rings 1 to 5 reaches further than the last.
const WIDTHS: [usize; 5] = [1, 1, 2, 4, 8];
/// Rows that are worked out together.
const BAND: usize = 128;

/// A grid with a border of one cell, so that every cell has eight neighbours. A *place* is a position on it.
#[derive(Clone, Copy)]
pub(super) struct PaddedGrid {
    rows: usize,
    cols: usize,
}

/// Gives the places of cells that come in rising order, with a division only for each row.
pub(super) struct RisingPlaces {
    cols: usize,
    row_end: usize,
    shift: usize,
}

impl RisingPlaces {
    #[inline]
    pub(super) fn of(&mut self, cell: Cell) -> usize {
        if cell as usize >= self.row_end {
            let row = cell as usize / self.cols;
            self.row_end = (row + 1) * self.cols;
            self.shift = self.cols + 3 + 2 * row;
        }
        cell as usize + self.shift
    }
}

impl PaddedGrid {
    pub(super) fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols }
    }

    pub(super) fn len(self) -> usize {
        (self.rows + 2) * (self.cols + 2)
    }

    pub(super) fn rising_places(self) -> RisingPlaces {
        RisingPlaces { cols: self.cols, row_end: 0, shift: 0 }
    }

    #[inline]
    pub(super) fn place_at(self, row: usize, col: usize) -> usize {
        (row + 1) * (self.cols + 2) + col + 1
    }

    /// The cell at a place that is not on the border.
    #[inline]
    pub(super) fn cell(self, place: usize) -> Cell {
        let (place, cols) = (place as u32, self.cols as u32);
        place - cols - 1 - 2 * (place / (cols + 2))
    }

    /// The places in the column of `place` that are up to `reach` rows from it.
    #[inline]
    pub(super) fn column(self, place: usize, reach: usize) -> impl Iterator<Item = usize> {
        let width = self.cols + 2;
        let first = place.checked_sub(reach * width).unwrap_or_else(|| place % width);
        (0..=2 * reach).map(move |row| first + row * width).take_while(move |&place| place < self.len())
    }

    /// The four neighbours that share a side, and then the four that share a corner.
    #[inline]
    pub(super) fn around(self, place: usize) -> [usize; 8] {
        let (above, below) = (place - self.cols - 2, place + self.cols + 2);
        [above, place - 1, place + 1, below, above - 1, above + 1, below - 1, below + 1]
    }
}

/// The ring of each place. The border is [`NODATA`].
pub(super) struct Rings {
    pub(super) of: Vec<u8>,
    pub(super) grid: PaddedGrid,
}

impl Rings {
    /// Around the cells that are of `classes` in `before`, and have not left them in `after`.
    pub(super) fn new(before: &[u8], after: &[u8], cols: usize, classes: &ClassSet) -> Self {
        let grid = PaddedGrid::new(before.len() / cols, cols);
        let reach: usize = WIDTHS.iter().sum();
        let mut of = vec![NODATA; grid.len()];
        let bands = of[cols + 2..][..grid.rows * (cols + 2)].par_chunks_mut(BAND * (cols + 2));
        bands.enumerate().for_each(|(band, lines)| {
            let top = band * BAND;
            let cells = top.saturating_sub(reach) * cols..(top + BAND + reach).min(grid.rows) * cols;
            let (before, after) = (&before[cells.clone()], &after[cells.clone()]);
            let mut old = classes.marks(before);
            old.iter_mut().zip(classes.marks(after)).for_each(|(old, stays)| *old &= stays);
            let mut rings = rings_around(&old, cols);
            for ((ring, old), (&then, &now)) in rings.iter_mut().zip(old).zip(before.iter().zip(after)) {
                let own = if old == 1 { OLD } else { *ring };
                *ring = if (then == NODATA) | (now == NODATA) { NODATA } else { own };
            }
            for (line, rings) in
                lines.chunks_mut(cols + 2).zip(rings[top * cols - cells.start..].chunks(cols))
            {
                line[1..=cols].copy_from_slice(rings);
            }
        });
        Self { of, grid }
    }

    /// How many cells touch the older land.
    pub(super) fn frontier(&self) -> usize {
        let count = |rings: &[u8]| rings.iter().fold(0u16, |count, &ring| count + u16::from(ring <= 1));
        self.of.par_chunks(u16::MAX.into()).map(|rings| usize::from(count(rings))).sum()
    }

    /// Whether over half the outer sides of a patch lie on older land (Liu et al. 2010).
    #[inline]
    pub(super) fn is_infill(
        &self,
        places: impl Iterator<Item = usize>,
        is_inside: impl Fn(usize) -> bool,
    ) -> bool {
        let balance = |side: usize| {
            let ring = self.of[side];
            i64::from(ring == OLD) - i64::from((ring < OLD) & !is_inside(side))
        };
        places
            .map(|place| self.grid.around(place)[..4].iter().map(|&side| balance(side)).sum::<i64>())
            .sum::<i64>()
            > 0
    }
}

/// The ring of each cell around those marked 1: how many ever wider dilations of them leave it out.
fn rings_around(old: &[u8], cols: usize) -> Vec<u8> {
    let mut near = old.to_vec();
    let mut wider = old.to_vec();
    let across = |wider: &mut [u8], near: &[u8], cells: usize| {
        wider
            .chunks_mut(cols)
            .zip(near.chunks(cols))
            .for_each(|(wider, near)| add_shifted(wider, near, cells));
    };
    across(&mut wider, old, 1);
    add_shifted(&mut wider, old, cols);
    let mut rings: Vec<_> = wider.iter().map(|&inside| inside ^ 1).collect();
    for width in WIDTHS {
        wider.copy_from_slice(&near);
        across(&mut wider, &near, width);
        near.copy_from_slice(&wider);
        add_shifted(&mut near, &wider, width * cols);
        rings.iter_mut().zip(&near).for_each(|(ring, &inside)| *ring += inside ^ 1);
    }
    rings
}

/// Marks in `marks` each position that is `shift` before or after one marked in `source`.
fn add_shifted(marks: &mut [u8], source: &[u8], shift: usize) {
    let shift = shift.min(source.len());
    marks.iter_mut().zip(&source[shift..]).for_each(|(mark, &other)| *mark |= other);
    marks[shift..].iter_mut().zip(source).for_each(|(mark, &other)| *mark |= other);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    #[test]
    fn equals_a_search_of_every_old_cell() {
        for seed in 0..20 {
            let (rows, cols) = (1 + seed as usize * 9, 45 - 2 * seed as usize);
            let map: Vec<_> = (0..(rows * cols) as u64)
                .map(|cell| u8::from(Stream::new(seed, "old").uniform(cell) < 0.006))
                .collect();
            let rings = Rings::new(&map, &map, cols, &ClassSet::from_iter([1]));
            let old: Vec<_> = (0..map.len()).filter(|&cell| map[cell] == 1).collect();
            for (cell, &class) in map.iter().enumerate() {
                let ring = |old: usize| {
                    let (down, across) =
                        ((old / cols).abs_diff(cell / cols), (old % cols).abs_diff(cell % cols));
                    if down + across == 1 {
                        0
                    } else {
                        (down.max(across).next_power_of_two().ilog2() + 1).min(6) as u8
                    }
                };
                let nearest = old.iter().copied().map(ring).min().unwrap_or(6);
                assert_eq!(
                    rings.of[rings.grid.rising_places().of(cell as Cell)],
                    if class == 1 { OLD } else { nearest }
                );
                assert_eq!(rings.grid.cell(rings.grid.rising_places().of(cell as Cell)), cell as Cell);
            }
        }
    }
}
