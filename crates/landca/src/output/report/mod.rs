//! What the reports say. `ca-report` draws them.

mod comparison;
mod forecast;
mod run;
mod skill;
mod tables;
mod validation;
mod verdict;

use ca_report::Page;
pub(super) use comparison::comparison;
pub(super) use forecast::forecast;
pub(super) use validation::validation;

use super::Staged;
use crate::Result;

impl Staged<'_> {
    /// Writes `report.html`, with its figures and tables.
    pub(crate) fn page(&self, page: &Page) -> Result<()> {
        page.render().into_iter().try_for_each(|file| self.bytes(&file.name, file.text))
    }
}
