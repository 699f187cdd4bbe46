//! Sets and maps of positions on a raster, in about a bit for each.

use rayon::prelude::*;

use crate::Cell;

/// The cells of `0..count` for which `test` holds, rising.
///
/// ```
/// assert_eq!(ca_core::cells_where(200, |cell| cell % 64 == 63), [63, 127, 191]);
/// ```
pub fn cells_where(count: usize, test: impl Fn(usize) -> bool + Sync) -> Vec<Cell> {
    /// Words of 64 cells that one thread takes at a time.
    const WORDS: usize = 1 << 10;
    let count = count.min(crate::Grid::MAX_CELLS);
    let word = |word: usize| {
        (64 * word..count.min(64 * word + 64))
            .fold(0, |bits, cell| bits | u64::from(test(cell)) << (cell % 64))
    };
    let words: Vec<u64> = (0..count.div_ceil(64)).into_par_iter().with_min_len(WORDS).map(word).collect();
    let ones = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum();
    let sizes: Vec<usize> = words.chunks(WORDS).map(ones).collect();
    let mut cells = vec![0; sizes.iter().sum()];
    let mut rest = &mut cells[..];
    let parts: Vec<_> =
        sizes.iter().map(|&size| rest.split_off_mut(..size).expect("the sizes add up")).collect();
    parts.into_par_iter().zip(words.par_chunks(WORDS)).enumerate().for_each(|(part, (cells, words))| {
        let mut slots = cells.iter_mut();
        for (first, mut word) in ((64 * WORDS * part) as Cell..).step_by(64).zip(words.iter().copied()) {
            for slot in slots.by_ref().take(word.count_ones() as usize) {
                *slot = first + word.trailing_zeros();
                word &= word - 1;
            }
        }
    });
    cells
}

/// A set of the numbers below some limit.
pub(crate) struct BitSet(Vec<u64>);

impl BitSet {
    pub(crate) fn new(limit: usize) -> Self {
        Self(vec![0; limit.div_ceil(64)])
    }

    #[inline]
    pub(crate) fn contains(&self, number: usize) -> bool {
        self.0[number / 64] >> (number % 64) & 1 == 1
    }

    /// Whether `number` is new to the set.
    #[inline]
    pub(crate) fn insert(&mut self, number: usize) -> bool {
        let is_new = !self.contains(number);
        self.0[number / 64] |= 1 << (number % 64);
        is_new
    }
}

/// Numbers some keys from 0 in rising order, and finds a key's number in constant time.
pub(crate) struct Numbering {
    keys: BitSet,
    /// For each word of `keys`, how many keys come before it.
    before: Vec<u32>,
}

impl Numbering {
    /// The `keys` are below `limit`.
    pub(crate) fn new(limit: usize, keys: impl Iterator<Item = usize>) -> Self {
        let mut set = BitSet::new(limit);
        keys.for_each(|key| _ = set.insert(key));
        let running =
            |count: &mut u32, word: &u64| Some(std::mem::replace(count, *count + word.count_ones()));
        Self { before: set.0.iter().scan(0, running).collect(), keys: set }
    }

    #[inline(always)]
    pub(crate) fn number_of(&self, key: usize) -> Option<usize> {
        self.keys.contains(key).then(|| self.count_below(key))
    }

    #[inline(always)]
    pub(crate) fn count_below(&self, key: usize) -> usize {
        let lower = self.keys.0[key / 64] & !(u64::MAX << (key % 64));
        (self.before[key / 64] + lower.count_ones()) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_found_are_those_of_a_plain_filter() {
        let test = |cell: usize| crate::Stream::new(1, "cells").uniform(cell as u64 / 50) < 0.5;
        for count in [0, 1, 64, 150_001] {
            assert!(
                cells_where(count, test)
                    .into_iter()
                    .eq((0..count as Cell).filter(|&cell| test(cell as usize)))
            );
        }
    }

    #[test]
    fn a_number_is_the_position_among_the_sorted_keys() {
        let keys = [0, 3, 63, 64, 65, 127, 128, 200];
        let numbering = Numbering::new(201, keys.into_iter().rev());
        (0..201).for_each(|key| assert_eq!(numbering.number_of(key), keys.binary_search(&key).ok()));
    }
}
