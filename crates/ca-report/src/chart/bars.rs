//! Horizontal bars, with intervals.

use std::fmt::Write;

use super::axis::Axis;
use super::{WIDTH, swatches};
use crate::palette::hex;
use crate::svg::{Drawing, FONT};
use crate::text::{brief, ems, fitted, grouped};
use crate::{Table, Value};

const ROW: f64 = 27.0;

/// One bar of a [`Chart`](crate::Chart).
#[derive(Clone, Debug)]
pub struct Bar {
    name: String,
    value: Option<f64>,
    interval: Option<(f64, f64)>,
    is_reference: bool,
    /// What the value is the sum of, if it is stacked.
    parts: Vec<f64>,
}

impl Bar {
    /// A bar, or a dash if `value` is undefined.
    pub fn new(name: impl Into<String>, value: impl Into<Option<f64>>) -> Self {
        let value = value.into().filter(|value| value.is_finite());
        Self { name: name.into(), value, interval: None, is_reference: false, parts: Vec::new() }
    }

    pub(crate) fn stacked(name: impl Into<String>, parts: impl Into<Vec<f64>>) -> Self {
        let parts = parts.into();
        let bar = Self::new(name, parts.iter().sum::<f64>());
        Self { parts: if bar.value.is_some() { parts } else { Vec::new() }, ..bar }
    }

    /// Draws a line from the low to the high end of an interval over it.
    #[must_use]
    pub fn interval(self, ends: impl Into<Option<(f64, f64)>>) -> Self {
        Self { interval: ends.into().filter(|(low, high)| low.is_finite() && high.is_finite()), ..self }
    }

    /// Draws it grey, as a bar to judge the others by.
    #[must_use]
    pub fn reference(self) -> Self {
        Self { is_reference: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Bars {
    pub(super) bars: Vec<Bar>,
    /// The name and colour of each part of stacked bars.
    pub(super) parts: Vec<(String, [u8; 3])>,
    /// The name and value of a line across the bars.
    pub(super) line: Option<(String, f64)>,
}

pub(super) fn table(title: &str, label: &str, Bars { bars, parts, line }: &Bars) -> Table {
    let has_intervals = bars.iter().any(|bar| bar.interval.is_some());
    let ends = ["low", "high"].into_iter().filter(|_| has_intervals);
    let names = line.iter().map(|(name, _)| name.as_str()).chain(parts.iter().map(|(name, _)| name.as_str()));
    let mut table = Table::new(title, "", ["name", label].into_iter().chain(ends).chain(names));
    for bar in bars {
        let (low, high) = bar.interval.unzip();
        let ends = [low, high].into_iter().filter(|_| has_intervals);
        let rest = line.iter().map(|(_, value)| value).chain(&bar.parts).copied().map(Some);
        let figures = [bar.value].into_iter().chain(ends).chain(rest).map(|figure| Value::number(figure, 3));
        table.row([bar.name.as_str().into()].into_iter().chain(figures));
    }
    table
}

pub(super) fn draw(label: &str, Bars { bars, parts, line }: &Bars) -> Drawing {
    let ends = bars.iter().flat_map(|bar| bar.interval).flat_map(|(low, high)| [low, high]);
    let values = || bars.iter().flat_map(|bar| bar.value);
    let axis = Axis::covering(values().chain(ends).chain(line.iter().map(|line| line.1)).chain([0.0]), 5.0);
    let largest = values().map(f64::abs).fold(0.0, f64::max);
    let figure = |bar: &Bar| match bar.value {
        Some(value) if (1e-4..1e9).contains(&largest) => {
            grouped(value, (2.0 - largest.log10().floor()).max(0.0) as u8)
        }
        Some(value) => brief(value),
        None => "–".to_owned(),
    };
    let names = bars.iter().map(|bar| ems(&bar.name)).fold(0.0, f64::max).min(11.5);
    let figures = bars.iter().map(|bar| ems(&figure(bar))).fold(0.0, f64::max);
    let left = names * FONT + 10.0;
    let right = WIDTH - figures * FONT - 12.0;
    let bottom = ROW * bars.len() as f64 + 4.0;
    let x = |share: f64| left + share * (right - left);

    let mut drawing = Drawing::new(WIDTH, bottom + 40.0);
    for (share, label) in axis.ticks() {
        drawing.rect((x(share) - 0.5, 0.0), (1.0, bottom), if label == "0" { "#8a929c" } else { "#e6e8eb" });
        drawing.text(x(share), bottom + 15.0, "middle", &label);
    }
    drawing.text(x(0.5), bottom + 34.0, "middle", &fitted(label, (right - left + 60.0) / FONT));
    for (place, bar) in bars.iter().enumerate() {
        let middle = ROW * (place as f64 + 0.5) + 2.0;
        drawing.text(left - 8.0, middle + 4.0, "end", &fitted(&bar.name, names));
        drawing.text(WIDTH, middle + 4.0, "end", &figure(bar));
        let (zero, end) = (x(axis.share(0.0)), x(axis.share(bar.value.unwrap_or(0.0))));
        let colour = hex(if bar.is_reference { [0xc4, 0xc8, 0xce] } else { [0x4a, 0x9b, 0xd1] });
        drawing.rect((zero.min(end), middle - 8.0), ((end - zero).abs(), 16.0), &colour);
        let mut sum = 0.0;
        for (part, (_, colour)) in bar.parts.iter().zip(parts) {
            let start = x(axis.share(sum));
            sum += part;
            drawing.rect((start, middle - 8.0), (x(axis.share(sum)) - start, 16.0), &hex(*colour));
        }
        if let Some((low, high)) = bar.interval {
            let (low, high) = (x(axis.share(low)), x(axis.share(high)));
            _ = write!(
                drawing.body,
                "<path d=\"M{low:.1} {middle:.1}v4v-8v4H{high:.1}v4v-8\" fill=\"none\" stroke=\"#1c222b\"/>"
            );
        }
    }
    swatches(&mut drawing, parts);
    if let Some((name, value)) = line {
        let stroke = "stroke=\"#1c222b\" stroke-width=\"1.2\" stroke-dasharray=\"5 4\"";
        _ = write!(drawing.body, "<path d=\"M{:.1} 0V{bottom:.1}\" {stroke}/>", x(axis.share(*value)));
        drawing.key([(format!("<path d=\"M0 -4h18\" {stroke}/>"), name.as_str())].into_iter());
    }
    drawing
}
