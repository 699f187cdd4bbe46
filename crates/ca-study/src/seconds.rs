//! Where the time of a run went.

use std::time::Instant;

use serde::Serialize;

/// Wall-clock seconds by stage. On several threads, a validation or forecast does other work beside the fit and the
/// automaton, such as the null models, which lengthens those stages. A comparison does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Reading and aligning the study's files.
    pub read: f64,
    /// Fitting the model.
    pub fit: f64,
    /// Scoring cells at the start date.
    pub predict: f64,
    /// Running the automaton.
    pub allocate: f64,
    /// Scoring the result, and measuring each driver's influence.
    pub score: f64,
}

impl std::ops::Add for Seconds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            read: self.read + other.read,
            fit: self.fit + other.fit,
            predict: self.predict + other.predict,
            allocate: self.allocate + other.allocate,
            score: self.score + other.score,
        }
    }
}

/// Does `work`, and adds its time to `seconds`.
pub(crate) fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    *seconds += began.elapsed().as_secs_f64();
    result
}
