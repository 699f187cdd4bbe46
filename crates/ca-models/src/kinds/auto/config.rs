//! The settings of `auto`.

use serde::{Deserialize, Serialize};

use crate::Preset;

/// landca's default model: boosted trees and a small convolutional network on multi-scale features, blended with the
/// 7x7 null. It needs only two maps.
///
/// For each target, the log odds that a cell becomes it are
///
/// `z = b + s·((1 − a)·(T + m·R) + a·N + w·S)`
///
/// - `T` is from gradient boosting ([Friedman 2001](https://doi.org/10.1214/aos/1013203451)) of symmetric trees, on up
///   to four past periods pooled.
/// - `R` is the recent [growth ratio](ca_features::Feature::GrowthRatio) within about 16 cells, and `m` is
///   `growth_ratio_weight`.
/// - `N` is from a convolutional network. In scope `Urban` that is [`Pretrained`](crate::Pretrained), trained a little
///   further on the latest period. Otherwise it is trained from nothing, on a 7x7 window.
/// - `S` is the target's share of the 7x7 window, scaled to ±1.732.
/// - `w`, `s` and `b` are fitted on held-out blocks, and so is `a` unless the network is pretrained. With three or more
///   maps, `w` is also back-tested on the latest period.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{AutoConfig, ModelSettings};
///
/// let mut config = AutoConfig::default();
/// config.trees = 10;
/// config.tiles = 0;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!(fit.curves.len(), 1, "the trees; the network is not trained");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AutoConfig {
    /// The most cells to learn from, over all periods together, 20 to 5,000,000. Default: 300,000.
    pub samples: usize,
    /// The share of them that changed, 0.001 to 0.999. Default: 0.25.
    pub changed_share: f64,
    /// The most trees for a target, 1 to 10,000. With several targets, each gets half as many at twice the rate.
    /// Default: 300.
    pub trees: usize,
    /// The depth of each tree, 1 to 8. Default: 6.
    pub depth: usize,
    /// The learning rate of the boosting, 0.001 to 0.5. Default: 0.08.
    pub tree_rate: f64,
    /// What is added to the summed Hessian of each leaf, 0.01 to 1e6. Default: 50.
    pub ridge: f64,
    /// Whether, in scope `Urban`, the network starts from [pretrained](crate::Pretrained) weights. Default: true.
    pub pretrained: bool,
    /// The most tiles of 13x13 cells that the network trains on, up to 10,000,000, and no more than about one for every four samples
    /// of the latest period. Pretrained weights see an eighth as much land. With 0, they are used as they are, and there is no
    /// other network. Default: 9,000.
    pub tiles: usize,
    /// The weight, 0 to 1, of the local rate offset: a period's own growth ratio, added to the trees' log odds in
    /// training only. Default: 0.
    #[doc(alias = "rate_offset")]
    pub bursts: f64,
    /// The weight of the recent growth ratio in the trees' log odds, beyond what they learn of it, 0 to 10. Default: 0.
    pub growth_ratio_weight: f64,
    /// What is added to `w`, the fitted weight of the 7x7 share, 0 to 10. Default: 0.
    #[doc(alias = "shrinkage")]
    pub caution: f64,
    #[serde(default)]
    pub(crate) preset: Preset,
}

impl Default for AutoConfig {
    fn default() -> Self {
        Self {
            samples: 300_000,
            changed_share: 0.25,
            trees: 300,
            depth: 6,
            tree_rate: 0.08,
            ridge: 50.0,
            pretrained: true,
            tiles: 9000,
            bursts: 0.0,
            growth_ratio_weight: 0.0,
            caution: 0.0,
            preset: Preset::Default,
        }
    }
}

impl AutoConfig {
    /// The defaults. `auto` has no paper, but can be run beside the models that do.
    pub fn paper() -> Self {
        Self { preset: Preset::Paper, ..Self::default() }
    }
}
