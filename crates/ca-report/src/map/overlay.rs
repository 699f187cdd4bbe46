//! What is drawn over the maps of a page: lines, their labels and the north arrow.

use std::fmt::Write;

use ca_core::Zones;

use super::outline::{Outline, interiors};
use crate::controls::Choice;
use crate::palette::{INK, hex};
use crate::text::{ems, escaped, fitted};

/// The size of a label's letters, in pixels. `report.css` has it too.
pub(super) const LABEL_FONT: f64 = 11.0;
const LABEL_EMS: f64 = 14.0;
const MAX_DISTRICT_LABELS: usize = 80;
/// A district is labelled once it is about this many pixels across.
const MIN_DISTRICT_PIXELS: f64 = 24.0;

/// What a line stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Line {
    District,
    Boundary,
    Protected,
    Incentive,
    Planned,
}

impl Line {
    /// Its colour, and its width in pixels.
    pub(super) fn pen(self) -> ([u8; 3], f64) {
        match self {
            Self::District => ([0x3d, 0x45, 0x50], 0.6),
            Self::Boundary => (INK, 1.3),
            Self::Protected => ([0x00, 0x66, 0x3d], 1.3),
            Self::Incentive => ([0x76, 0x2a, 0xa8], 1.3),
            Self::Planned => ([0x00, 0x2f, 0xc2], 2.2),
        }
    }
}

#[derive(Clone, Debug)]
struct Label {
    text: String,
    /// In fractions of the map's width and height.
    place: [f64; 2],
    /// The least width of the map, in pixels, at which it is wanted.
    min_width: f64,
}

/// Lines with one entry in the key.
#[derive(Clone, Debug)]
pub(crate) struct Overlay {
    pub(super) name: String,
    pub(super) line: Line,
    /// SVG path data, in columns and rows.
    pub(super) path: String,
    labels: Vec<Label>,
    /// The options of the page's menu whose maps have it, or none if all maps do.
    pub(crate) options: Vec<String>,
}

impl Overlay {
    /// The outline of the cells that are `inside`, if there is one. `None` is a cell with no data.
    pub(crate) fn area(
        name: String,
        label: Option<&str>,
        line: Line,
        (rows, cols): (usize, usize),
        inside: impl Fn((usize, usize)) -> Option<bool>,
    ) -> Option<Self> {
        let outline = Outline::between((rows, cols), inside)?;
        let place = [outline.middle[0] / cols as f64, outline.middle[1] / rows as f64];
        let label = label.map(|text| Label { text: text.to_owned(), place, min_width: 0.0 });
        Some(Self::new(name, line, outline, Vec::from_iter(label)))
    }

    /// The borders between zones, with the names of the largest.
    pub(crate) fn districts(zones: &Zones, has_data: impl Fn((usize, usize)) -> bool) -> Option<Self> {
        let cells = zones.cells();
        let (rows, cols) = cells.dim();
        let zone = |cell| has_data(cell).then(|| cells[cell]);
        let mut found =
            Vec::from_iter(interiors((rows, cols), zones.names().len(), zone).into_iter().zip(zones.names()));
        found.retain(|(interior, _)| interior.cells > 0);
        found.sort_by_key(|(interior, _)| std::cmp::Reverse(interior.cells));
        let labels = found.into_iter().take(MAX_DISTRICT_LABELS).map(|(interior, name)| Label {
            text: name.clone(),
            place: [interior.place[0] / cols as f64, interior.place[1] / rows as f64],
            min_width: MIN_DISTRICT_PIXELS * cols as f64 / (interior.cells as f64).sqrt(),
        });
        Some(Self::new(
            "districts".to_owned(),
            Line::District,
            Outline::between((rows, cols), zone)?,
            labels.collect(),
        ))
    }

    fn new(name: String, line: Line, outline: Outline, labels: Vec<Label>) -> Self {
        let name = if outline.is_simplified { format!("{name} (simplified)") } else { name };
        Self { name, line, path: outline.path, labels, options: Vec::new() }
    }
}

/// A label, ready to draw.
pub(super) struct PlacedLabel {
    /// Escaped.
    pub(super) markup: String,
    pub(super) line: Line,
    pub(super) place: [f64; 2],
    /// In pixels.
    pub(super) half_width: f64,
    /// The least width of the map, in pixels, at which it is clear of the labels before it.
    pub(super) min_width: f64,
}

/// All that a page draws over its maps.
#[derive(Clone, Debug)]
pub(crate) struct Overlays {
    /// The rows and columns that the lines are in.
    pub(crate) shape: (usize, usize),
    /// In degrees clockwise from the top, if it is known.
    pub(crate) north: Option<f64>,
    /// From the lowest up.
    pub(crate) layers: Vec<Overlay>,
}

impl Default for Overlays {
    fn default() -> Self {
        Self { shape: (1, 1), north: Some(0.0), layers: Vec::new() }
    }
}

impl Overlays {
    /// Those of a map with this choice, each with its number.
    pub(super) fn of(&self, choice: Option<&Choice>) -> impl DoubleEndedIterator<Item = (usize, &Overlay)> {
        let layers = self.layers.iter().enumerate();
        layers.filter(move |(_, own)| {
            own.options.is_empty() || choice.is_some_and(|c| own.options.contains(&c.option))
        })
    }

    /// Their labels, the topmost layer's first, on a map that is `aspect` times as wide as it is high.
    pub(super) fn labels(&self, choice: Option<&Choice>, aspect: f64) -> Vec<PlacedLabel> {
        let mut placed = Vec::<PlacedLabel>::new();
        for (_, layer) in self.of(choice).rev() {
            for Label { text, place, min_width } in &layer.labels {
                let half_width = ems(text).min(LABEL_EMS) * LABEL_FONT / 2.0 + 2.0;
                let clear_of = |other: &PlacedLabel| {
                    let beside = (half_width + other.half_width) / (place[0] - other.place[0]).abs();
                    let below = 2.0 * LABEL_FONT * aspect / (place[1] - other.place[1]).abs();
                    Some(beside.min(below)).filter(|&width| width > other.min_width)
                };
                let min_width = placed.iter().filter_map(clear_of).fold(*min_width, f64::max);
                if min_width.is_finite() {
                    let markup = fitted(text, LABEL_EMS);
                    placed.push(PlacedLabel {
                        markup,
                        line: layer.line,
                        place: *place,
                        half_width,
                        min_width,
                    });
                }
            }
        }
        placed
    }

    /// An arrow and its letter, within 14 units of the origin.
    pub(super) fn north_arrow(&self) -> Option<String> {
        self.north.map(|angle| {
            format!(
                "<g transform=\"rotate({angle:.1})\" fill=\"#1c222b\"><path d=\"M0 -3l5 15l-5 -4l-5 4z\"/>\
                 <path d=\"M-2.6 -5.5v-7l5.2 7v-7\" fill=\"none\" stroke=\"#1c222b\" stroke-width=\"1.2\" \
                 stroke-linejoin=\"bevel\"/></g>"
            )
        })
    }

    /// Each path once, for the page's maps to refer to.
    pub(crate) fn definitions_html(&self) -> String {
        let mut html = "<svg class=\"definitions\" aria-hidden=\"true\"><defs>".to_owned();
        for (number, Overlay { path, .. }) in self.layers.iter().enumerate() {
            _ = write!(
                html,
                "<path id=\"line-{number}\" vector-effect=\"non-scaling-stroke\" d=\"{path}\"/>"
            );
        }
        html + "</defs></svg>"
    }

    /// The lines and labels of one map.
    pub(super) fn html(&self, choice: Option<&Choice>, aspect: f64) -> String {
        let lines = self
            .of(choice)
            .map(|(number, layer)| layer.line.strokes(&format!("href=\"#line-{number}\""), 1.0));
        let lines: String = lines.collect();
        if lines.is_empty() {
            return lines;
        }
        let (rows, cols) = self.shape;
        let mut html = format!(
            "<div class=\"overlay\" aria-hidden=\"true\"><svg viewBox=\"0 0 {cols} {rows}\" \
             preserveAspectRatio=\"none\">{lines}</svg>"
        );
        for PlacedLabel { markup, line, place, half_width, min_width } in self.labels(choice, aspect) {
            let [x, y] = place.map(|share| 100.0 * share);
            _ = write!(
                html,
                "<span{} style=\"--x:{x:.2}%;--y:{y:.2}%;--half:{half_width:.0}px;--from:{min_width:.0}px;color:{}\">\
                 {markup}</span>",
                if line == Line::District { "" } else { " class=\"above\"" },
                hex(line.pen().0),
            );
        }
        html + "</div>"
    }

    /// The key of the lines that every map has, or with a `choice`, of those that its maps add.
    pub(super) fn key_html(&self, choice: Option<&Choice>) -> String {
        let entry = |(_, layer): (_, &Overlay)| {
            let (colour, width) = layer.line.pen();
            format!(
                "<li><i style=\"border-top:{}px solid {}\"></i>{}</li>",
                width.ceil(),
                hex(colour),
                escaped(&layer.name)
            )
        };
        let layers = self.of(choice).filter(|(_, layer)| layer.options.is_empty() == choice.is_none());
        format!("<ul class=\"key lines\">{}</ul>", layers.map(entry).collect::<String>())
    }
}

impl Line {
    /// The path that `reference` points to, over a white edge. A pixel is `unit` long in the path's units.
    pub(super) fn strokes(self, reference: &str, unit: f64) -> String {
        let (colour, width) = self.pen();
        let stroke = |paint: &str, width: f64| {
            format!(
                "<use {reference} fill=\"none\" stroke-linejoin=\"bevel\" stroke-linecap=\"round\" {paint} \
                 stroke-width=\"{:.3}\"/>",
                width * unit
            )
        };
        stroke("stroke=\"#fff\" stroke-opacity=\".6\"", width + 1.2)
            + &stroke(&format!("stroke=\"{}\"", hex(colour)), width)
    }
}
