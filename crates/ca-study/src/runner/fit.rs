//! Getting a method's model.

use ca_core::{Fit, Method, ModelSource, Progress, Result, Task};

/// Fits the method's model, unless it is ready. The method must have passed [`check`](super::check) with this
/// `task`.
pub(crate) fn fit(method: &Method, task: Option<&Task>, progress: Progress<'_>) -> Result<Fit> {
    match method.source() {
        ModelSource::Learned(learner) => {
            learner.fit(task.expect("a learner with no task was refused"), progress)
        }
        ModelSource::Ready(model) => Ok(Fit::new(model.clone())),
    }
}
