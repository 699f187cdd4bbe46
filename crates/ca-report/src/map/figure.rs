//! A map as an SVG figure, with its scale bar and key.

use std::fmt::Write;

use super::{Map, Picture, scale_bar};
use crate::palette::hex;
use crate::svg::Drawing;
use crate::text::escaped;

const WIDTH: f64 = 640.0;
const MAX_HEIGHT: f64 = 720.0;

impl Map {
    pub(crate) fn drawing(&self, picture: &Picture) -> Drawing {
        let metres_per_unit = (self.extent.0 / WIDTH).max(self.extent.1 / MAX_HEIGHT);
        let (width, height) = (self.extent.0 / metres_per_unit, self.extent.1 / metres_per_unit);
        let mut drawing = Drawing::new(width.max(480.0), height + 28.0);
        let (share, label) = scale_bar(WIDTH * metres_per_unit);
        _ = write!(
            drawing.body,
            "<image width=\"{width:.1}\" height=\"{height:.1}\" preserveAspectRatio=\"none\" \
             image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" xlink:href=\"{}\"/>\
             <path d=\"M1 {:.1}v6h{:.1}v-6\" fill=\"none\" stroke=\"#1c222b\" stroke-width=\"1.5\"/>",
            picture.data_url,
            height + 12.0,
            share * WIDTH
        );
        drawing.text(share * WIDTH + 8.0, height + 19.0, "start", &label);

        let (categories, bar, labels) = self.key.parts(self.first_date);
        if !bar.is_empty() {
            let top = drawing.height + 4.0;
            let length = 320.0;
            for (place, &colour) in bar.iter().enumerate() {
                let left = length * place as f64 / bar.len() as f64;
                drawing.rect((left, top), (length - left, 12.0), &hex(colour));
            }
            for (place, label) in labels.iter().enumerate() {
                let anchor = if place == 0 {
                    "start"
                } else {
                    ["middle", "end"][usize::from(place + 1 == labels.len())]
                };
                drawing.text(
                    length * place as f64 / (labels.len() - 1) as f64,
                    top + 28.0,
                    anchor,
                    &escaped(label),
                );
            }
            drawing.height += 38.0;
        }
        drawing.key(categories.into_iter().map(|own| {
            let swatch =
                "<rect x=\"4\" y=\"-11\" width=\"13\" height=\"13\" stroke=\"#888\" stroke-width=\".5\"";
            (format!("{swatch} fill=\"{}\"/>", hex(own.colour)), own.name.as_str())
        }));
        drawing.footnote(&self.downsampling_note(picture));
        drawing
    }
}
