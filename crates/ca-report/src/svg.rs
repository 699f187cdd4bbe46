//! A drawing that grows downward, for the page or for a file of its own.

use std::fmt::Write;

use crate::text::{ems, escaped, fitted};

/// The size of lettering, in the drawing's units.
pub(crate) const FONT: f64 = 12.5;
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
        let mut lines = Vec::<String>::new();
        let limit = self.width / 10.0;
        for word in note.split_whitespace() {
            match lines.last_mut() {
                Some(line) if ems(line) + ems(word) < limit => *line += &format!(" {word}"),
                _ => lines.push(word.to_owned()),
            }
        }
        for line in lines {
            self.height += 14.0;
            let y = self.height;
            let line = fitted(&line, limit + 1.0);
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
    pub(crate) fn file(mut self, title: &str, footnote: Option<&str>) -> String {
        self.footnote(footnote.unwrap_or(""));
        let (top, heading) = match footnote {
            Some(_) => {
                let title = fitted(title, self.width / 15.0);
                (
                    36.0,
                    format!("<text x=\"12\" y=\"24\" font-size=\"15\" font-weight=\"bold\">{title}</text>\n"),
                )
            }
            None => (12.0, String::new()),
        };
        let (width, height) = ((self.width + 24.0).ceil(), (self.height + top + 12.0).ceil());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\" {LETTERING}>\n<title>{}</title>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n\
             {heading}<g transform=\"translate(12 {top})\">{}</g>\n</svg>\n",
            escaped(title),
            self.body
        )
    }
}
