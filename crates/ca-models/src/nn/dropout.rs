//! Dropout that one seed repeats.

use burn::module::Module;
use ca_core::Stream;

use super::{Initialiser, Maps};
use crate::Phase;

/// In [training](Maps::in_phase), sets values to 0 at random and scales up the rest
/// ([Srivastava et al. 2014](https://jmlr.org/papers/v15/srivastava14a.html)). Otherwise it does nothing.
///
/// Burn's `Dropout` draws from a generator that all threads share, so two fits at once would change each other.
#[derive(Module, Debug)]
pub struct Dropout {
    probability: f32,
    #[module(skip)]
    stream: Stream,
}

impl Initialiser {
    /// Dropout of each value with this `probability`, from 0 to below 1.
    pub fn dropout(&mut self, probability: f32) -> Dropout {
        Dropout { probability, stream: self.next_stream() }
    }
}

impl Dropout {
    /// Applies it. The shape stays.
    pub fn forward(&self, maps: Maps) -> Maps {
        let (Phase::Training(step), true) = (maps.phase, self.probability > 0.0) else { return maps };
        let draws = step.split(self.stream.bits(0));
        let factor = |i| f32::from(draws.uniform(i as u64) > self.probability) / (1.0 - self.probability);
        let dims = maps.dims();
        let mask = maps.device.upload((0..dims.iter().product::<usize>()).map(factor).collect(), dims);
        maps.map(|values| values * mask)
    }
}
