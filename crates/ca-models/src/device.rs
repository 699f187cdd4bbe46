//! Where networks are trained and run.

use crate::{Error, Result};

/// A backend that is known to work on this machine. The default is [`Device::cpu`].
///
/// A model fitted on one device runs on any other, to within rounding.
#[derive(Clone, Debug)]
pub struct Device {
    name: &'static str,
    burn: burn::tensor::Device,
}

impl Device {
    /// Trains on `burn-flex` with landca's own vector kernel for convolutions and pools, and predicts with that
    /// kernel alone. The fastest choice without a GPU.
    pub fn cpu() -> Self {
        Self { name: "cpu", burn: burn::tensor::Device::flex() }
    }

    /// Trains and predicts on `burn-flex` alone.
    pub fn flex() -> Self {
        Self { name: "flex", ..Self::cpu() }
    }

    /// Trains and predicts on `burn-ndarray`.
    ///
    /// # Errors
    /// If the crate was built without the `ndarray` feature.
    pub fn ndarray() -> Result<Self> {
        #[cfg(feature = "ndarray")]
        #[allow(deprecated, reason = "upstream has deprecated the backend, but we support it")]
        return Ok(Self { name: "ndarray", burn: burn::tensor::Device::ndarray() });
        #[cfg(not(feature = "ndarray"))]
        Err(not_built("ndarray"))
    }

    /// Trains and predicts on `burn-wgpu`, on a software adapter if there is no other.
    ///
    /// # Errors
    /// If the crate was built without the `gpu` feature, or there is no adapter.
    pub fn gpu() -> Result<Self> {
        adapter().map(|(device, _)| device)
    }

    /// A hardware GPU if there is one and the `gpu` feature is on; else [`Device::cpu`].
    pub fn auto() -> Self {
        adapter().ok().filter(|(_, is_hardware)| *is_hardware).map_or_else(Self::cpu, |(device, _)| device)
    }

    /// `cpu`, `flex`, `ndarray` or `gpu`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The Burn device, for a network of one's own.
    pub fn burn(&self) -> &burn::tensor::Device {
        &self.burn
    }

    pub(crate) fn has_own_kernel(&self) -> bool {
        self.name == "cpu"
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
fn adapter() -> Result<(Device, bool)> {
    Err(not_built("gpu"))
}

/// The GPU and whether it is hardware. The runtime can be started only once in a process.
#[cfg(feature = "gpu")]
fn adapter() -> Result<(Device, bool)> {
    use burn::tensor::wgpu::wgpu::DeviceType;

    static FOUND: std::sync::OnceLock<Result<(Device, bool), String>> = std::sync::OnceLock::new();
    let found = FOUND.get_or_init(|| {
        let (burn, setup) =
            burn::tensor::Device::wgpu_options().init_with_setup().map_err(|error| error.to_string())?;
        Ok((Device { name: "gpu", burn }, setup.adapter.get_info().device_type != DeviceType::Cpu))
    });
    found.clone().map_err(|error| Error::NoDevice {
        device: "gpu",
        cause: format!("no GPU adapter was found ({error}); install a Vulkan, Metal or DirectX 12 driver, or use device `cpu`"),
    })
}
