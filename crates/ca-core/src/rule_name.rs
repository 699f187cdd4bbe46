//! The automaton's settings in a few words.

use std::fmt::{Display, Formatter, Result};

use serde_json::{Value, json};

use crate::{AutomatonSettings, Rule};

/// The name of the nearest [`Rule`], and each setting that differs from that rule's.
///
/// ```
/// use ca_core::{AutomatonSettings, Neighbourhood, Rule};
///
/// assert_eq!(AutomatonSettings::from(Rule::DeepCa).to_string(), "deep-ca");
/// let changed = AutomatonSettings { floor: Some(0.1), steps: None, ..Rule::Cnn.into() };
/// assert_eq!(changed.to_string(), "cnn, floor 0.1, steps not set");
/// let wide = AutomatonSettings { neighbourhood: Some(Neighbourhood::moore(5)?), ..Default::default() };
/// assert_eq!(wide.to_string(), "plain, neighbourhood 11x11");
/// # Ok::<(), ca_core::Error>(())
/// ```
impl Display for AutomatonSettings {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let own = json!(self);
        let words = |rule: Rule| {
            let base = json!(Self::from(rule));
            let differing =
                own.as_object().into_iter().flatten().filter(|(key, value)| base[*key] != **value);
            let unset = base.as_object().into_iter().flatten().filter(|(key, _)| own.get(key).is_none());
            let differences = differing
                .chain(unset.map(|(key, _)| (key, &Value::Null)))
                .map(|(key, value)| phrase(key, value));
            Vec::from_iter([plain(&json!(rule))].into_iter().chain(differences))
        };
        let rules = [Rule::Plain, Rule::Mscnn, Rule::DeepCa, Rule::Cnn, Rule::Ann];
        f.pad(&rules.into_iter().map(words).min_by_key(Vec::len).expect("there are rules").join(", "))
    }
}

fn phrase(key: &str, value: &Value) -> String {
    match (value, value["moore"].as_u64()) {
        (_, Some(radius)) => format!("{key} {0}x{0}", 2 * radius + 1),
        (Value::Null, _) => format!("{key} not set"),
        // Costs and weights are by class index, which would tell a reader nothing.
        (Value::Array(_), _) => format!("with {key}"),
        _ => format!("{key} {}", plain(value)),
    }
}

fn plain(value: &Value) -> String {
    value.as_f64().map_or_else(|| value.to_string().replace(['"', '{', '}'], ""), |number| number.to_string())
}
