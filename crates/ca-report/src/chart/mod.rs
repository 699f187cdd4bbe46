//! Line charts and bar charts.

mod axis;
mod bars;
mod lines;
mod standard;

pub use bars::Bar;
pub use lines::Series;

use crate::svg::Drawing;
use crate::text::{escaped, prose};

const WIDTH: f64 = 380.0;

/// A chart. Values that are not finite are left out.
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
    Bars(Vec<Bar>),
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
        Self { title: title.into(), caption: String::new(), x_label: x_label.into(), marks }
    }

    /// Horizontal bars from zero, top to bottom. `label` says what they measure.
    pub fn bars(
        title: impl Into<String>,
        label: impl Into<String>,
        bars: impl IntoIterator<Item = Bar>,
    ) -> Self {
        let marks = Marks::Bars(bars.into_iter().collect());
        Self { title: title.into(), caption: String::new(), x_label: label.into(), marks }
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
        }
    }
}
