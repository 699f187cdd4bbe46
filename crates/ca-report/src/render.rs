//! From a page to its files.

use std::collections::HashSet;
use std::fmt::Write;

use rayon::prelude::*;

use crate::map::{Picture, panels_html};
use crate::page::Block;
use crate::text::{escaped, slug};
use crate::{Map, Page};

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

/// Files whose names are made from titles.
#[derive(Default)]
struct Files {
    names: HashSet<String>,
    files: Vec<RenderedFile>,
}

impl Files {
    fn add(&mut self, folder: &str, title: &str, extension: &str, text: String) -> String {
        let stem = format!("{folder}/{}", slug(title));
        let mut name = format!("{stem}.{extension}");
        let mut copy = 1;
        while !self.names.insert(name.clone()) {
            copy += 1;
            name = format!("{stem}-{copy}.{extension}");
        }
        self.files.push(RenderedFile { name: name.clone(), text });
        name
    }
}

impl Page {
    /// `report.html`, then `figures/*.svg` for the maps and charts, `figures/*.csv` for the charts and `tables/*.csv`,
    /// named after their titles.
    ///
    /// If the maps would take the page past 14 MB, they are downsampled further there, but not in their
    /// figures.
    pub fn render(&self) -> Vec<RenderedFile> {
        let panels = self
            .blocks
            .iter()
            .flat_map(|block| if let Block::Maps(panels) = block { &panels[..] } else { &[] });
        let maps: Vec<&Map> = panels.flat_map(|panel| &panel.0).collect();
        let footnote = [vec![self.title.clone()], self.label_texts()].concat().join(" · ");
        let footnote = (!self.has_plain_figures).then_some(footnote.as_str());

        let mut files = Files::default();
        let mut table_files = Vec::new();
        let pictures: Vec<_> = maps.par_iter().map(|map| map.picture(1)).collect();
        for (map, picture) in maps.iter().zip(&pictures) {
            files.add("figures", &map.title, "svg", map.drawing(picture).file(&map.title, footnote));
        }
        for block in &self.blocks {
            match block {
                Block::Chart(chart) => {
                    files.add("figures", &chart.title, "svg", chart.drawing().file(&chart.title, footnote));
                    files.add("figures", &chart.title, "csv", chart.table().csv(&self.labels));
                }
                Block::Table(table) => {
                    table_files.push(files.add("tables", &table.title, "csv", table.csv(&self.labels)));
                }
                _ => {}
            }
        }
        let mut text = self.page_html(&pictures, &table_files);
        if text.len() > MAX_PAGE_BYTES {
            let rest = text.len() - pictures.iter().map(Picture::size).sum::<usize>();
            let budget = MAX_PAGE_BYTES.saturating_sub(rest + NOTE_BYTES * maps.len());
            text = self.page_html(&within(budget, &maps, pictures), &table_files);
        }
        files.files.insert(0, RenderedFile { name: "report.html".to_owned(), text });
        files.files
    }

    fn label_texts(&self) -> Vec<String> {
        self.labels.iter().map(|(name, value)| format!("{name}: {value}")).collect()
    }

    /// There is a picture for each map and a file name for each table, in order.
    fn page_html(&self, pictures: &[Picture], table_files: &[String]) -> String {
        let (mut pictures, mut table_files) = (pictures.iter(), table_files.iter());
        let (mut body, mut menu) = (String::new(), String::new());
        for (place, block) in self.blocks.iter().enumerate() {
            body += &match block {
                Block::Section(heading) => {
                    let heading = escaped(heading);
                    _ = write!(menu, "<a href=\"#part-{place}\">{heading}</a>");
                    format!("</section>\n<section id=\"part-{place}\"><h2>{heading}</h2>")
                }
                Block::Html(html) => html.clone(),
                Block::Maps(panels) => panels_html(panels, &mut pictures),
                Block::Chart(chart) => chart.html(),
                Block::Table(table) => table.html(table_files.next().map_or("", String::as_str)),
            };
            body.push('\n');
        }
        let labels = self.label_texts().into_iter().map(|label| format!("<li>{}</li>", escaped(&label)));
        format!(
            include_str!("../assets/report.html"),
            title = escaped(&self.title),
            subtitle = escaped(&self.subtitle),
            labels = labels.collect::<String>(),
            menu = menu,
            body = body,
            style = include_str!("../assets/report.css"),
            script = include_str!("../assets/report.js"),
        )
    }
}

/// Coarsens the heaviest pictures, and only those, until all fit in `budget` bytes.
fn within(budget: usize, maps: &[&Map], mut pictures: Vec<Picture>) -> Vec<Picture> {
    let mut sizes: Vec<_> = pictures.iter().map(Picture::size).collect();
    sizes.sort_unstable();
    let mut left = budget;
    let mut allowance = usize::MAX;
    for (done, &size) in sizes.iter().enumerate() {
        allowance = left / (sizes.len() - done);
        left -= size.min(allowance);
    }
    pictures.par_iter_mut().zip(maps).for_each(|(picture, map)| {
        let mut coarser = 1;
        while picture.size() > allowance && coarser < 4096 {
            let excess = picture.size() as f64 / allowance.max(1) as f64;
            coarser = ((coarser as f64 * excess.sqrt()) as usize).max(coarser + 1 + coarser / 4);
            *picture = map.picture(coarser);
        }
    });
    pictures
}
