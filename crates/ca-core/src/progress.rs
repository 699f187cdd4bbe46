//! Progress out, cancellation in.

use std::ops::ControlFlow;

use crate::{Error, Result};

type Callback<'a> = dyn Fn(&str, u64, u64) -> ControlFlow<()> + Sync + 'a;

/// Where long work reports how far it is, and learns whether to stop.
///
/// ```
/// use std::ops::ControlFlow;
/// use ca_core::Progress;
///
/// let stop_early = |_: &str, done, _| if done < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
/// assert!(Progress::new(&stop_early).report("training", 4, 10).is_ok());
/// assert!(Progress::new(&stop_early).report("training", 5, 10).is_err());
/// ```
#[derive(Clone, Copy)]
pub struct Progress<'a>(Option<&'a Callback<'a>>);

impl<'a> Progress<'a> {
    /// Reports to nobody and never cancels.
    pub const NONE: Self = Self(None);

    /// Calls `callback(stage, done, total)`, from any thread. `Break` cancels the work.
    pub fn new(callback: &'a Callback<'a>) -> Self {
        Self(Some(callback))
    }

    /// Says that `done` of the `total` units of `stage` are finished.
    ///
    /// # Errors
    /// [`Error::Cancelled`] if the callback asks to stop.
    pub fn report(self, stage: &str, done: usize, total: usize) -> Result<()> {
        match self.0.map(|callback| callback(stage, done as u64, total as u64)) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for Progress<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
