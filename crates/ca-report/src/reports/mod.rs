//! What the reports of a validation, a comparison and a forecast say.

mod comparison;
mod forecast;
mod run;
mod skill;
mod tables;
mod validation;
mod verdict;

pub(crate) use comparison::comparison;
pub(crate) use forecast::forecast;
pub(crate) use validation::validation;
