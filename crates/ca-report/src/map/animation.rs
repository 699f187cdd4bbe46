//! A map's dates as an animated GIF.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Map, Overlays};
use crate::canvas::Canvas;
use crate::svg::{Drawing, Figure, MARGIN};
use crate::text::escaped;

/// The most pixels each way that the map has.
const LENGTH: usize = 1000;
const MAX_FRAMES: usize = 60;
/// The index of a pixel that is as in the frame before.
const UNCHANGED: u8 = 255;
/// In hundredths of a second: all the frames, and the pause on the first and the last.
const DURATION: usize = 700;
const PAUSE: u16 = 150;
/// The room that the title leaves for the date.
const DATE_WIDTH: f64 = 90.0;

impl Map {
    /// A frame for the start and for each date, in a loop.
    pub(crate) fn gif(&self, title: &str, footnote: Option<&str>, overlays: &Overlays) -> Vec<u8> {
        let (pixels, side) = self.at_most(LENGTH);
        let figure = self.drawing(overlays, side).figure_beside(title, footnote, DATE_WIDTH);
        let frame = self.frame(&figure, pixels.dim(), 0.8);
        let last = self.dates().len().saturating_sub(1);
        let mut shown = Vec::from_iter((1..=last).rev().step_by(last.div_ceil(MAX_FRAMES).max(1)).chain([0]));
        shown.reverse();
        let draw = |date: usize| {
            let mut colours = frame.filled(pixels.view(), &self.palette_at(date));
            let label = self.dates().get(date).map_or("", |own| &own.label);
            Canvas::of(&date_in_corner(figure.width, label), frame.canvas.scale()).lay_over(&mut colours);
            colours
        };

        let mut palette = Palette::new(&self.colours, &draw(last));
        let [width, height] = [frame.canvas.width(), frame.canvas.height()].map(|length| length as u16);
        let mut encode = || -> Result<Vec<u8>, gif::EncodingError> {
            let mut encoder = gif::Encoder::new(Vec::new(), width, height, palette.colours.as_flattened())?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            let mut before = Vec::new();
            for &date in &shown {
                let now = draw(date);
                let index = |(place, &colour): (usize, &[u8; 3])| {
                    if before.get(place) == Some(&colour) { UNCHANGED } else { palette.nearest(colour) }
                };
                encoder.write_frame(&gif::Frame {
                    width,
                    height,
                    delay: if date == 0 || date == last {
                        PAUSE
                    } else {
                        (DURATION / shown.len()).min(100) as u16
                    },
                    transparent: (date > 0).then_some(UNCHANGED),
                    buffer: Cow::Owned(now.iter().enumerate().map(index).collect()),
                    ..gif::Frame::default()
                })?;
                before = now;
            }
            encoder.into_inner()
        };
        encode().expect("frames are of one size, and go to memory")
    }
}

/// The top of a figure of this `width`, with only a date at its right.
fn date_in_corner(width: f64, date: &str) -> Figure {
    let mut drawing = Drawing::new(width, 34.0);
    drawing.body += "<g font-size=\"20\" font-weight=\"bold\">";
    drawing.text(width - MARGIN, 26.0, "end", &escaped(date));
    drawing.body += "</g>";
    drawing.bare()
}

/// The 256 colours of a GIF: the map's own, and then the commonest others, which are those of lines and letters.
struct Palette {
    colours: Vec<[u8; 3]>,
    indices: HashMap<[u8; 3], u8>,
}

impl Palette {
    fn new(own: &[[u8; 3]], frame: &[[u8; 3]]) -> Self {
        let mut counts = HashMap::<[u8; 3], usize>::new();
        frame.chunk_by(|a, b| a == b).for_each(|run| *counts.entry(run[0]).or_default() += run.len());
        counts.extend(own.iter().map(|&colour| (colour, usize::MAX)));
        let mut ranked = Vec::from_iter(counts);
        ranked.sort_by_key(|&(colour, count)| (std::cmp::Reverse(count), colour));
        let mut colours = Vec::from_iter(ranked.into_iter().take(UNCHANGED.into()).map(|(colour, _)| colour));
        colours.resize(256, [255; 3]);
        Self { colours, indices: HashMap::new() }
    }

    fn nearest(&mut self, colour: [u8; 3]) -> u8 {
        let gap = |&index: &u8| crate::palette::gap(colour, self.colours[usize::from(index)]);
        *self
            .indices
            .entry(colour)
            .or_insert_with(|| (0..UNCHANGED).min_by_key(gap).expect("there are colours"))
    }
}
