//! Maps on the page.

use std::fmt::Write;

use super::{Key, Map, Picture, scale_bar};
use crate::palette::hex;
use crate::text::{escaped, prose};

/// A place on the page for one [`Map`], or for a menu of them.
#[derive(Clone, Debug)]
pub struct Panel(pub(crate) Vec<Map>);

impl Panel {
    /// Shows the first of `maps`, with a menu of their titles if there are several. Each is saved as a figure.
    pub fn choice(maps: impl IntoIterator<Item = Map>) -> Self {
        Self(maps.into_iter().collect())
    }
}

impl From<Map> for Panel {
    fn from(map: Map) -> Self {
        Self(vec![map])
    }
}

/// Panels side by side. `pictures` yields one for each of their maps, in order.
pub(crate) fn panels_html<'a>(panels: &[Panel], pictures: &mut impl Iterator<Item = &'a Picture>) -> String {
    let maps = || panels.iter().flat_map(|panel| &panel.0);
    let pictures: Vec<_> = pictures.take(maps().count()).collect();
    // The key that holds all the others is shown once, under the row.
    let entries = |map: &'_ Map| map.key.parts(map.first_date).0.len();
    let shared = maps().max_by_key(|map| entries(map)).filter(|widest| {
        panels.len() > 1 && maps().all(|map| map.first_date.is_none() && widest.key.covers(&map.key))
    });
    let columns = if panels.len() == 4 { 2 } else { panels.len().min(3) };
    let mut html = format!("<div class=\"maps\"><div class=\"row of-{columns}\">");
    let mut next = pictures.iter();
    for Panel(maps) in panels {
        html += "<figure class=\"panel\">";
        let titles = maps.iter().map(|map| escaped(&map.title));
        if maps.len() == 1 {
            _ = write!(html, "<h3>{}</h3>", titles.collect::<String>());
        } else {
            let options: String = titles.map(|title| format!("<option>{title}</option>")).collect();
            _ = write!(html, "<select aria-label=\"Map to show\" autocomplete=\"off\">{options}</select>");
        }
        for (place, (map, picture)) in maps.iter().zip(next.by_ref()).enumerate() {
            let key = if shared.is_some() { String::new() } else { map.key_html() };
            _ = write!(
                html,
                "<div class=\"layer\"{}>{}{}{key}<p class=\"how\">{} <em>{}</em></p></div>",
                if place == 0 { "" } else { " hidden" },
                map.view_html(picture),
                map.slider_html(),
                prose(&map.caption),
                if shared.is_some() { String::new() } else { map.page_note(picture) },
            );
        }
        html += "</figure>";
    }
    html += "</div>";
    if let Some((map, picture)) =
        maps().zip(pictures).find(|(map, _)| shared.is_some_and(|own| own.key == map.key))
    {
        _ = write!(html, "{}<p class=\"how\"><em>{}</em></p>", map.key_html(), map.page_note(picture));
    }
    html + "</div>"
}

impl Key {
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Categories(own), Self::Categories(other)) => own.ends_with(other),
            _ => self == other,
        }
    }
}

impl Map {
    fn view_html(&self, picture: &Picture) -> String {
        let (width, height) = self.extent;
        let aspect = (width / height).clamp(0.75, 2.5);
        let across = width.max(height * aspect);
        let (share, label) = scale_bar(across);
        let title = escaped(&self.title);
        let size =
            format!("width:{:.3}%;height:{:.3}%", 100.0 * width / across, 100.0 * height * aspect / across);
        let image = |url| format!("<img alt=\"{title}\" draggable=\"false\" style=\"{size}\" src=\"{url}\">");
        let images: String = picture.overview_url.iter().chain([&picture.data_url]).map(image).collect();
        format!(
            "<div class=\"view\" tabindex=\"0\" role=\"group\" aria-label=\"Plus and minus zoom; arrows pan.\" \
             data-metres=\"{across}\" style=\"aspect-ratio:{aspect:.4}\"><div class=\"world\">{images}</div>\
             <div class=\"scale\" style=\"width:{:.2}%\"><span>{label}</span></div></div>",
            100.0 * share,
        )
    }

    fn slider_html(&self) -> String {
        let (Key::Categories(all), Some(first)) = (&self.key, self.first_date) else { return String::new() };
        let dates: String =
            all[first..].iter().map(|date| format!("<li>{}</li>", escaped(&date.name))).collect();
        format!(
            "<div class=\"timeline\" data-first=\"{first}\" hidden><button type=\"button\">Play</button>\
             <input type=\"range\" aria-label=\"Show change up to\" autocomplete=\"off\" min=\"0\" max=\"{0}\" \
             value=\"{0}\"><output></output><ol hidden>{dates}</ol></div>",
            all.len() - first
        )
    }

    fn key_html(&self) -> String {
        let (categories, bar, labels) = self.key.parts(self.first_date);
        let mut html = String::new();
        if !bar.is_empty() {
            let swatch = |&colour| format!("<i style=\"background:{}\"></i>", hex(colour));
            let label = |label| format!("<span>{}</span>", escaped(label));
            let (bar, labels): (String, String) =
                (bar.iter().map(swatch).collect(), labels.into_iter().map(label).collect());
            _ = write!(html, "<div class=\"ramp\"><div>{bar}</div><div>{labels}</div></div>");
        }
        html += "<ul class=\"key\">";
        for own in categories {
            _ = write!(
                html,
                "<li><i style=\"background:{}\"></i>{}</li>",
                hex(own.colour),
                escaped(&own.name)
            );
        }
        html + "</ul>"
    }
}
