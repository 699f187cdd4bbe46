//! A drawing that grows downward, for the page or for a file of its own.

use std::fmt::Write;

use crate::text::{ems, escaped, fitted, wrapped};

/// The size of lettering, in the drawing's units.
pub(crate) const FONT: f64 = 12.5;
/// The space beside a drawing in its file.
pub(crate) const MARGIN: f64 = 12.0;
const LETTERING: &str = "font-family=\"Helvetica,Arial,sans-serif\" font-size=\"12.5\" fill=\"#1c222b\"";

pub(crate) struct Drawing {
    pub(crate) width: f64,
    pub(crate) height: f64,
    pub(crate) body: String,
}

impl Drawing {
    pub(crate) fn new(width: f64, height: f64) -> Self {
        Self { width, height, body: String::new() }
    }

    /// `markup` is already escaped.
    pub(crate) fn text(&mut self, x: f64, y: f64, anchor: &str, markup: &str) {
        _ = write!(self.body, "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{markup}</text>");
    }

    pub(crate) fn rect(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), fill: &str) {
        _ = write!(
            self.body,
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{fill}\"/>"
        );
    }

    /// Adds rows of names, each after a symbol that is drawn from 0 to 18 across and about 4 above the baseline.
    pub(crate) fn key<'a>(&mut self, entries: impl Iterator<Item = (String, &'a str)>) {
        let mut x = f64::INFINITY;
        let top = self.height;
        for (symbol, name) in entries {
            let width = 23.0 + ems(name) * FONT;
            if x + width > self.width {
                (x, self.height) = (0.0, self.height + 19.0);
            }
            let y = self.height - 3.0;
            let name = fitted(name, (self.width - 23.0) / FONT);
            _ = write!(
                self.body,
                "<g transform=\"translate({x:.1} {y:.1})\">{symbol}<text x=\"23\">{name}</text></g>"
            );
            x += width + 14.0;
        }
        self.height += if self.height > top { 4.0 } else { 0.0 };
    }

    /// Adds small print, wrapped between words.
    pub(crate) fn footnote(&mut self, note: &str) {
        for line in wrapped(note, self.width / 10.0) {
            self.height += 14.0;
            let y = self.height;
            let line = escaped(&line);
            _ = write!(self.body, "<text y=\"{y:.1}\" font-size=\"10\" fill=\"#59626e\">{line}</text>");
        }
    }

    pub(crate) fn inline(&self, title: &str) -> String {
        let Self { width, height, body } = self;
        let title = escaped(title);
        format!(
            "<svg role=\"img\" aria-label=\"{title}\" viewBox=\"0 0 {width} {height}\" {LETTERING}>{body}</svg>"
        )
    }

    /// With no `footnote` it has no heading either, as a journal sets its own caption.
    /// With a title above it and small print below; or with no `footnote`, neither, as a journal sets its own caption.
    pub(crate) fn figure(self, title: &str, footnote: Option<&str>) -> Figure {
        self.figure_beside(title, footnote, 0.0)
    }

    /// The same, with `room` left at the right of the title.
    pub(crate) fn figure_beside(mut self, title: &str, footnote: Option<&str>, room: f64) -> Figure {
        self.footnote(footnote.unwrap_or(""));
        let mut body = format!("<title>{}</title>\n", escaped(title));
        let mut baseline = 5.0;
        // Bold letters are about a tenth wider.
        for line in footnote.map(|_| wrapped(title, (self.width - room) / 16.5)).unwrap_or_default() {
            baseline += 19.0;
            let line = escaped(&line);
            _ = writeln!(
                body,
                "<text x=\"{MARGIN}\" y=\"{baseline}\" font-size=\"15\" font-weight=\"bold\">{line}</text>"
            );
        }
        let top: f64 = MARGIN + if room > 0.0 { f64::max(baseline, 24.0) } else { baseline };
        _ = writeln!(body, "<g transform=\"translate({MARGIN} {top})\">{}</g>", self.body);
        Figure {
            width: (self.width + 2.0 * MARGIN).ceil(),
            height: (top + self.height + MARGIN).ceil(),
            top,
            body,
        }
    }

    /// With nothing around it.
    pub(crate) fn bare(self) -> Figure {
        Figure { width: self.width, height: self.height, top: 0.0, body: self.body }
    }
}

/// A drawing that is complete in itself.
pub(crate) struct Figure {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// Where the drawing starts, under the title.
    pub(crate) top: f64,
    body: String,
}

impl Figure {
    /// As an SVG file.
    pub(crate) fn file(&self) -> String {
        self.on("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n")
    }

    pub(crate) fn without_background(&self) -> String {
        self.on("")
    }

    fn on(&self, background: &str) -> String {
        let Self { width, height, body, .. } = self;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\" {LETTERING}>\n{background}{body}</svg>\n"
        )
    }
}
