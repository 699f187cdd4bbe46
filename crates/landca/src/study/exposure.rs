//! The `[[exposure]]` tables.

use super::error::{Problems, Result};
use super::layers::Layers;
use super::section::Section;
use super::source::Source;
use crate::ExposureLayer;

/// Each is a raster in memory, and a column of a table.
const MAX_LAYERS: usize = 20;

impl Layers<'_> {
    /// The layers that can be read.
    pub(super) fn exposure(&mut self, top: &Section, problems: &mut Problems) -> Vec<ExposureLayer> {
        let sections = problems.keep(top.list("exposure", "exposure layer")).unwrap_or_default();
        let mut layers = Vec::new();
        if sections.len() > MAX_LAYERS {
            problems.add(
                top.invalid(format!("it has {} exposure layers; keep up to {MAX_LAYERS}", sections.len())),
            );
            return layers;
        }
        for section in &sections {
            let layer = self.exposure_layer(section, &layers);
            layers.extend(problems.keep(layer));
        }
        layers
    }

    fn exposure_layer(&mut self, section: &Section, earlier: &[ExposureLayer]) -> Result<ExposureLayer> {
        section.allow(&[&["name"], Source::KEYS])?;
        let source = Source::parse(section)?;
        let name = section.text("name")?.unwrap_or_else(|| source.stem());
        if earlier.iter().any(|other| other.name == name) {
            return Err(
                section.invalid(format!("two exposure layers are called `{name}`; give one another `name`"))
            );
        }
        if source.field.is_some() && !section.table.contains_key("values") {
            return Err(
                section.invalid("`field` has no effect alone; list its `values` that count, or remove it")
            );
        }
        let cells = self.mask(&source)?;
        if self.count(&cells, |&inside| inside).0 == 0 {
            self.warn(&source, "covers no mapped cell; check its `values` and its position");
        }
        Ok(ExposureLayer::new(name, cells))
    }
}
