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

/// Which of a run's two maps is for what.
const TWO_MAPS: &str = "Use the likeliest map (`simulated.tif`) to see which cells are most at risk, and the realisation \
    (`realisation.tif`), one random run that grows in patches as this city has, to see what the growth may look like.";
