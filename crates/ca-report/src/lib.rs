//! Land-change results as one self-contained HTML page, with its figures as SVG and PNG, and its tables as CSV and
//! a workbook.
//!
//! A [`ResultFolder`] writes the maps, figures and report of any result of `ca-study`: a validation, comparison,
//! forecast, sweep, calibration or benchmark, or an analysis of past change or of the drivers. It replaces no file that
//! landca did not write.
//!
//! For a page of one's own, build a [`Page`] from top to bottom, and [render](Page::render) it to files in memory. The page needs no
//! network, prints well and stays under 15 MB. Every string is treated as text, never as markup or a formula.
//!
//! ```
//! use ca_core::synthetic_city;
//! use ca_report::{Map, Page, Table, Tone};
//!
//! let city = synthetic_city(64, 1)?;
//! let (grid, legend, before, after) = (city.grid(), city.legend(), city.map(2000)?, city.map(2020)?);
//!
//! let mut page = Page::new("Demo city", "2000 to 2020");
//! page.verdict(Tone::Neutral, "The city has grown", ["Compare the two maps."]);
//! page.section("Maps").maps([
//!     Map::classes("Before", grid, legend, before)?,
//!     Map::growth("After", grid, legend, before, after)?,
//! ]);
//! page.section("Areas").table(Table::areas("Areas", grid, legend, &[("2000", before), ("2020", after)])?);
//!
//! let names: Vec<_> = page.render().into_iter().map(|file| file.name).collect();
//! assert_eq!(names, ["report.html", "figures/before.svg", "figures/after.svg", "tables/areas.csv"]);
//! # Ok::<(), ca_report::Error>(())
//! ```
//!
//! | To show | Use |
//! |---|---|
//! | A conclusion, key figures, notes, settings | [`Page`] |
//! | Land use, and how it changed | [`Map::classes`], [`Map::growth`], [`Map::change`] |
//! | Hits and misses | [`Map::outcomes`] |
//! | The step or year of change, with a slider | [`Map::timeline`] |
//! | Suitability, a probability or a difference | [`Map::quantity`], [`Ramp`] |
//! | Any other categories | [`Map::categories`], [`Category`] |
//! | One of several maps, from a menu | [`Panel::choice`] |
//! | Curves | [`Chart::lines`], [`Chart::toc`], [`Chart::reliability`], [`Chart::training`] |
//! | Values with intervals | [`Chart::bars`] |
//! | Figures in rows | [`Table`], [`Table::areas`], [`Table::transitions`] |
//! | Classes that have no colour | [`palette`] |
//!
//! Rasters are [`ndarray`] views indexed `(row, column)`, with row 0 in the north.

mod areas;
mod canvas;
mod chart;
mod controls;
mod map;
mod output;
mod page;
pub mod palette;
mod render;
mod reports;
mod svg;
mod table;
mod text;

pub use ca_core::{Error, Result};
pub use chart::{Bar, Chart, Series};
pub use map::{Category, Map, Panel, Ramp};
pub use output::{Contents, Obstacle, RUN_RECORD_FORMAT, ResultFolder, Staged, WriteError};
pub use page::{Page, Tone};
pub use render::RenderedFile;
pub use table::{Table, Value};
pub use text::grouped;
