//! What the report of each command says.

mod benchmark;
mod calibration;
mod change;
mod comparison;
mod drivers;
mod forecast;
mod glossary;
mod influence;
mod insets;
mod overlays;
mod run;
mod skill;
mod sweep;
mod tables;
mod training;
mod validation;
mod verdict;

pub(crate) use benchmark::benchmark;
pub(crate) use calibration::calibration;
pub(crate) use change::{change, growth_map};
pub(crate) use comparison::comparison;
pub(crate) use drivers::drivers;
pub(crate) use forecast::forecast;
pub(crate) use sweep::sweep;
pub(crate) use validation::validation;

/// Which of a run's two maps is for what.
const TWO_MAPS: &str = "Use the likeliest map (`simulated.tif`) to see which cells are most at risk, and the realisation \
    (`realisation.tif`), one random run that grows in patches as this city has or, with no earlier map, as most do, to see what the growth may look like.";

const MOVING_MAPS: &str = "The maps move together. To zoom, double-click, pinch, or scroll with Ctrl held. Drag to pan, \
    with two fingers on a touch screen.";
