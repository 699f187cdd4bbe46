//! What a map's colours mean.

use std::fmt::Write;

use crate::palette::hex;
use crate::text::escaped;

/// A timeline with more dates than this has a bar for them in its key.
const MAX_NAMED_DATES: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Key {
    Categories(Vec<Category>),
    /// Categories, of which those from this index on are dates.
    Timeline(Vec<Category>, usize),
    /// Labels are evenly spaced from the first colour to the last.
    Ramp {
        colours: Vec<[u8; 3]>,
        labels: [String; 3],
        is_square_root: bool,
    },
}

/// An entry in a map's key.
#[derive(Clone, Debug, PartialEq)]
pub struct Category {
    pub(super) name: String,
    pub(super) colour: [u8; 3],
    pub(super) is_prominent: bool,
}

impl Category {
    /// A category with this red, green and blue. One with an empty name is drawn, but left out of the key.
    pub fn new(name: impl Into<String>, colour: [u8; 3]) -> Self {
        Self { name: name.into(), colour, is_prominent: false }
    }

    /// Rounds its area up to whole pixels in a downsampled picture, so that even one cell is drawn.
    #[must_use]
    pub fn prominent(self) -> Self {
        Self { is_prominent: true, ..self }
    }
}

/// A key as it is drawn.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub(super) named: Vec<&'a Category>,
    pub(super) bar: Vec<[u8; 3]>,
    /// Evenly spaced under the bar.
    pub(super) labels: Vec<&'a str>,
    /// A word on the bar's scale, or nothing.
    pub(super) scale: &'static str,
}

impl Key {
    pub(super) fn parts(&self) -> Parts<'_> {
        let (plain, dates) = match self {
            Self::Ramp { colours, labels, is_square_root } => {
                let labels = labels.iter().map(String::as_str).collect();
                let scale = if *is_square_root { "square-root scale" } else { "" };
                return Parts { bar: colours.clone(), labels, scale, ..Parts::default() };
            }
            Self::Timeline(all, first) if all.len() - first > MAX_NAMED_DATES => all.split_at(*first),
            Self::Categories(all) | Self::Timeline(all, _) => (&all[..], &[][..]),
        };
        Parts {
            named: plain.iter().filter(|category| !category.name.is_empty()).collect(),
            bar: dates.iter().map(|date| date.colour).collect(),
            labels: dates.first().into_iter().chain(dates.last()).map(|date| date.name.as_str()).collect(),
            scale: "",
        }
    }

    /// Whether it explains every colour of `other` too.
    pub(super) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Categories(own), Self::Categories(other)) => own.ends_with(other),
            _ => self == other,
        }
    }

    pub(super) fn html(&self) -> String {
        let Parts { named, bar, labels, scale } = self.parts();
        let swatch = |colour| format!("<i style=\"background:{}\"></i>", hex(colour));
        let mut html = String::new();
        if !bar.is_empty() {
            let bar: String = bar.into_iter().map(swatch).collect();
            let labels: String =
                labels.iter().map(|label| format!("<span>{}</span>", escaped(label))).collect();
            _ = write!(html, "<div class=\"ramp\"><div>{bar}</div><div>{labels}</div><p>{scale}</p></div>");
        }
        html += "<ul class=\"key\">";
        for own in named {
            _ = write!(html, "<li>{}{}</li>", swatch(own.colour), escaped(&own.name));
        }
        html + "</ul>"
    }
}
