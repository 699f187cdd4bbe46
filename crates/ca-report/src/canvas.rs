//! Figures in pixels.

use std::sync::{Arc, LazyLock};

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, fontdb};

use crate::svg::Figure;

/// The most pixels each way. A longer chart is drawn smaller, and the end of a longer key is cut off.
const MAX_LENGTH: f64 = 8192.0;

/// Letters are from a font that is built in, so they are the same on any machine. Those that it lacks, such as
/// Chinese, come from the machine's fonts.
static OPTIONS: LazyLock<usvg::Options<'static>> = LazyLock::new(|| {
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    let [regular, bold] = [dejavu::sans_condensed::regular(), dejavu::sans_condensed::bold()]
        .map(|bytes| fonts.load_font_source(fontdb::Source::Binary(Arc::new(bytes)))[0]);
    fonts.load_system_fonts();
    options.font_resolver.select_font =
        Box::new(move |font, _| Some(if font.weight() > 500 { bold } else { regular }));
    options
});

/// A figure's lines and letters, on nothing.
pub(crate) struct Canvas {
    pixmap: Pixmap,
    scale: f64,
}

impl Canvas {
    /// `figure`, with `scale` pixels to each of its units.
    pub(crate) fn of(figure: &Figure, scale: f64) -> Self {
        let [width, height] =
            [figure.width, figure.height].map(|own| (own * scale).ceil().min(MAX_LENGTH) as u32);
        let mut pixmap = Pixmap::new(width, height).expect("a figure has a size");
        let tree =
            usvg::Tree::from_str(&figure.without_background(), &OPTIONS).expect("a figure is well formed");
        resvg::render(&tree, Transform::from_scale(scale as f32, scale as f32), &mut pixmap.as_mut());
        Self { pixmap, scale }
    }

    pub(crate) fn width(&self) -> usize {
        self.pixmap.width() as usize
    }

    pub(crate) fn height(&self) -> usize {
        self.pixmap.height() as usize
    }

    pub(crate) fn scale(&self) -> f64 {
        self.scale
    }

    /// White pixels, row by row, of its size.
    pub(crate) fn blank(&self) -> Vec<[u8; 3]> {
        [[255; 3]].repeat(self.width() * self.height())
    }

    /// Draws it over the top of `colours`, whose rows are as long as its own.
    pub(crate) fn lay_over(&self, colours: &mut [[u8; 3]]) {
        let (own, _) = self.pixmap.data().as_chunks::<4>();
        // Most of a figure is empty.
        let groups =
            colours.chunks_mut(8).zip(own.chunks(8)).filter(|(_, own)| own.as_flattened() != [0; 32]);
        for (below, own) in groups.flat_map(|(colours, own)| colours.iter_mut().zip(own)) {
            // Its own colours are already multiplied by their opacity.
            for (below, band) in below.iter_mut().zip(own) {
                *below = band.saturating_add((u16::from(*below) * u16::from(255 - own[3]) / 255) as u8);
            }
        }
    }

    /// `colours`, which are of its size, as a PNG.
    pub(crate) fn png(&self, colours: &[[u8; 3]]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.pixmap.width(), self.pixmap.height());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::NoFilter);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(colours.as_flattened()));
        written.expect("the picture is of the stated size, and goes to memory");
        bytes
    }
}

impl Figure {
    /// At about 300 dots an inch in a column of 11 cm.
    pub(crate) fn png(&self) -> Vec<u8> {
        let canvas = Canvas::of(self, 3f64.min(MAX_LENGTH / self.height.max(self.width)));
        let mut colours = canvas.blank();
        canvas.lay_over(&mut colours);
        canvas.png(&colours)
    }
}
