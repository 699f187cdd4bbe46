//! How much memory a run needs, and whether the machine has it.

use ca_core::{Error, History, Scope};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The most scores that simulations side by side may have between them, at about 12 bytes each.
pub(crate) const MOST_CONCURRENT_SCORES: usize = 40_000_000;

/// What the memory of a run depends on.
///
/// ```
/// let workload = ca_study::Workload::of(&ca_core::synthetic_city(64, 1)?, ca_core::Scope::Urban);
/// assert!(workload.bytes() < 200 << 20 && workload.check().is_ok());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workload {
    cells: usize,
    maps: usize,
    drivers: usize,
    /// The rasters of suitability.
    targets: usize,
    model_bytes: u64,
    has_ensemble: bool,
}

impl Workload {
    /// A run of urban growth on a grid of so many `cells`, with so many `maps` and versions of `drivers`.
    pub fn new(cells: usize, maps: usize, drivers: usize) -> Self {
        Self { cells, maps, drivers, targets: 1, model_bytes: 0, has_ensemble: false }
    }

    /// A run on `history`.
    pub fn of(history: &History, scope: Scope) -> Self {
        let drivers = history.drivers().iter().map(|driver| driver.versions().count()).sum();
        let targets = scope.targets(history.legend()).map_or(1, |targets| targets.len());
        Self { targets, ..Self::new(history.grid().cell_count(), history.years().len(), drivers) }
    }

    /// With a model that takes this [memory](ca_core::Learner::memory).
    #[must_use]
    pub(crate) fn with_model(self, bytes: u64) -> Self {
        Self { model_bytes: bytes, ..self }
    }

    /// With or without the ensemble of a forecast.
    #[must_use]
    pub fn with_ensemble(self, has_ensemble: bool) -> Self {
        Self { has_ensemble, ..self }
    }

    /// About how many bytes it takes at its peak. With no ensemble, that is a validation's.
    pub fn bytes(self) -> u64 {
        /// The program itself, and what its allocator keeps.
        const FIXED: u64 = 70 << 20;
        /// Training samples and the report's pictures, which stop growing at about a million cells.
        const BOUNDED: u64 = 130 << 20;
        let cells = self.cells as u64;
        let further_targets = (self.targets as u64).saturating_sub(1);
        let inputs = cells * (self.maps + 4 * self.drivers) as u64;
        // Each further target has more features of the past, and 160 bytes for each of up to 300,000 samples.
        let samples = further_targets * 160 * (cells * self.maps as u64).min(300_000);
        let fitting = 6 * cells + BOUNDED.min(130 * cells) + samples;
        let predicting = (cells * (13 + 4 * further_targets)).saturating_add(self.model_bytes);
        // Suitability and a random run's copy of it, the cells that may change, and the layers on which patches grow.
        // Several targets need a list of each class's cells too, and an ensemble the layers of its probabilities.
        let growing = cells
            * (20 + 8 * further_targets + 8 * further_targets.min(1) + 16 * u64::from(self.has_ensemble));
        let scores = cells * self.targets as u64;
        let has_two_at_once = rayon::current_num_threads() > 1 && 2 * scores <= MOST_CONCURRENT_SCORES as u64;
        let side_by_side = if has_two_at_once { 12 * scores } else { 0 };
        (FIXED + inputs + side_by_side).saturating_add(fitting.max(predicting).max(growing))
    }

    /// Checks that the run fits in the memory and swap of the machine or its container, and in any limit on the process.
    ///
    /// # Errors
    /// If it does not, with what to make smaller.
    pub fn check(self) -> Result<(), Error> {
        let Some(limit) = limit().filter(|&limit| self.bytes() > limit) else { return Ok(()) };
        let [needed, available] = [self.bytes(), limit].map(|bytes| bytes as f64 / 1e9);
        let (name, size, remedy) = if self.with_model(0).bytes() <= limit {
            let size = format!("{:.1} GB large", self.model_bytes as f64 / 1e9);
            ("model", size, "lower its `batch`, `window`, `samples` or the size of its layers")
        } else if self.with_ensemble(false).bytes() <= limit {
            ("grid", format!("{} cells", self.cells), "set `runs` to 0, for a forecast with no ensemble")
        } else {
            let remedy =
                "use larger cells (`cell_size`), a smaller area (`boundary`), or fewer drivers or classes";
            ("grid", format!("{} cells", self.cells), remedy)
        };
        let expected = format!(
            "smaller: a run would need about {needed:.1} GB of memory, and {available:.1} can be had; {remedy}"
        );
        Err(Error::setting(name, size, expected))
    }
}

/// `None` if the system cannot be asked.
fn limit() -> Option<u64> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()))
            .ok()?;
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let limit = (memory > 0).then(|| memory + system.total_swap())?;
    #[cfg(all(unix, not(target_os = "openbsd")))]
    let limit = rlimit::Resource::AS.get_soft().map_or(limit, |address_space| limit.min(address_space));
    Some(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_past_any_machine_is_refused_with_the_remedy_and_a_small_one_is_not() {
        let small = Workload::new(10_000, 3, 1);
        assert!(small.check().is_ok());
        assert!(small.with_model(u64::MAX).check().unwrap_err().to_string().contains("`batch`"));
        let refusal = Workload::new(1_000_000_000, 3, 100_000).check().unwrap_err().to_string();
        assert!(refusal.contains("1000000000 cells") && refusal.contains("`cell_size`"), "{refusal}");
    }
}
