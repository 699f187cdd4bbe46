//! Smooth random fields, a row at a time.

use crate::Stream;

/// Perlin's gradient noise summed over octaves. Values lie mostly between -1 and 1.
pub(super) struct Noise {
    stream: Stream,
    /// Of the first octave, in cells.
    wavelength: f32,
    octaves: u8,
}

impl Noise {
    pub(super) fn new(seed: u64, purpose: &str, wavelength: f32, octaves: u8) -> Self {
        Self { stream: Stream::new(seed, purpose), wavelength, octaves }
    }

    pub(super) fn row(&self, row: usize, cols: usize) -> Vec<f32> {
        let mut values = vec![0.0; cols];
        let mut wavelength = self.wavelength;
        let mut amplitude = 1.6;
        for octave in 0..self.octaves {
            add_octave(self.stream.split(octave.into()), row, wavelength, amplitude, &mut values);
            // Not quite a half, so that the octaves' lattices do not line up.
            wavelength *= 0.47;
            amplitude *= 0.5;
        }
        values
    }
}

fn add_octave(stream: Stream, row: usize, wavelength: f32, amplitude: f32, values: &mut [f32]) {
    let y = row as f32 / wavelength + stream.uniform(0);
    let north = y as u64;
    let down = y.fract();
    // Along a row, each lattice column contributes a straight line: a gradient and an offset.
    let line_at = |column: usize| {
        let [upper, lower] = [0, 1].map(|step| {
            let corner = stream.split((north + step + 1) << 32 | column as u64);
            let [east, south] = [0, 1].map(|axis| 2.0 * corner.uniform(axis) - 1.0);
            (east, south * (down - step as f32))
        });
        (ease(upper.0, lower.0, down), ease(upper.1, lower.1, down))
    };
    let offset = stream.uniform(1);
    let per_cell = wavelength.recip();
    let lines: Vec<_> = (0..(values.len() as f32 * per_cell) as usize + 4).map(line_at).collect();
    for (col, value) in (0_i32..).zip(values) {
        let x = col as f32 * per_cell + offset;
        let column = x as i32;
        let west = lines[column as usize];
        let east = lines[column as usize + 1];
        let across = x - column as f32;
        *value += amplitude * ease(west.0 * across + west.1, east.0 * (across - 1.0) + east.1, across);
    }
}

/// From `from` to `to` as `at` goes from 0 to 1, level at both ends and beyond them.
#[inline]
pub(super) fn ease(from: f32, to: f32, at: f32) -> f32 {
    let at = at.clamp(0.0, 1.0);
    from + (to - from) * at * at * (3.0 - 2.0 * at)
}
