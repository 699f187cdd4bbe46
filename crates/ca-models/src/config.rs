//! What the config of a kind of model must supply.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fitting::Fitting;
use crate::review::Review;
use crate::scorer::{AnyScorer, Scorer};
use crate::{Result, Training};

/// Settings by name: the serde form of a config, or of part of one.
pub(crate) type Table = serde_json::Map<String, Value>;

pub(crate) trait Config: Serialize + DeserializeOwned + Send + Sync + 'static {
    type Fitted: Scorer;

    /// Checks ranges, and finds the settings that others leave without effect.
    fn review(&self, review: &mut Review);

    /// Fails with the settings that are out of range.
    fn check_ranges(&self) -> Result<()> {
        let mut review = Review::default();
        self.review(&mut review);
        review.into_result()
    }

    /// Fails where `fit` would for want of data or for the size of a layer, finds the settings that the task leaves
    /// without effect, and gives about the bytes needed. The settings must be in range.
    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize>;

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted>;

    /// The side of the window behind a sample. A model without one counts as having Deep-CA's.
    fn window(&self) -> usize {
        19
    }

    fn training(&mut self) -> Option<&mut Training> {
        None
    }
}

/// A [`Config`] of any type.
pub(crate) trait AnyConfig: Send + Sync {
    fn to_table(&self) -> Table;
    /// The error is a value of the wrong type.
    fn changed(&self, changes: &Table) -> serde_json::Result<Arc<dyn AnyConfig>>;
    fn review(&self, review: &mut Review);
    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize>;
    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Arc<dyn AnyScorer>>;
    fn window(&self) -> usize;
}

/// In the serde form, `epochs` without `least_steps` stands for [`Training::with_epochs`].
#[derive(Deserialize)]
struct TrainingLength {
    epochs: Option<usize>,
    least_steps: Option<usize>,
}

impl<C: Config> AnyConfig for C {
    fn to_table(&self) -> Table {
        serde_json::to_value(self).and_then(Table::deserialize).expect("a config serialises as a table")
    }

    fn changed(&self, changes: &Table) -> serde_json::Result<Arc<dyn AnyConfig>> {
        let mut table = self.to_table();
        table.extend(changes.clone());
        let mut config = C::deserialize(table)?;
        if let Some(training) = config.training()
            && let TrainingLength { epochs: Some(epochs), least_steps: None } =
                Deserialize::deserialize(changes)?
        {
            *training = training.clone().with_epochs(epochs);
        }
        Ok(Arc::new(config))
    }

    fn review(&self, review: &mut Review) {
        Config::review(self, review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        Config::dry_run(self, fitting, review)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Arc<dyn AnyScorer>> {
        Ok(Arc::new(Config::fit(self, fitting)?))
    }

    fn window(&self) -> usize {
        Config::window(self)
    }
}
