//! Which changes are modelled.

use serde::{Deserialize, Serialize};

use crate::{ClassSet, Legend, Result, Role, Transitions};

/// Which changes a model learns and a simulation makes. [`Transitions`] spells them out for a legend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// Gains of urban land, and no loss.
    #[default]
    Urban,
    /// Change between any classes.
    All,
}

impl Scope {
    /// What a cell can become, one *target* for each column of suitability: all urban classes as one, or
    /// each class in code order.
    ///
    /// # Errors
    /// [`Error::NoUrbanClass`](crate::Error::NoUrbanClass) for scope `Urban` and a legend without one.
    pub fn targets(self, legend: &Legend) -> Result<Vec<ClassSet>> {
        Ok(Transitions::new(self, legend)?.targets().to_vec())
    }

    /// The classes whose roles let their cells change.
    pub fn sources(self, legend: &Legend) -> ClassSet {
        let roles: &[Role] = match self {
            Self::Urban => &[Role::Open],
            Self::All => &[Role::Open, Role::Urban, Role::Water],
        };
        (0..=u8::MAX).zip(legend.classes()).filter(|(_, c)| roles.contains(&c.role)).map(|(i, _)| i).collect()
    }
}

impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Urban => "urban",
            Self::All => "all",
        })
    }
}
