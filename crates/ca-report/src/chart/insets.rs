//! Small maps of one place, side by side.

use std::fmt::Write;

use ndarray::Array2;

use super::{WIDTH, swatches};
use crate::Table;
use crate::palette::hex;
use crate::svg::{Drawing, FONT};
use crate::text::fitted;

const ACROSS: usize = 3;
const GAP: f64 = 7.0;
const HEADING: f64 = 18.0;

#[derive(Clone, Debug)]
pub(crate) struct Insets {
    /// The name and colour of each category. One with no name is left out of the key and the table.
    pub(crate) categories: Vec<(String, [u8; 3])>,
    /// The name of each map, and its indices into `categories`. Other values are blank.
    pub(crate) maps: Vec<(String, Array2<u8>)>,
    /// A last map, of the whole area, which the table leaves out.
    pub(crate) locator: Array2<u8>,
    /// A cell's height over its width.
    pub(crate) aspect: f64,
}

impl Insets {
    pub(super) fn table(&self, title: &str) -> Table {
        let mut table = Table::new(title, "", ["map", "class", "cells"]);
        for (name, map) in &self.maps {
            for (index, (category, _)) in
                (0..=u8::MAX).zip(&self.categories).filter(|(_, own)| !own.0.is_empty())
            {
                let cells = map.iter().filter(|&&own| own == index).count() as u64;
                table.row([name.as_str().into(), category.as_str().into(), cells.into()]);
            }
        }
        table
    }

    pub(super) fn draw(&self) -> Drawing {
        let side = (WIDTH - GAP * (ACROSS - 1) as f64) / ACROSS as f64;
        let row_height = HEADING + side + GAP;
        let mut drawing = Drawing::new(WIDTH, (self.maps.len() + 1).div_ceil(ACROSS) as f64 * row_height);
        let maps =
            self.maps.iter().map(|(name, map)| (name.as_str(), map)).chain([("location", &self.locator)]);
        for (place, (name, map)) in maps.enumerate() {
            let left = (place % ACROSS) as f64 * (side + GAP);
            let top = (place / ACROSS) as f64 * row_height + HEADING;
            drawing.text(left, top - 5.0, "start", &fitted(name, side / FONT));
            let scale = side / (map.ncols() as f64).max(map.nrows() as f64 * self.aspect);
            _ = write!(
                drawing.body,
                "<g transform=\"translate({left:.1} {top:.1}) scale({scale:.4} {:.4})\" shape-rendering=\"crispEdges\">",
                scale * self.aspect
            );
            let mut runs = vec![String::new(); 256];
            for (row, line) in map.outer_iter().enumerate() {
                let mut col = 0;
                for run in line.to_vec().chunk_by(u8::eq) {
                    _ = write!(runs[usize::from(run[0])], "M{col} {row}h{0}v1h-{0}", run.len());
                    col += run.len();
                }
            }
            for ((_, colour), runs) in self.categories.iter().zip(runs).filter(|(_, runs)| !runs.is_empty()) {
                _ = write!(drawing.body, "<path fill=\"{}\" d=\"{runs}\"/>", hex(*colour));
            }
            drawing.body += "</g>";
        }
        swatches(&mut drawing, &self.categories);
        drawing
    }
}
