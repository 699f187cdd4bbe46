//! A map as a figure, with its overlays, scale bar and key.

use std::fmt::Write;

use ndarray::ArrayView2;

use super::key::Parts;
use super::overlay::{LABEL_FONT, PlacedLabel};
use super::{Line, Map, Overlays, Picture, scale_bar};
use crate::canvas::Canvas;
use crate::palette::hex;
use crate::svg::{Drawing, Figure, MARGIN};
use crate::text::escaped;

const WIDTH: f64 = 640.0;
const MAX_HEIGHT: f64 = 720.0;
/// The most pixels each way that a map has in a PNG.
const PNG_LENGTH: usize = 1800;

/// A figure in pixels, with a gap for the map.
pub(super) struct Frame {
    pub(super) canvas: Canvas,
    /// The left, top, width and height of the gap.
    pub(super) gap: [usize; 4],
}

impl Frame {
    /// The figure's red, green and blue, with `pixels` stretched over the gap.
    pub(super) fn filled(&self, pixels: ArrayView2<'_, u8>, palette: &[[u8; 3]; 256]) -> Vec<[u8; 3]> {
        let [left, top, width, height] = self.gap;
        let nearest = |place: usize, length: usize, count: usize| (2 * place + 1) * count / (2 * length);
        let cols = Vec::from_iter((0..width).map(|x| nearest(x, width, pixels.ncols())));
        let mut colours = self.canvas.blank();
        let mut stretched = (usize::MAX, Vec::new());
        for (y, line) in colours.chunks_mut(self.canvas.width()).skip(top).take(height).enumerate() {
            let row = nearest(y, height, pixels.nrows());
            if row != stretched.0 {
                let source = pixels.row(row);
                stretched = (
                    row,
                    cols.iter()
                        .take(line.len() - left)
                        .map(|&col| palette[usize::from(source[col])])
                        .collect(),
                );
            }
            line[left..][..stretched.1.len()].copy_from_slice(&stretched.1);
        }
        self.canvas.lay_over(&mut colours);
        colours
    }
}

impl Map {
    pub(crate) fn svg(
        &self,
        title: &str,
        footnote: Option<&str>,
        overlays: &Overlays,
        picture: &Picture,
    ) -> String {
        let (width, height) = self.figure_size();
        let mut drawing = self.drawing(overlays, picture.finest.cells_per_side);
        let image = format!(
            "<image width=\"{width:.1}\" height=\"{height:.1}\" preserveAspectRatio=\"none\" \
             image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" xlink:href=\"{}\"/>",
            picture.finest.url
        );
        drawing.body.insert_str(0, &image);
        drawing.figure(title, footnote).file()
    }

    pub(crate) fn png(&self, title: &str, footnote: Option<&str>, overlays: &Overlays) -> Vec<u8> {
        let (pixels, side) = self.at_most(PNG_LENGTH);
        let figure = self.drawing(overlays, side).figure(title, footnote);
        let frame = self.frame(&figure, pixels.dim(), 1.6);
        frame.canvas.png(&frame.filled(pixels.view(), &self.palette()))
    }

    /// `figure` at no less than `min_scale`, and such that pixels of this `shape` are drawn a whole number of times.
    pub(super) fn frame(&self, figure: &Figure, (rows, cols): (usize, usize), min_scale: f64) -> Frame {
        let (width, height) = self.figure_size();
        let one_to_one =
            if width / WIDTH > height / MAX_HEIGHT { cols as f64 / width } else { rows as f64 / height };
        let scale = one_to_one * (min_scale / one_to_one).ceil();
        let gap =
            [MARGIN, figure.top, width, height].map(|length| (length * scale).round().max(1.0) as usize);
        Frame { canvas: Canvas::of(figure, scale), gap }
    }

    fn figure_size(&self) -> (f64, f64) {
        let metres_per_unit = (self.extent.0 / WIDTH).max(self.extent.1 / MAX_HEIGHT);
        (self.extent.0 / metres_per_unit, self.extent.1 / metres_per_unit)
    }

    /// All but the picture, whose pixels have this side.
    pub(super) fn drawing(&self, overlays: &Overlays, cells_per_side: usize) -> Drawing {
        let (width, height) = self.figure_size();
        let mut drawing = Drawing::new(width.max(480.0), height + 34.0);
        self.draw_overlays(&mut drawing, overlays);
        let (share, label) = scale_bar(WIDTH * self.extent.0 / width);
        _ = write!(
            drawing.body,
            "<path d=\"M1 {:.1}v6h{:.1}v-6\" fill=\"none\" stroke=\"#1c222b\" stroke-width=\"1.5\"/>",
            height + 16.0,
            share * WIDTH
        );
        drawing.text(share * WIDTH + 8.0, height + 23.0, "start", &label);
        if let Some(arrow) = overlays.north_arrow() {
            let (x, y) = (drawing.width - 14.0, height + 18.0);
            _ = write!(drawing.body, "<g transform=\"translate({x:.1} {y:.1})\">{arrow}</g>");
        }

        let parts = self.key.parts();
        draw_bar(&mut drawing, &parts);
        let swatches = parts.named.into_iter().map(|own| {
            let swatch =
                "<rect x=\"4\" y=\"-11\" width=\"13\" height=\"13\" stroke=\"#888\" stroke-width=\".5\"";
            (format!("{swatch} fill=\"{}\"/>", hex(own.colour)), own.name.as_str())
        });
        let lines = overlays.of(self.choice.as_ref()).map(|(_, layer)| {
            let (colour, width) = layer.line.pen();
            (
                format!("<path d=\"M1 -4h17\" stroke=\"{}\" stroke-width=\"{width}\"/>", hex(colour)),
                layer.name.as_str(),
            )
        });
        drawing.key(swatches.chain(lines));
        drawing.footnote(&self.downsampling_note(cells_per_side));
        drawing
    }

    fn draw_overlays(&self, drawing: &mut Drawing, overlays: &Overlays) {
        let (width, height) = self.figure_size();
        let across = width / overlays.shape.1 as f64;
        let down = height / overlays.shape.0 as f64;
        for (number, layer) in overlays.of(self.choice.as_ref()) {
            _ = write!(
                drawing.body,
                "<defs><path id=\"line-{number}\" d=\"{}\"/></defs><g transform=\"scale({across} {down})\">{}</g>",
                layer.path,
                layer.line.strokes(&format!("xlink:href=\"#line-{number}\""), 2.0 / (across + down))
            );
        }
        let labels = overlays.labels(self.choice.as_ref(), width / height);
        for PlacedLabel { markup, line, place, half_width, .. } in
            labels.iter().filter(|own| own.min_width <= width)
        {
            let x = (place[0] * width).min(width - half_width).max(*half_width);
            let y = (place[1] * height + if *line == Line::District { 4.0 } else { -4.0 }).max(LABEL_FONT);
            let place =
                format!("x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"middle\" font-size=\"{LABEL_FONT}\"");
            _ = write!(
                drawing.body,
                "<text {place} stroke=\"#fff\" stroke-width=\"3\" stroke-linejoin=\"round\">{markup}</text>\
                 <text {place} fill=\"{}\">{markup}</text>",
                hex(line.pen().0)
            );
        }
    }
}

fn draw_bar(drawing: &mut Drawing, Parts { bar, labels, scale, .. }: &Parts<'_>) {
    const LENGTH: f64 = 320.0;
    if bar.is_empty() {
        return;
    }
    let top = drawing.height + 4.0;
    for (place, &colour) in bar.iter().enumerate() {
        let left = LENGTH * place as f64 / bar.len() as f64;
        drawing.rect((left, top), (LENGTH - left, 12.0), &hex(colour));
    }
    for (place, label) in labels.iter().enumerate() {
        let anchor =
            if place == 0 { "start" } else { ["middle", "end"][usize::from(place + 1 == labels.len())] };
        drawing.text(LENGTH * place as f64 / (labels.len() - 1) as f64, top + 28.0, anchor, &escaped(label));
    }
    drawing.text(LENGTH + 10.0, top + 11.0, "start", scale);
    drawing.height += 38.0;
}
