//! The peephole ConvLSTM of Shi et al. (2015).

use crate::net::{Activation, Engine, Footprint, Maps};

/// The side of the map that the LSTM keeps, and of its kernels.
pub(super) const SIDE: usize = 3;

pub(super) struct Lstm<E: Engine> {
    /// One convolution over the input and the hidden state side by side, giving all four gates.
    pub(super) gates: E::Weights,
    pub(super) peepholes: Maps<E::Values>,
}

impl<E: Engine> Lstm<E> {
    /// The last hidden state, from maps whose channels hold each of `dates` in turn.
    pub(super) fn run(&self, engine: &E, sequence: &Maps<E::Values>, dates: usize) -> Maps<E::Values> {
        let channels = sequence.shape.channels / dates;
        let state = sequence.shape.with_channels(self.peepholes.shape.channels);
        let zeros = engine.upload(Maps { values: vec![0.0; state.pixels() * state.channels], shape: state });
        let (mut hidden, mut cell) = (zeros.clone(), zeros);
        for date in 0..dates {
            let both =
                engine.join(&[engine.channels(sequence, date * channels..(date + 1) * channels), hidden]);
            let gates =
                engine.convolve(&both, &Footprint::padded(SIDE), &self.gates, Activation::Linear, None);
            [hidden, cell] = engine.lstm_step(&gates, &cell, &self.peepholes);
        }
        hidden
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{BurnEngine, Dense, Native, Shape};

    /// The paper's equations in NumPy, with `scipy.signal.correlate2d(mode="same")` for `*`, on the inputs
    /// below: `scripts/conv_lstm_reference.py`.
    const EXPECTED: [f32; 9] =
        [-0.031045, 0.378314, 0.664608, 0.4181, 0.408274, -0.147954, 0.818922, 0.753695, 0.344823];

    fn last_hidden_state<E: Engine>(engine: &E) -> Vec<f32> {
        let wave = |count: usize, frequency: f32| {
            (0..count).map(|i| (frequency * i as f32).sin()).collect::<Vec<_>>()
        };
        let lstm = Lstm::<E> {
            gates: engine.weights(&Dense { weights: wave(9 * 2 * 4, 0.7), bias: wave(4, 0.3) }),
            peepholes: engine.upload(Maps { values: wave(27, 1.1), shape: Shape::squares(3, 3, 1) }),
        };
        let sequence = engine.upload(Maps { values: wave(27, 0.9), shape: Shape::squares(1, 3, 3) });
        engine.download(lstm.run(engine, &sequence, 3)).unwrap()
    }

    #[test]
    fn three_steps_equal_the_equations_worked_elsewhere() {
        for found in [last_hidden_state(&Native), last_hidden_state(&BurnEngine::new(&crate::Device::flex()))]
        {
            assert!(found.iter().zip(EXPECTED).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
        }
    }
}
