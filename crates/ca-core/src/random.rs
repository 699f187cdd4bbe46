//! Random draws that do not depend on the order in which they are made.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// A source of random draws keyed by seed and purpose, and further by step and cell.
///
/// A draw is a hash of its key (the SplitMix64 finaliser), so one seed gives one result at any thread count,
/// and extra draws for one purpose leave the others alone.
///
/// ```
/// use ca_core::Stream;
///
/// let step_three = Stream::new(7, "random term").split(3);
/// assert_eq!(step_three.uniform(120), step_three.uniform(120));
/// assert_ne!(step_three.uniform(120), step_three.uniform(121));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(u64);

impl Stream {
    /// The stream for one `purpose` under `seed`.
    pub fn new(seed: u64, purpose: &str) -> Self {
        purpose.bytes().fold(Self(0).split(seed), |stream, byte| stream.split(byte.into()))
    }

    /// The stream whose [bits](Stream::bits) for a cell decide between equal scores.
    pub fn ties(seed: u64) -> Self {
        Self::new(seed, "ties").split(0)
    }

    /// An independent stream for a step, a run or a class.
    #[must_use]
    #[inline]
    pub fn split(self, key: u64) -> Self {
        Self(self.bits(key))
    }

    /// 64 random bits for `key`.
    #[inline]
    pub fn bits(self, key: u64) -> u64 {
        let mut x = self.0.wrapping_add(key.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    }

    /// A uniform draw on (0, 1] for `key`.
    #[inline]
    pub fn uniform(self, key: u64) -> f32 {
        ((self.bits(key) >> 40) + 1) as f32 / (1 << 24) as f32
    }

    /// A sequential generator, for work done on one thread.
    pub fn rng(self) -> impl rand::Rng + Send + use<> {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_are_uniform_and_neighbouring_seeds_are_unrelated() {
        let (a, b) = (Stream::new(1, "test"), Stream::new(2, "test"));
        let mean = |f: &dyn Fn(u64) -> f32| (0..100_000).map(|key| f64::from(f(key))).sum::<f64>() / 1e5;
        assert!((mean(&|key| a.uniform(key)) - 0.5).abs() < 0.005);
        assert!((mean(&|key| a.uniform(key) * b.uniform(key)) - 0.25).abs() < 0.005);
        assert!((mean(&|key| a.uniform(key + 1) * b.uniform(key)) - 0.25).abs() < 0.005);
    }
}
