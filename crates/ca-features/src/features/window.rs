//! What can be counted in a window around each cell of a rectangle.
//!
//! With a margin around the rectangle, a neighbour is a fixed distance away in memory. So each step is one loop over all
//! of it, and the values that fall in the margin are never read.

use crate::rect::Rect;
use crate::update;

/// Rows down and columns across, for the four lines through a cell.
const LINES: [(isize, isize); 4] = [(0, 1), (1, 1), (1, 0), (1, -1)];

/// The bytes of a rectangle and its margin. Results start at the rectangle's first cell, with rows `stride` apart.
pub(crate) struct Padded {
    bytes: Vec<u8>,
    radius: usize,
    pub(crate) stride: usize,
}

impl Padded {
    /// Has `read` give the bytes within `radius` of `rect`.
    pub(crate) fn new(rect: Rect, radius: u8, read: impl FnOnce(Rect) -> Vec<u8>) -> Self {
        let outer = rect.grown(radius.into());
        Self { bytes: read(outer), radius: radius.into(), stride: outer.cols }
    }

    /// For each cell, the byte so many rows down and columns across.
    fn shifted(&self, down: isize, across: isize) -> &[u8] {
        let first = self.radius * (self.stride + 1);
        let start = first.wrapping_add_signed(down * self.stride as isize + across);
        &self.bytes[start..][..self.bytes.len() - 2 * first]
    }

    /// The sum of the four bytes that share a side. The radius is at least 1.
    pub(super) fn sides(&self) -> Vec<u8> {
        let mut sums = self.shifted(-1, 0).to_vec();
        for (down, across) in [(0, -1), (0, 1), (1, 0)] {
            update(&mut sums, self.shifted(down, across), |sum, mark| sum + mark);
        }
        sums
    }

    /// The sum of the window's other bytes, which must fit `T`.
    pub(crate) fn count<T>(&self) -> Vec<T>
    where
        T: Copy + From<u8> + std::ops::Add<Output = T> + std::ops::Sub<Output = T>,
    {
        let mut sums = self.fold(|a: T, b| a + b);
        update(&mut sums, self.shifted(0, 0), |sum, own| sum - own.into());
        sums
    }

    pub(super) fn largest(self) -> Vec<u8> {
        if self.radius == 0 { self.bytes } else { self.fold(u8::max) }
    }

    /// Folds each square window, down the columns and then along the row.
    fn fold<T: Copy + From<u8>>(&self, fold: impl Fn(T, T) -> T + Copy) -> Vec<T> {
        let reach = 2 * self.radius;
        let mut columns = vec![T::from(0); self.bytes.len() - reach * self.stride];
        for row in 0..=reach {
            update(&mut columns, &self.bytes[row * self.stride..], move |sum, byte| fold(sum, byte.into()));
        }
        let mut windows = columns[reach..].to_vec();
        for col in 0..reach {
            update(&mut windows, &columns[col..], fold);
        }
        windows
    }

    /// Along how many of the eight points of the compass a mark is met.
    pub(super) fn enclosure(&self) -> Vec<u8> {
        let mut met = vec![0; self.shifted(0, 0).len()];
        for nearness in LINES.into_iter().flat_map(|line| self.nearness(line)) {
            update(&mut met, &nearness, |met, nearness| met + nearness.min(1));
        }
        met
    }

    /// The least sum of the steps to a mark both ways along a line, each at most `radius + 1`.
    pub(super) fn gap(&self) -> Vec<u16> {
        let widest = 2 * self.radius as u16 + 2;
        let mut least = vec![widest; self.shifted(0, 0).len()];
        let mut gaps = least.clone();
        for [on, back] in LINES.map(|line| self.nearness(line)) {
            update(&mut gaps, &on, move |_, on| widest - u16::from(on));
            update(&mut gaps, &back, |gap, back| gap - u16::from(back));
            update(&mut least, &gaps, u16::min);
        }
        least
    }

    /// For each way along a line, `radius + 1` less the steps to the first mark; 0 if none is that near.
    fn nearness(&self, (down, across): (isize, isize)) -> [Vec<u8>; 2] {
        [1, -1].map(|way| {
            let mut nearness = vec![0u8; self.shifted(0, 0).len()];
            for steps in 1..=self.radius as isize {
                let weight = (self.radius as isize + 1 - steps) as u8;
                let marks = self.shifted(way * steps * down, way * steps * across);
                update(&mut nearness, marks, move |most, mark| most.max(mark.wrapping_neg() & weight));
            }
            nearness
        })
    }
}
