//! The layout of `change.json`, in which classes go by their codes.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{ChangeAnalysis, IntervalChange, MapSummary};

const FORMAT: u32 = 1;

impl Serialize for ChangeAnalysis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let date = |map: &MapSummary| {
            json!({
                "year": map.year,
                "hectares": self.by_code(|class| map.hectares[class]),
                "landscape": self.by_code(|class| map.landscape[class]),
                "urban_landscape": map.urban_landscape,
            })
        };
        let record = json!({
            "format": FORMAT,
            "classes": self.legend,
            "dates": Vec::from_iter(self.dates.iter().map(date)),
            "uniform_intensity": self.uniform_intensity(),
            "intervals": Vec::from_iter(self.intervals.iter().map(|interval| self.interval(interval))),
            "whole": self.interval(&self.whole),
            "regions": self.regions,
        });
        record.serialize(serializer)
    }
}

impl ChangeAnalysis {
    fn by_code<T: Serialize>(&self, value: impl Fn(usize) -> T) -> Value {
        let classes = self.legend.classes().iter().enumerate();
        Value::Object(classes.map(|(index, class)| (class.code.to_string(), json!(value(index)))).collect())
    }

    fn by_codes<T: Serialize>(&self, value: impl Fn((usize, usize)) -> T) -> Value {
        self.by_code(|from| self.by_code(|to| value((from, to))))
    }

    fn interval(&self, IntervalChange { from, to, matrix, intensities, growth }: &IntervalChange) -> Value {
        json!({
            "from": from,
            "to": to,
            "hectares": self.by_codes(|pair| matrix.amounts()[pair]),
            "intensity": intensities.interval,
            "gain_intensity": self.by_code(|class| intensities.gain[class]),
            "loss_intensity": self.by_code(|class| intensities.loss[class]),
            "transition_gain_intensity": self.by_codes(|pair| intensities.transition_gain[pair]),
            "uniform_gain_intensity": self.by_code(|class| intensities.uniform_gain[class]),
            "transition_loss_intensity": self.by_codes(|pair| intensities.transition_loss[pair]),
            "uniform_loss_intensity": self.by_code(|class| intensities.uniform_loss[class]),
            "components": matrix.overall_components(),
            "components_by_class": self.by_code(|class| matrix.components(class)),
            "growth": growth,
        })
    }
}
