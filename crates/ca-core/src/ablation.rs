//! Fitting a model without some of the drivers.

use std::sync::Arc;

use crate::{Error, Fit, Learner, Progress, Result, Task, suggest_name};

/// A learner that is not shown the drivers of these `names`.
pub(crate) struct WithoutDrivers {
    pub(crate) learner: Arc<dyn Learner>,
    pub(crate) names: Vec<String>,
}

impl Learner for WithoutDrivers {
    fn fit(&self, task: &Task, progress: Progress<'_>) -> Result<Fit> {
        self.learner.fit(&task.without_drivers(&self.names), progress)
    }

    fn check(&self, task: &Task) -> Result<()> {
        let known = || task.history().drivers().iter().map(|driver| driver.name());
        if let Some(name) = self.names.iter().find(|name| known().all(|known| known != *name)) {
            let expected =
                format!("a driver that is known in {}; {}", task.period().1, suggest_name(name, known()));
            return Err(Error::setting("without", name, expected));
        }
        self.learner.check(&task.without_drivers(&self.names))
    }

    fn memory(&self, task: &Task) -> u64 {
        self.learner.memory(&task.without_drivers(&self.names))
    }

    fn sample_radius(&self) -> usize {
        self.learner.sample_radius()
    }
}
