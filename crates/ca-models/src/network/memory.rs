//! The size of a network, before it has any weights.

use ca_core::Stream;

use super::weights::shapes;
use super::{Channels, Network};
use crate::fitting::CONCURRENT_JOBS;
use crate::nn::Initialiser;
use crate::{Device, Result, kernel};

/// The most weights one layer may have.
const MAX_WEIGHTS: usize = 100_000_000;
/// The first and the best weights, those being trained, their gradient, and the optimiser's moments and step.
const COPIES_OF_WEIGHTS: usize = 10;

/// About the most bytes that training on `batch` examples at a time, or predicting, takes. Every convolution is taken
/// to be as large as the input, and to repeat for so many `dates`.
///
/// # Errors
/// If a layer has too many weights.
pub(crate) fn memory<N: Network>(
    config: &N::Config,
    channels: Channels,
    [batch, dates]: [usize; 2],
    device: &Device,
) -> Result<usize> {
    let network = N::new(config, channels, &mut Initialiser::new(Stream::new(0, "unused"), &Device::cpu()));
    let field = N::field(config);
    let pixels = field.side().pow(2);
    let mut weights = 0;
    let mut gradients = 0;
    let mut per_pixel = channels.inputs;
    let mut units = 0;
    for (name, shape) in shapes(&network) {
        let count = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        if count > MAX_WEIGHTS {
            let expected = format!("at most {MAX_WEIGHTS} weights; use fewer channels or a smaller window");
            return Err(
                ca_core::Error::setting(&format!("layer {name}"), format!("{shape:?}"), expected).into()
            );
        }
        weights += count;
        match shape[..] {
            [_, outputs] => units += outputs,
            [outputs, _, _, ..] => {
                per_pixel += dates * outputs;
                gradients = gradients.max(kernel::group_count(batch * pixels) * dates * dates * count);
            }
            _ => {}
        }
    }
    let per_example = pixels * per_pixel + units;
    // Each value is kept for the backward pass, which adds its gradient.
    let training = gradients + 2 * batch * per_example;
    let tile = (device.tile_side() + 2 * field.margin()).pow(2) * per_pixel;
    let predicting = CONCURRENT_JOBS
        * (tile + Device::CACHED_WINDOWS * (pixels / field.crop().pow(2) * per_pixel + 16 * units));
    Ok(size_of::<f32>() * (COPIES_OF_WEIGHTS * weights + training.max(predicting)))
}
