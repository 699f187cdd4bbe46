//! Where networks are trained and run.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{Int, Tensor, TensorData};
use ca_features::Tile;

use crate::{Error, Result};

/// The most bytes that landca puts in one tensor, whatever the device allows.
const LARGEST_BUFFER: usize = 1 << 30;

/// A backend that is known to work on this machine. The default is [`Device::cpu`].
///
/// A model fitted on one device runs on any other, to within rounding.
#[derive(Clone, Debug)]
pub struct Device {
    name: &'static str,
    burn: burn::tensor::Device,
    /// The most bytes in one tensor.
    largest_buffer: usize,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    uploads: AtomicU64,
    read_backs: AtomicU64,
    turn: Mutex<()>,
}

/// How often landca has moved inputs and weights to a [`Device`], and waited for results from it. On a GPU each costs
/// time, however little is moved. The labels of a training batch are not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// Tensors sent to it.
    pub uploads: u64,
    /// Tensors read from it.
    pub read_backs: u64,
}

impl Device {
    /// The windows whose values stay in a processor's cache through a few layers.
    pub(crate) const CACHED_WINDOWS: usize = 128;

    fn new(name: &'static str, burn: burn::tensor::Device) -> Self {
        // Until it has freed one large block, glibc hands a layer's memory back to the system, to be mapped again at the
        // next step. That took a quarter of a small fit. The block is never touched.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
        Self { name, burn, largest_buffer: LARGEST_BUFFER, shared: Arc::default() }
    }

    /// `burn-flex`, with landca's own vector code beneath its [layers](crate::nn).
    pub fn cpu() -> Self {
        Self::new("cpu", burn::tensor::Device::flex())
    }

    /// `burn-flex` alone. It works as a GPU does, with Burn's layers and large tiles, and is slower than [`Device::cpu`].
    pub fn flex() -> Self {
        Self::new("flex", burn::tensor::Device::flex())
    }

    /// Trains and predicts on `burn-ndarray`.
    ///
    /// # Errors
    /// If the crate was built without the `ndarray` feature.
    pub fn ndarray() -> Result<Self> {
        #[cfg(feature = "ndarray")]
        #[allow(deprecated, reason = "upstream has deprecated the backend, but we support it")]
        return Ok(Self::new("ndarray", burn::tensor::Device::ndarray()));
        #[cfg(not(feature = "ndarray"))]
        Err(not_built("ndarray"))
    }

    /// Trains and predicts on `burn-wgpu`, on a software adapter if there is no other.
    ///
    /// # Errors
    /// If the crate was built without the `gpu` feature, or there is no adapter.
    pub fn gpu() -> Result<Self> {
        adapter()
    }

    /// The device that has been measured fastest. No GPU has been measured yet, so it is [`Device::cpu`].
    pub fn auto() -> Self {
        Self::cpu()
    }

    /// `cpu`, `flex`, `ndarray` or `gpu`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The Burn device, for a network of one's own.
    pub fn burn(&self) -> &burn::tensor::Device {
        &self.burn
    }

    /// The transfers so far, by it and its clones.
    pub fn transfers(&self) -> Transfers {
        let Shared { uploads, read_backs, .. } = &*self.shared;
        Transfers { uploads: uploads.load(Ordering::Relaxed), read_backs: read_backs.load(Ordering::Relaxed) }
    }

    pub(crate) fn has_own_kernel(&self) -> bool {
        self.name == "cpu"
    }

    pub(crate) fn can_hold(&self, values: usize) -> bool {
        values <= self.largest_buffer / size_of::<f32>()
    }

    /// The side of the tiles to predict: as large as a layer of 64 channels allows, unless the cache matters more.
    pub(crate) fn tile_side(&self) -> usize {
        let fits = |side: &usize| !self.has_own_kernel() && self.can_hold(64 * (side + 64).pow(2));
        [1024, 512, 256].into_iter().find(fits).unwrap_or(Tile::SIDE)
    }

    /// How many windows to pass through layers at once, at up to 128 KB each.
    pub(crate) fn batch_of_windows(&self) -> usize {
        if self.has_own_kernel() { Self::CACHED_WINDOWS } else { (self.largest_buffer >> 17).max(1) }
    }

    /// Runs `work`. Threads take turns on a GPU, which then holds one tile at a time while they prepare the next.
    pub(crate) fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn =
            (self.name == "gpu").then(|| self.shared.turn.lock().unwrap_or_else(PoisonError::into_inner));
        work()
    }

    pub(crate) fn upload<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        self.shared.uploads.fetch_add(1, Ordering::Relaxed);
        Tensor::from_data(TensorData::new(values, shape), &self.burn)
    }

    pub(crate) fn upload_indices(&self, indices: impl Iterator<Item = usize>) -> Tensor<1, Int> {
        self.shared.uploads.fetch_add(1, Ordering::Relaxed);
        let indices: Vec<i32> = indices.map(|index| index as i32).collect();
        let shape = [indices.len()];
        Tensor::from_data(TensorData::new(indices, shape), &self.burn)
    }

    pub(crate) fn read<const D: usize>(&self, tensor: Tensor<D>) -> Result<Vec<f32>> {
        self.shared.read_backs.fetch_add(1, Ordering::Relaxed);
        tensor.try_into_vec_as().map_err(|error| Error::Backend(error.to_string()))
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::cpu()
    }
}

#[cfg(not(all(feature = "gpu", feature = "ndarray")))]
fn not_built(device: &'static str) -> Error {
    Error::NoDevice {
        device,
        cause: format!("landca was built without it; build or install with `--features {device}`"),
    }
}

#[cfg(not(feature = "gpu"))]
fn adapter() -> Result<Device> {
    Err(not_built("gpu"))
}

/// The runtime can be started only once in a process.
#[cfg(feature = "gpu")]
fn adapter() -> Result<Device> {
    static FOUND: std::sync::OnceLock<Result<Device, String>> = std::sync::OnceLock::new();
    let found = FOUND.get_or_init(|| {
        let (burn, setup) =
            burn::tensor::Device::wgpu_options().init_with_setup().map_err(|error| error.to_string())?;
        let allowed =
            usize::try_from(setup.device.limits().max_storage_buffer_binding_size).unwrap_or(usize::MAX);
        Ok(Device { largest_buffer: allowed.min(LARGEST_BUFFER), ..Device::new("gpu", burn) })
    });
    found.clone().map_err(|error| Error::NoDevice {
        device: "gpu",
        cause: format!("no GPU adapter was found ({error}); install a Vulkan, Metal or DirectX 12 driver, or use device `cpu`"),
    })
}
