//! The controls that drive every map of a page: one menu, and one date.

use std::fmt::Write;

use crate::Map;
use crate::map::Date;
use crate::text::escaped;

/// An option of the page's menu.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    /// What the menu chooses.
    pub(crate) menu: &'static str,
    pub(crate) option: String,
    /// Whether its files are named without it, as the baseline's are.
    pub(crate) is_default: bool,
}

impl Choice {
    pub(crate) fn model(name: &str) -> Self {
        Self { menu: "Model", option: name.to_owned(), is_default: false }
    }
}

/// What the maps of a page have to choose from.
pub(crate) struct Controls<'a> {
    choices: Vec<&'a Choice>,
    dates: Vec<&'a Date>,
}

impl<'a> Controls<'a> {
    pub(crate) fn of(maps: &[&'a Map]) -> Self {
        let mut choices = Vec::<&Choice>::new();
        for choice in maps.iter().filter_map(|map| map.choice.as_ref()) {
            choices.extend((!choices.contains(&choice)).then_some(choice));
        }
        let mut dates = Vec::from_iter(maps.iter().flat_map(|map| map.dates()));
        dates.sort_by(|a, b| a.position.total_cmp(&b.position));
        dates.dedup_by_key(|date| date.position);
        Self { choices, dates }
    }

    /// The place of `option` in the menu, if there is a menu and it is there.
    pub(crate) fn place_of(&self, option: &str) -> Option<usize> {
        self.choices.iter().position(|own| own.option == option).filter(|_| self.choices.len() > 1)
    }

    /// The first stop of the slider that is not before `position`.
    pub(crate) fn stop_of(&self, position: f64) -> usize {
        self.dates.partition_point(|own| own.position < position)
    }

    /// `title`, with the option of `map` if there are several.
    pub(crate) fn titled(&self, title: &str, map: &Map) -> String {
        match map.choice.as_ref().filter(|_| self.choices.len() > 1) {
            Some(choice) => format!("{title}: {}", choice.option),
            None => title.to_owned(),
        }
    }

    pub(crate) fn menu_html(&self) -> String {
        let [first, _, ..] = self.choices[..] else { return String::new() };
        let mut html =
            format!("<label class=\"choice\"><span>{}</span><select autocomplete=\"off\">", first.menu);
        for choice in &self.choices {
            _ = write!(html, "<option>{}</option>", escaped(&choice.option));
        }
        html + "</select></label>"
    }

    pub(crate) fn slider_html(&self) -> String {
        let Some(last) = self.dates.len().checked_sub(1).filter(|&last| last > 0) else {
            return String::new();
        };
        let dates: String =
            self.dates.iter().map(|date| format!("<li>{}</li>", escaped(&date.label))).collect();
        let name = if self.dates[last].label.parse::<f64>().is_ok() { "Year" } else { "Step" };
        format!(
            "<div class=\"timeline\"><button type=\"button\">Play</button>\
             <input type=\"range\" aria-label=\"{name}\" autocomplete=\"off\" min=\"0\" max=\"{last}\" value=\"{last}\">\
             <output></output><ol hidden>{dates}</ol></div>"
        )
    }
}
