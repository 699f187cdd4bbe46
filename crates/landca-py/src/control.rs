//! Long work, done without the GIL while the calling thread shows progress and watches for Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use landca::core::{Error, Progress, Stage};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::errors::to_python;

const POLL: Duration = Duration::from_millis(50);

/// How a call is to be run.
#[derive(FromPyObject)]
pub(crate) struct Control {
    /// By default, one for each core.
    threads: Option<i64>,
    /// Called with the stage, the units done and their total.
    report: Option<Py<PyAny>>,
}

impl Control {
    /// An exception from a signal or from `report` cancels `work`, and is raised once that has stopped.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Progress<'_>) -> landca::Result<T> + Send,
    ) -> PyResult<T> {
        Error::check_range("threads", self.threads.unwrap_or(1), 1..=1024).map_err(to_python)?;
        // A pool of its own, since the threads of a global one would be missing after a fork.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0) as usize).build();
        let pool = pool.map_err(|cause| PyOSError::new_err(cause.to_string()))?;
        let latest = Mutex::new(None);
        let is_cancelled = AtomicBool::new(false);
        let is_done = AtomicBool::new(false);
        let note = |stage: Stage<'_>, done: u64, total: u64| {
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some((stage.to_string(), done, total));
            if is_cancelled.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let poll = |py: Python<'_>| {
            py.check_signals()?;
            let news = latest.lock().unwrap_or_else(PoisonError::into_inner).take();
            self.report.as_ref().zip(news).map_or(Ok(()), |(report, news)| report.call1(py, news).map(drop))
        };
        py.detach(|| {
            let caller = std::thread::current();
            std::thread::scope(|scope| {
                let worker = scope.spawn(|| {
                    let outcome = pool.install(|| work(Progress::new(&note)));
                    is_done.store(true, Ordering::Release);
                    caller.unpark();
                    outcome
                });
                let mut polled = Ok(());
                while polled.is_ok() && !is_done.load(Ordering::Acquire) && !worker.is_finished() {
                    std::thread::park_timeout(POLL);
                    polled = Python::attach(poll);
                }
                is_cancelled.store(true, Ordering::Relaxed);
                let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                polled.and(outcome.map_err(to_python))
            })
        })
    }
}
