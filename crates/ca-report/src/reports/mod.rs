//! What the report of each command says.

mod change;
mod comparison;
mod forecast;
mod glossary;
mod overlays;
mod run;
mod skill;
mod tables;
mod validation;
mod verdict;

pub(crate) use change::{change, growth_map};
pub(crate) use comparison::comparison;
pub(crate) use forecast::forecast;
pub(crate) use validation::validation;
