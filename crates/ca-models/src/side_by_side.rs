//! Running a few long jobs at once, each on a thread of its own.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result};

/// `job(0)` to `job(count - 1)`, on no more threads than the current pool has.
///
/// Rayon alone will not do: a thread that waits inside one network's backward pass could steal another
/// network's whole training, and hold Burn's locks throughout.
pub(crate) fn side_by_side<T: Send>(count: usize, job: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let lanes = rayon::current_num_threads().min(count);
    if lanes < 2 {
        return (0..count).map(job).collect();
    }
    let share = rayon::current_num_threads() / lanes;
    let pools = (0..lanes).map(|_| rayon::ThreadPoolBuilder::new().num_threads(share).build());
    let pools = pools.collect::<Result<Vec<_>, _>>().map_err(|error| Error::Backend(error.to_string()))?;
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Vec::new());
    let work = || {
        for index in
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count)
        {
            let result = job(index);
            results.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push((index, result));
        }
    };
    std::thread::scope(|scope| {
        for pool in &pools {
            scope.spawn(|| pool.install(work));
        }
    });
    let mut results = results.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
