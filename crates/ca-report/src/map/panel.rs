//! Maps on the page.

use std::fmt::Write;

use super::dates::Dates;
use super::picture::Encoded;
use super::{Map, Overlays, Picture, scale_bar};
use crate::controls::Controls;
use crate::text::{escaped, prose};

/// A place on the page for one [`Map`], or for a menu of them.
#[derive(Clone, Debug)]
pub struct Panel(pub(crate) Vec<Map>);

impl Panel {
    /// Shows the first of `maps`, with a menu of their titles if there are several. Each is printed, and saved as a
    /// figure.
    pub fn choice(maps: impl IntoIterator<Item = Map>) -> Self {
        Self(maps.into_iter().collect())
    }

    pub(crate) fn has_dates(&self) -> bool {
        self.0.iter().any(|map| !map.dates().is_empty())
    }

    /// The maps that the panel's own menu chooses from: those that the page's controls do not.
    fn own_options(&self) -> Vec<&Map> {
        let is_own = |map: &&Map| map.choice.is_none() && !matches!(map.dates, Dates::One(_));
        Some(Vec::from_iter(self.0.iter().filter(is_own))).filter(|maps| maps.len() > 1).unwrap_or_default()
    }

    /// The map that is shown before anything is chosen.
    fn first_shown(&self) -> usize {
        let is_alike = |map: &Map| matches!(map.dates, Dates::One(_)) && map.choice == self.0[0].choice;
        self.0.iter().rposition(is_alike).unwrap_or(0)
    }
}

impl From<Map> for Panel {
    fn from(map: Map) -> Self {
        Self(vec![map])
    }
}

/// Panels side by side. `pictures` yields one for each of their maps, in order. `slider` goes under those with dates.
pub(crate) fn panels_html<'a>(
    panels: &[Panel],
    pictures: &mut impl Iterator<Item = &'a Picture>,
    controls: &Controls<'_>,
    overlays: &Overlays,
    slider: &str,
) -> String {
    let maps = || panels.iter().flat_map(|panel| &panel.0);
    // A key that holds all the others is shown once, under the row, while the maps are side by side.
    let shared = maps().map(|map| &map.key).max_by_key(|key| key.parts().named.len());
    let shared = shared.filter(|widest| panels.len() > 1 && maps().all(|map| widest.covers(&map.key)));
    let common_lines = overlays.key_html(None);
    let columns = if panels.len() == 4 { 2 } else { panels.len().min(3) };
    let class = if shared.is_some() { " one-key" } else { "" };
    let mut html = format!("<div class=\"maps{class}\"><div class=\"row of-{columns}\">");
    for panel in panels {
        html += "<figure class=\"panel\">";
        let first_shown = panel.first_shown();
        for (place, (map, picture)) in panel.0.iter().zip(pictures.by_ref()).enumerate() {
            let title = controls.titled(&map.title, map);

            _ = write!(
                html,
                "<div class=\"layer\"{}{}><h3>{}</h3>{}<div class=\"notes\"><div class=\"own-key\">{}{common_lines}</div>{}\
                 <p class=\"how\">{} <em>{}</em></p></div></div>",
                map.attributes(controls),
                if place == first_shown { "" } else { " hidden" },
                map.heading(&title),
                map.view_html(&escaped(&title), picture, overlays),
                map.key.html(),
                map.choice.as_ref().map(|own| overlays.key_html(Some(own))).unwrap_or_default(),
                prose(&map.caption),
                map.downsampling_note(picture.finest.cells_per_side),
            );
        }
        let slider = if panel.has_dates() { slider } else { "" };
        _ = write!(
            html,
            "<div class=\"controls\">{}{slider}</div></figure>",
            menu_html(&panel.own_options())
        );
    }
    let shared = shared.map(|key| key.html() + &common_lines).unwrap_or_default();
    html + &format!("</div><div class=\"shared-key\">{shared}</div></div>")
}

/// A menu that is labelled by the words that all the titles start with, and lists the rest of each.
fn menu_html(maps: &[&Map]) -> String {
    let Some(first) = maps.first().map(|map| &map.title) else { return String::new() };
    let mut starts = first.rmatch_indices(' ').map(|(end, _)| &first[..=end]);
    let start = starts.find(|start| maps.iter().all(|map| map.title.starts_with(start))).unwrap_or("");
    let options = maps.iter().map(|map| format!("<option>{}</option>", escaped(&map.title[start.len()..])));
    let label = if start.is_empty() { format!("Instead of {first}") } else { start.trim_end().to_owned() };
    format!(
        "<label><span>{}</span><select autocomplete=\"off\">{}</select></label>",
        escaped(&label),
        options.collect::<String>()
    )
}

impl Map {
    /// What `report.js` needs to know to follow the controls.
    fn attributes(&self, controls: &Controls<'_>) -> String {
        let mut html = String::new();
        if let Some(place) = self.choice.as_ref().and_then(|choice| controls.place_of(&choice.option)) {
            _ = write!(html, " data-option=\"{place}\"");
        }
        let stops = Vec::from_iter(self.dates().iter().map(|date| controls.stop_of(date.position)));
        match &self.dates {
            Dates::Timeless => {}
            Dates::One(_) => _ = write!(html, " data-stop=\"{}\"", stops[0]),
            Dates::Many { origins, .. } => {
                let entries = (self.colours.len() - origins.len()..).zip(origins);
                let origins = entries.map(|(entry, own)| [entry, own.earlier.into(), stops[own.date]]);
                _ = write!(html, " data-stops=\"{stops:?}\" data-origins=\"{:?}\"", Vec::from_iter(origins));
            }
        }
        html
    }

    /// `title`, marked where it has the last date, which the slider then changes.
    fn heading(&self, title: &str) -> String {
        let before = self.title_without_date();
        let date = &self.title[before.len()..];
        let date = if date.is_empty() {
            String::new()
        } else {
            format!("<span class=\"date\">{}</span>", escaped(date))
        };
        escaped(before) + &date + &escaped(&title[self.title.len()..])
    }

    /// `title` is already escaped.
    fn view_html(&self, title: &str, picture: &Picture, overlays: &Overlays) -> String {
        let (width, height) = self.extent;
        let aspect = (width / height).clamp(0.75, 2.5);
        let across = width.max(height * aspect);
        let (share, label) = scale_bar(across);
        let size =
            format!("width:{:.3}%;height:{:.3}%", 100.0 * width / across, 100.0 * height * aspect / across);
        let image = |Encoded { url, shape, .. }: &Encoded| {
            format!("<img alt=\"{title}\" draggable=\"false\" data-cols=\"{}\" src=\"{url}\">", shape.1)
        };
        let images: String = picture.overview.iter().chain([&picture.finest]).map(image).collect();
        let north = overlays.north_arrow().map(|arrow| {
            format!("<svg class=\"north\" role=\"img\" aria-label=\"North\" viewBox=\"-15 -15 30 30\">{arrow}</svg>")
        });
        format!(
            "<div class=\"view\" tabindex=\"0\" role=\"group\" aria-label=\"{title}. Plus and minus zoom; arrows pan.\" \
             data-metres=\"{across}\" style=\"aspect-ratio:{aspect:.4}\"><div class=\"world\">\
             <div class=\"land\" style=\"{size}\">{images}{}</div></div>{}\
             <div class=\"scale\" style=\"width:{:.2}%\"><span>{label}</span></div></div>",
            overlays.html(self.choice.as_ref(), width / height),
            north.unwrap_or_default(),
            100.0 * share,
        )
    }
}
