//! From a page to its files.

use std::collections::HashSet;
use std::fmt::Write;

use rayon::prelude::*;

use crate::controls::Controls;
use crate::map::{Picture, panels_html};
use crate::page::Block;
use crate::text::{escaped, slug};
use crate::{Chart, Map, Page, Panel, Table};

const MAX_PAGE_BYTES: usize = 14_000_000;
/// Kept free for each picture's note on downsampling.
const NOTE_BYTES: usize = 150;

/// A file of a report, not yet written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderedFile {
    /// Its path in the output folder, with forward slashes.
    pub name: String,
    /// Its content.
    pub text: String,
}

/// The paths of a page's files, without their endings.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn unused(&mut self, stem: String) -> String {
        let numbered = (2..).map(|copy| format!("{stem}-{copy}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.0.insert(name.clone()))
            .expect("numbers go on")
    }

    /// The name depends on the map's own choice alone, and so not on what else the page has.
    fn of_map(&mut self, title: &str, map: &Map) -> String {
        let option = map.choice.iter().filter(|choice| !choice.is_default);
        let option: String = option.map(|choice| format!("-{}", slug(&choice.option))).collect();
        self.unused(format!("figures/{}{option}", slug(title)))
    }
}

/// What a page saves, in order, each with the path of its files less their endings.
pub(crate) struct Exhibits<'a> {
    pub(crate) maps: Vec<(&'a Map, String)>,
    pub(crate) animations: Vec<(&'a Map, String)>,
    pub(crate) charts: Vec<(&'a Chart, String)>,
    pub(crate) tables: Vec<(&'a Table, String)>,
    pub(crate) controls: Controls<'a>,
    /// The small print of each figure, unless figures are plain.
    pub(crate) footnote: Option<String>,
}

impl Page {
    /// `report.html`, then `figures/*.svg` for the maps and charts, `figures/*.csv` for the charts and `tables/*.csv`,
    /// named after their titles. [`Page::render_binary`] gives the other files.
    ///
    /// If the maps would take the page past 14 MB, the heaviest are downsampled further there, but not in their
    /// figures.
    pub fn render(&self) -> Vec<RenderedFile> {
        let exhibits @ Exhibits { maps, charts, tables, controls, footnote, .. } = &self.exhibits();
        let footnote = footnote.as_deref();
        let file = |stem: &str, ending: &str, text| RenderedFile { name: format!("{stem}.{ending}"), text };
        let mut pictures: Vec<_> = maps.par_iter().map(|(map, _)| map.picture()).collect();
        let mut files = Vec::from_iter(maps.iter().zip(&pictures).map(|((map, stem), picture)| {
            file(stem, "svg", map.svg(&controls.titled(&map.title, map), footnote, &self.overlays, picture))
        }));
        for (chart, stem) in charts {
            files.push(file(stem, "svg", chart.drawing().figure(&chart.title, footnote).file()));
            files.push(file(stem, "csv", chart.table().csv(&self.labels)));
        }
        files.extend(tables.iter().map(|(table, stem)| file(stem, "csv", table.csv(&self.labels))));

        let mut html = self.page_html(exhibits, &pictures);
        if html.len() > MAX_PAGE_BYTES {
            shrink(&mut pictures, maps, html.len() + NOTE_BYTES * maps.len() - MAX_PAGE_BYTES);
            html = self.page_html(exhibits, &pictures);
        }
        files.insert(0, file("report", "html", html));
        files
    }

    /// Hands `save` the path and bytes of a PNG for each of the SVG figures of [`Page::render`], and of `results.xlsx`,
    /// a workbook with a sheet for each table. It is called from several threads, as each file is ready.
    ///
    /// ```
    /// use ca_report::{Bar, Chart, Page};
    ///
    /// let folder = tempfile::tempdir()?;
    /// std::fs::create_dir(folder.path().join("figures"))?;
    /// let mut page = Page::new("Plan", "");
    /// page.chart(Chart::bars("Land taken", "hectares", [Bar::new("farm", 12.5)]));
    /// page.render_binary(|name, bytes| std::fs::write(folder.path().join(name), bytes))?;
    /// assert!(std::fs::read(folder.path().join("figures/land-taken.png"))?.starts_with(b"\x89PNG"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    /// One that `save` gives.
    pub fn render_binary<E: Send>(
        &self,
        save: impl Fn(&str, Vec<u8>) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let Exhibits { maps, animations, charts, tables, controls, footnote } = &self.exhibits();
        let footnote = footnote.as_deref();
        maps.par_iter().try_for_each(|(map, stem)| {
            save(&format!("{stem}.png"), map.png(&controls.titled(&map.title, map), footnote, &self.overlays))
        })?;
        animations.par_iter().try_for_each(|(map, stem)| {
            let title = controls.titled(map.title_without_date().trim_end(), map);
            save(&format!("{stem}.gif"), map.gif(&title, footnote, &self.overlays))
        })?;
        charts.par_iter().try_for_each(|(chart, stem)| {
            save(&format!("{stem}.png"), chart.drawing().figure(&chart.title, footnote).png())
        })?;
        save("results.xlsx", crate::table::workbook(self, tables))
    }

    fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.blocks.iter().flat_map(|block| if let Block::Maps(panels) = block { &panels[..] } else { &[] })
    }

    fn exhibits(&self) -> Exhibits<'_> {
        let maps = Vec::from_iter(self.panels().flat_map(|panel| &panel.0));
        let mut names = Names::default();
        let mut charts = Vec::new();
        let mut tables = Vec::new();
        let named_maps = maps.iter().map(|&map| (map, names.of_map(&map.title, map))).collect();
        for block in &self.blocks {
            match block {
                Block::Chart(chart) => {
                    charts.push((chart, names.unused(format!("figures/{}", slug(&chart.title)))))
                }
                Block::Table(table) => {
                    tables.push((table, names.unused(format!("tables/{}", slug(&table.title)))))
                }
                _ => {}
            }
        }
        Exhibits {
            animations: maps
                .iter()
                .filter_map(|&map| Some((map, names.of_map(map.animation?, map))))
                .collect(),
            controls: Controls::of(&maps),
            maps: named_maps,
            charts,
            tables,
            footnote: (!self.has_plain_figures)
                .then(|| [vec![self.title.clone()], self.label_texts()].concat().join(" · ")),
        }
    }

    pub(crate) fn label_texts(&self) -> Vec<String> {
        self.labels.iter().map(|(name, value)| format!("{name}: {value}")).collect()
    }

    /// There is a picture for each map, in order.
    fn page_html(&self, Exhibits { tables, controls, .. }: &Exhibits<'_>, pictures: &[Picture]) -> String {
        // A slider that moves one panel goes under it.
        let slider = controls.slider_html();
        let is_shared = self.panels().filter(|panel| panel.has_dates()).count() > 1;
        let (in_bar, under_map) = if is_shared { (slider.as_str(), "") } else { ("", slider.as_str()) };
        let mut pictures = pictures.iter();
        let mut table_stems = tables.iter().map(|(_, stem)| stem);
        let mut body = String::new();
        let mut menu = String::new();
        for (place, block) in self.blocks.iter().enumerate() {
            body += &match block {
                Block::Section(heading) => {
                    let heading = escaped(heading);
                    _ = write!(menu, "<a href=\"#part-{place}\">{heading}</a>");
                    format!("</section>\n<section id=\"part-{place}\"><h2>{heading}</h2>")
                }
                Block::Html(html) => html.clone(),
                Block::Maps(panels) => {
                    panels_html(panels, &mut pictures, controls, &self.overlays, under_map)
                }
                Block::Chart(chart) => chart.html(),
                Block::Table(table) => {
                    table.html(table_stems.next().expect("each table has a name"), controls)
                }
            };
            body.push('\n');
        }
        let switch = match self.overlays.layers.is_empty() {
            true => "",
            false => {
                "<label class=\"switch\"><input type=\"checkbox\" autocomplete=\"off\" checked>Outlines</label>"
            }
        };
        let labels = self.label_texts().into_iter().map(|label| format!("<li>{}</li>", escaped(&label)));
        format!(
            include_str!("../assets/report.html"),
            title = escaped(&self.title),
            subtitle = escaped(&self.subtitle),
            labels = labels.collect::<String>(),
            menu = menu,
            controls = controls.menu_html() + in_bar + switch,
            body = body,
            definitions = self.overlays.definitions_html(),
            style = include_str!("../assets/report.css"),
            script = include_str!("../assets/report.js"),
        )
    }
}

/// Coarsens the heaviest picture, again and again, until `excess` bytes are saved or none can be.
fn shrink(pictures: &mut [Picture], maps: &[(&Map, String)], excess: usize) {
    let total = |pictures: &[Picture]| pictures.iter().map(Picture::size).sum::<usize>();
    let budget = total(pictures).saturating_sub(excess);
    while total(pictures) > budget {
        let heaviest = pictures.iter_mut().zip(maps).max_by_key(|(picture, _)| picture.size());
        let Some((picture, (map, _))) = heaviest else { return };
        let Some(coarser) = map.coarser(picture) else { return };
        *picture = coarser;
    }
}
