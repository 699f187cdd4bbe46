//! How much memory a run needs, and whether the machine has it.

use ca_core::{Error, History, Scope};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// What the memory of a run depends on.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub(crate) cells: usize,
    pub(crate) maps: usize,
    /// Each version of a driver counts as one.
    pub(crate) drivers: usize,
    /// The rasters of suitability.
    pub(crate) targets: usize,
}

impl Job {
    pub(crate) fn of(history: &History, scope: Scope) -> Self {
        Self {
            cells: history.grid().cell_count(),
            maps: history.years().len(),
            drivers: history.drivers().iter().map(|driver| driver.versions().count()).sum(),
            targets: if scope == Scope::Urban { 1 } else { history.legend().classes().len() },
        }
    }

    /// About how many bytes `validate` takes at its peak with the default model.
    pub(crate) fn bytes(self) -> u64 {
        /// The program itself.
        const FIXED: u64 = 30 << 20;
        /// Training samples and the report's pictures, which stop growing at about half a million cells.
        const BOUNDED: u64 = 250 << 20;
        /// The cells that may change, their order and the simulated map.
        const FOR_A_CELL: usize = 14;
        /// A target's features and suitability.
        const FOR_A_TARGET: usize = 9;
        let for_each_cell = FOR_A_CELL + self.maps + 4 * self.drivers + FOR_A_TARGET * self.targets;
        let cells = self.cells as u64;
        // Each further target has more features of the past, and 160 bytes for each of up to 300,000 samples.
        let further = (self.targets as u64).saturating_sub(1)
            * (5 * cells + 160 * (cells * self.maps as u64).min(300_000));
        FIXED + BOUNDED.min(500 * cells) + cells * for_each_cell as u64 + further
    }

    fn fits(self, available: u64) -> Result<(), Error> {
        if self.bytes() <= available {
            return Ok(());
        }
        let [needed, available] = [self.bytes(), available].map(|bytes| bytes as f64 / 1e9);
        let expected = format!(
            "smaller: a run would need about {needed:.1} GB of memory, and this machine has {available:.1}; set a \
             larger `cell_size` or a `boundary` with `crop = true`, or use fewer drivers or classes"
        );
        Err(Error::setting("grid", format!("{} cells", self.cells), expected))
    }
}

/// Fails if the job cannot fit in the machine's, or its container's, memory and swap.
pub(crate) fn check(job: Job) -> Result<(), Error> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    // A system that cannot be asked gets the benefit of the doubt.
    let Ok(system) = System::new_with_specifics(wanted) else { return Ok(()) };
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if memory == 0 { Ok(()) } else { job.fits(memory + system.total_swap()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_past_any_machine_is_refused_with_the_remedy_and_a_small_one_is_not() {
        let small = Job { cells: 10_000, maps: 3, drivers: 1, targets: 1 };
        assert!(check(small).is_ok());
        let refusal = check(Job { cells: 1_000_000_000, drivers: 100_000, ..small }).unwrap_err().to_string();
        assert!(refusal.contains("1000000000 cells") && refusal.contains("`cell_size`"), "{refusal}");
    }
}
