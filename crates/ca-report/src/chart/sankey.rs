//! A Sankey diagram of land that moves between classes.

use std::fmt::Write;

use ndarray::{Array2, Axis};

use super::{WIDTH, swatches};
use crate::palette::hex;
use crate::svg::Drawing;
use crate::text::escaped;
use crate::{Table, Value};

const HEIGHT: f64 = 250.0;
const NODE: f64 = 12.0;
const MARGIN: f64 = 12.0;

#[derive(Clone, Debug)]
pub(super) struct Sankey {
    pub(super) dates: Vec<String>,
    /// The name and colour of each class.
    pub(super) classes: Vec<(String, [u8; 3])>,
    /// For each interval, `[from, to]`.
    pub(super) flows: Vec<Array2<f64>>,
}

impl Sankey {
    pub(super) fn table(&self, title: &str, label: &str) -> Table {
        let mut table = Table::new(title, "", ["from", "to", "from class", "to class", label]);
        for (dates, flows) in self.dates.windows(2).zip(&self.flows) {
            for ((from, to), &flow) in flows.indexed_iter().filter(|(_, flow)| **flow > 0.0) {
                let names = [&dates[0], &dates[1], &self.classes[from].0, &self.classes[to].0];
                table.row(names.map(|name| name.as_str().into()).into_iter().chain([Value::number(flow, 1)]));
            }
        }
        table
    }

    pub(super) fn draw(&self) -> Drawing {
        // A class is as tall as what enters or what leaves it, whichever is more.
        let size = |date: usize, class: usize| {
            let sum = |interval: usize, axis| {
                self.flows.get(interval).map_or(0.0, |flows| flows.index_axis(axis, class).sum())
            };
            sum(date, Axis(0)).max(sum(date.wrapping_sub(1), Axis(1)))
        };
        let classes = 0..self.classes.len();
        let sizes =
            Array2::from_shape_fn((self.dates.len(), classes.len()), |(date, class)| size(date, class));
        let gap = (0.2 * HEIGHT / classes.len() as f64).min(8.0);
        let tallest = sizes.sum_axis(Axis(1)).fold(1e-100, |most: f64, &sum| most.max(sum));
        let scale = (HEIGHT - gap * classes.len() as f64) / tallest;
        let tops = |date: usize| -> Vec<f64> {
            let below = |top: &mut f64, size: &f64| Some(std::mem::replace(top, *top + size * scale + gap));
            sizes.row(date).iter().scan(0.0, below).collect()
        };
        let left = |date: usize| {
            MARGIN + (WIDTH - 2.0 * MARGIN - NODE) * date as f64 / self.flows.len().max(1) as f64
        };

        let mut drawing = Drawing::new(WIDTH, HEIGHT + 20.0);
        for (interval, flows) in self.flows.iter().enumerate() {
            let (mut leaving, mut entering) = (tops(interval), tops(interval + 1));
            let (start, end) = (left(interval) + NODE, left(interval + 1));
            let middle = (start + end) / 2.0;
            for ((from, to), flow) in flows.indexed_iter() {
                let width = flow * scale;
                let (y0, y1) = (leaving[from], entering[to]);
                leaving[from] += width;
                entering[to] += width;
                if width >= 0.05 {
                    _ = write!(
                        drawing.body,
                        "<path d=\"M{start:.1} {y0:.2}C{middle:.1} {y0:.2} {middle:.1} {y1:.2} {end:.1} {y1:.2}v{width:.2}\
                         C{middle:.1} {1:.2} {middle:.1} {0:.2} {start:.1} {0:.2}z\" fill=\"{2}\" fill-opacity=\".7\" \
                         stroke=\"#59626e\" stroke-width=\".2\"/>",
                        y0 + width,
                        y1 + width,
                        hex(self.classes[from].1)
                    );
                }
            }
        }
        for (date, name) in self.dates.iter().enumerate() {
            drawing.body += "<g stroke=\"#59626e\" stroke-width=\".5\">";
            for (class, top) in
                tops(date).into_iter().enumerate().filter(|&(class, _)| sizes[(date, class)] > 0.0)
            {
                drawing.rect(
                    (left(date), top),
                    (NODE, sizes[(date, class)] * scale),
                    &hex(self.classes[class].1),
                );
            }
            drawing.body += "</g>";
            drawing.text(left(date) + NODE / 2.0, HEIGHT + 13.0, "middle", &escaped(name));
        }
        swatches(&mut drawing, &self.classes);
        drawing
    }
}
