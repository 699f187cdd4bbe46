//! A grid cut into rectangular blocks.

use crate::Cell;

/// A division of a grid into equal blocks from its north-west corner, for holding out or resampling land that lies
/// together. The last row and column of blocks may be cut short.
///
/// ```
/// let blocks = ca_core::BlockGrid::new((10, 25), (4, 10));
/// assert_eq!((blocks.count(), blocks.block_of(5 * 25 + 21)), ((3, 3), (1, 2)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockGrid {
    shape: (usize, usize),
    size: (usize, usize),
}

impl BlockGrid {
    /// Blocks of `size` on a grid of `shape`, both as `(rows, columns)` of cells. A size of 0 counts as 1.
    pub fn new(shape: (usize, usize), size: (usize, usize)) -> Self {
        Self { shape, size: (size.0.max(1), size.1.max(1)) }
    }

    /// The rows and columns of the grid.
    pub fn shape(self) -> (usize, usize) {
        self.shape
    }

    /// The rows and columns of cells in a block.
    pub fn size(self) -> (usize, usize) {
        self.size
    }

    /// How many blocks there are, down and across.
    pub fn count(self) -> (usize, usize) {
        (self.shape.0.div_ceil(self.size.0), self.shape.1.div_ceil(self.size.1))
    }

    /// The row and column, among the blocks, of the block that holds `cell`.
    #[inline]
    pub fn block_of(self, cell: Cell) -> (usize, usize) {
        let cols = self.shape.1.max(1);
        (cell as usize / cols / self.size.0, cell as usize % cols / self.size.1)
    }
}
