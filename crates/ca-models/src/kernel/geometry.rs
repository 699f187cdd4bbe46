//! Which inputs lie under each output of a layer.

/// The row and column, in a single map, of a footprint's top left corner.
pub(crate) type Place = (usize, usize);

/// The axes of a batch of maps, channels last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) count: usize,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) channels: usize,
}

impl Shape {
    pub(crate) fn of([count, rows, cols, channels]: [usize; 4]) -> Self {
        Self { count, rows, cols, channels }
    }

    pub(crate) fn dims(self) -> [usize; 4] {
        [self.count, self.rows, self.cols, self.channels]
    }

    pub(crate) fn pixels(self) -> usize {
        self.count * self.rows * self.cols
    }

    pub(crate) fn with_channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    /// What a layer with this footprint makes of it, before any change of channels.
    pub(crate) fn after(self, footprint: &Footprint, places: Option<&[Place]>) -> Self {
        match places {
            Some(places) => Self::of([places.len(), 1, 1, self.channels]),
            None => Self { rows: footprint.output(self.rows), cols: footprint.output(self.cols), ..self },
        }
    }

    /// For each output of an unpadded footprint, the pixel at its top left corner.
    pub(crate) fn corners(self, footprint: &Footprint, places: Option<&[Place]>) -> Vec<usize> {
        if let Some(places) = places {
            return places.iter().map(|(row, col)| row * self.cols + col).collect();
        }
        let output = self.after(footprint, None);
        let mut corners = Vec::with_capacity(output.pixels());
        for map in 0..self.count {
            for row in 0..output.rows {
                let start = (map * self.rows + row * footprint.stride) * self.cols;
                corners.extend((0..output.cols).map(|col| start + col * footprint.stride));
            }
        }
        corners
    }

    /// The pixel within one map under each tap of the output at `place`; `None` in the padding.
    pub(crate) fn under(
        self,
        footprint: &Footprint,
        (row, col): Place,
    ) -> impl Iterator<Item = Option<usize>> {
        let locate = |output: usize, tap: usize, size: usize| {
            (output * footprint.stride + tap).checked_sub(footprint.pad).filter(|place| *place < size)
        };
        let pixel = move |&(down, across): &Place| {
            Some(locate(row, down, self.rows)? * self.cols + locate(col, across, self.cols)?)
        };
        footprint.taps.iter().map(pixel)
    }
}

/// Values `[count, rows, cols, channels]`.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub(super) values: &'a [f32],
    pub(super) shape: Shape,
}

/// The cells that one output of a layer looks at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// Rows and columns from the top left, in the order of the weights.
    pub(crate) taps: Vec<(usize, usize)>,
    pub(crate) span: usize,
    pub(crate) stride: usize,
    /// Zeros added on each side.
    pub(crate) pad: usize,
}

impl Footprint {
    pub(crate) fn square(side: usize) -> Self {
        Self {
            taps: (0..side * side).map(|tap| (tap / side, tap % side)).collect(),
            span: side,
            stride: 1,
            pad: 0,
        }
    }

    pub(crate) fn dilated(mut self, factor: usize) -> Self {
        self.taps.iter_mut().for_each(|(row, col)| (*row, *col) = (*row * factor, *col * factor));
        self.span = (self.span - 1) * factor + 1;
        self
    }

    /// The side of the output, given that of the input.
    pub(crate) fn output(&self, side: usize) -> usize {
        (side + 2 * self.pad).checked_sub(self.span).map_or(0, |room| room / self.stride + 1)
    }
}
