//! Charts, each of which can also give its figures as a table.

mod axis;
mod bars;
mod insets;
mod lines;
mod radar;
mod sankey;
mod series;
mod standard;

pub use bars::Bar;
use bars::Bars;
pub(crate) use insets::Insets;
use ndarray::Array2;
use sankey::Sankey;
pub use series::Series;

use crate::palette::hex;
use crate::svg::Drawing;
use crate::text::{escaped, prose};
use crate::{Table, Value};

const WIDTH: f64 = 380.0;

/// A chart, whose figures are saved beside it as CSV. Values that are not finite are left out.
///
/// ```
/// use ca_report::{Chart, Page, Series};
///
/// let trend = Series::new("trend", [(2020.0, 310.0), (2030.0, 365.0)]);
/// let chart = Chart::lines("Urban land", "year", "hectares", [trend]).caption("It grows by a sixth.");
/// assert_eq!(Page::new("Demand", "").chart(chart).render()[1].name, "figures/urban-land.svg");
/// ```
#[derive(Clone, Debug)]
pub struct Chart {
    pub(crate) title: String,
    caption: String,
    x_label: String,
    marks: Marks,
}

#[derive(Clone, Debug)]
enum Marks {
    Lines { y_label: String, series: Vec<Series>, y_reaches: Vec<f64> },
    Bars(Bars),
    Radar { spokes: Vec<String>, series: Vec<Series> },
    Sankey(Sankey),
    Insets(Insets),
}

impl Chart {
    /// Lines on shared axes, with a key of those that have names.
    pub fn lines(
        title: impl Into<String>,
        x_label: impl Into<String>,
        y_label: impl Into<String>,
        series: impl IntoIterator<Item = Series>,
    ) -> Self {
        let marks = Marks::Lines {
            y_label: y_label.into(),
            series: series.into_iter().collect(),
            y_reaches: Vec::new(),
        };
        Self::new(title, x_label, marks)
    }

    /// Horizontal bars from zero, top to bottom. `label` says what they measure.
    pub fn bars(
        title: impl Into<String>,
        label: impl Into<String>,
        bars: impl IntoIterator<Item = Bar>,
    ) -> Self {
        Self::stacked(title, label, Vec::new(), bars)
    }

    /// Bars made by [`Bar::stacked`], with the name and colour of each of their `parts`.
    pub(crate) fn stacked(
        title: impl Into<String>,
        label: impl Into<String>,
        parts: Vec<(String, [u8; 3])>,
        bars: impl IntoIterator<Item = Bar>,
    ) -> Self {
        Self::new(title, label, Marks::Bars(Bars { bars: bars.into_iter().collect(), parts, line: None }))
    }

    /// Closed lines around a centre. The `x` of a point is the number of its spoke, clockwise from 0 at the top.
    pub(crate) fn radar(title: &str, label: &str, spokes: Vec<String>, series: Vec<Series>) -> Self {
        Self::new(title, label, Marks::Radar { spokes, series })
    }

    /// The `flows` `[from, to]` among named and coloured `classes`, between each of `dates` and the next.
    pub(crate) fn sankey(
        title: &str,
        label: &str,
        dates: Vec<String>,
        classes: Vec<(String, [u8; 3])>,
        flows: Vec<Array2<f64>>,
    ) -> Self {
        Self::new(title, label, Marks::Sankey(Sankey { dates, classes, flows }))
    }

    pub(crate) fn insets(title: String, insets: Insets) -> Self {
        Self::new(title, "", Marks::Insets(insets))
    }

    fn new(title: impl Into<String>, x_label: impl Into<String>, marks: Marks) -> Self {
        Self { title: title.into(), caption: String::new(), x_label: x_label.into(), marks }
    }

    /// Draws a dashed line across bars at `value`, and gives it `name` in the key.
    #[must_use]
    pub(crate) fn with_line(mut self, name: &str, value: Option<f64>) -> Self {
        if let Marks::Bars(bars) = &mut self.marks {
            bars.line = value.filter(|value| value.is_finite()).map(|value| (name.to_owned(), value));
        }
        self
    }

    /// Puts a sentence on how to read it under the chart.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Makes the vertical axis of lines reach `value`, such as 0, or a top that several charts share.
    #[must_use]
    pub fn reaching(mut self, value: f64) -> Self {
        if let Marks::Lines { y_reaches, .. } = &mut self.marks {
            y_reaches.push(value);
        }
        self
    }

    pub(crate) fn html(&self) -> String {
        let title = escaped(&self.title);
        let svg = self.drawing().inline(&self.title);
        let caption = prose(&self.caption);
        format!("<figure class=\"chart\"><h3>{title}</h3>{svg}<p class=\"how\">{caption}</p></figure>")
    }

    pub(crate) fn drawing(&self) -> Drawing {
        match &self.marks {
            Marks::Lines { y_label, series, y_reaches } => {
                lines::draw(&self.x_label, y_label, series, y_reaches)
            }
            Marks::Bars(bars) => bars::draw(&self.x_label, bars),
            Marks::Radar { spokes, series } => radar::draw(&self.x_label, spokes, series),
            Marks::Sankey(sankey) => sankey.draw(),
            Marks::Insets(insets) => insets.draw(),
        }
    }

    /// The figures that it shows.
    pub(crate) fn table(&self) -> Table {
        let (title, label) = (&self.title, self.x_label.as_str());
        match &self.marks {
            Marks::Lines { y_label, series, .. } => {
                series::table(title, [label, y_label], series, |x| Value::number(x, 3))
            }
            Marks::Bars(bars) => bars::table(title, label, bars),
            Marks::Radar { spokes, series } => series::table(title, ["direction", label], series, |spoke| {
                spokes[spoke as usize].as_str().into()
            }),
            Marks::Sankey(sankey) => sankey.table(title, label),
            Marks::Insets(insets) => insets.table(title),
        }
    }
}

/// Adds a key of named colours.
fn swatches(drawing: &mut Drawing, colours: &[(String, [u8; 3])]) {
    let swatch = "<rect x=\"4\" y=\"-11\" width=\"13\" height=\"13\" stroke=\"#888\" stroke-width=\".5\"";
    let named = colours.iter().filter(|(name, _)| !name.is_empty());
    drawing.key(named.map(|(name, colour)| (format!("{swatch} fill=\"{}\"/>", hex(*colour)), name.as_str())));
}
