//! What is on a page, from top to bottom.

use std::fmt::Write;

use crate::map::Overlays;
use crate::text::{escaped, prose};
use crate::{Chart, Panel, Table};

/// How a verdict looks. Each has a symbol as well as a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// A plain statement.
    Neutral,
    /// The result can be relied on.
    Good,
    /// The result is in doubt.
    Caution,
    /// The result should not be relied on.
    Bad,
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Section(String),
    /// Markup that is already escaped.
    Html(String),
    Maps(Vec<Panel>),
    Chart(Chart),
    Table(Table),
}

/// A report, built from top to bottom. See the [crate's example](crate).
///
/// Charts and narrow tables that follow each other sit side by side where there is room. In sentences and
/// captions, a pair of backticks marks code.
#[derive(Clone, Debug)]
pub struct Page {
    pub(crate) title: String,
    pub(crate) subtitle: String,
    pub(crate) labels: Vec<(String, String)>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) overlays: Overlays,
    pub(crate) has_plain_figures: bool,
}

impl Page {
    /// An empty page.
    pub fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            subtitle: subtitle.into(),
            labels: Vec::new(),
            blocks: Vec::new(),
            has_plain_figures: false,
            overlays: Overlays::default(),
        }
    }

    /// Sets whether the files of its figures go without their title and footer, as for a journal.
    pub fn plain_figures(&mut self, plain: bool) -> &mut Self {
        self.has_plain_figures = plain;
        self
    }

    /// States something that must travel with every output, such as the protocol. It is shown under the title,
    /// printed at the foot of each figure, and added as a column to each CSV file that has none of this name.
    pub fn label(&mut self, name: impl Into<String>, value: impl ToString) -> &mut Self {
        self.labels.push((name.into(), value.to_string()));
        self
    }

    /// A conclusion in a coloured box, with the sentences that back it.
    pub fn verdict(
        &mut self,
        tone: Tone,
        headline: &str,
        sentences: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> &mut Self {
        let (class, symbol) = match tone {
            Tone::Neutral => ("neutral", "i"),
            Tone::Good => ("good", "✓"),
            Tone::Caution => ("caution", "!"),
            Tone::Bad => ("bad", "✕"),
        };
        let headline = escaped(headline);
        let sentences = each_in("p", sentences);
        self.html(format!(
            "<div class=\"verdict {class}\"><b aria-hidden=\"true\">{symbol}</b><div><h2>{headline}</h2>{sentences}</div></div>"
        ))
    }

    /// A row of key figures, each a `(value, what it is)`.
    pub fn facts(
        &mut self,
        facts: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> &mut Self {
        let mut html = "<ul class=\"facts\">".to_owned();
        for (value, meaning) in facts {
            _ = write!(html, "<li><b>{}</b>{}</li>", escaped(value.as_ref()), prose(meaning.as_ref()));
        }
        self.html(html + "</ul>")
    }

    /// Short answers, each a `(topic, sentences)`. Those with no sentences are left out.
    pub(crate) fn answers<'a>(
        &mut self,
        answers: impl IntoIterator<Item = (&'a str, Vec<String>)>,
    ) -> &mut Self {
        let mut html = "<dl class=\"answers\">".to_owned();
        for (topic, sentences) in answers.into_iter().filter(|(_, sentences)| !sentences.is_empty()) {
            let sentences = Vec::from_iter(sentences.iter().map(|sentence| prose(sentence)));
            _ = write!(html, "<dt>{}</dt><dd>{}</dd>", escaped(topic), sentences.join(" "));
        }
        self.html(html + "</dl>")
    }

    /// Starts a section, which the page's menu links to.
    pub fn section(&mut self, heading: impl Into<String>) -> &mut Self {
        self.add(Block::Section(heading.into()))
    }

    /// A paragraph.
    pub fn text(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.html(format!("<div class=\"text\">{}</div>", each_in("p", [text])))
    }

    /// A list of sentences under a heading, or nothing if there are none.
    pub fn notes(&mut self, heading: &str, notes: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        let heading = escaped(heading);
        let notes = each_in("li", notes);
        if notes.is_empty() {
            return self;
        }
        self.html(format!("<div class=\"text\"><h3>{heading}</h3><ul>{notes}</ul></div>"))
    }

    /// A compact list of `(name, value)` under a heading, or nothing if there are none.
    pub fn settings(
        &mut self,
        heading: &str,
        settings: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> &mut Self {
        let mut list = String::new();
        for (name, value) in settings {
            _ = write!(
                list,
                "<div><dt>{}</dt><dd>{}</dd></div>",
                escaped(name.as_ref()),
                escaped(value.as_ref())
            );
        }
        if list.is_empty() {
            return self;
        }
        self.html(format!("<div class=\"settings\"><h3>{}</h3><dl>{list}</dl></div>", escaped(heading)))
    }

    /// [Maps](crate::Map) or [panels](Panel) side by side, up to three in a row.
    ///
    /// All maps of a page pan and zoom together, so they should be of one grid.
    pub fn maps(&mut self, panels: impl IntoIterator<Item = impl Into<Panel>>) -> &mut Self {
        let panels = panels.into_iter().map(Into::into).filter(|panel: &Panel| !panel.0.is_empty());
        self.add(Block::Maps(panels.collect()))
    }

    /// A chart.
    pub fn chart(&mut self, chart: Chart) -> &mut Self {
        self.add(Block::Chart(chart))
    }

    /// A table. The page shows its first 120 rows and 100 columns, and its CSV file and sheet have them all.
    pub fn table(&mut self, table: Table) -> &mut Self {
        self.add(Block::Table(table))
    }

    fn html(&mut self, html: String) -> &mut Self {
        self.add(Block::Html(html))
    }

    fn add(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }
}

fn each_in(tag: &str, sentences: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    sentences.into_iter().map(|sentence| format!("<{tag}>{}</{tag}>", prose(sentence.as_ref()))).collect()
}
