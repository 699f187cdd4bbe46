//! The progress bar.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use landca::core::{Progress, Stage};

use crate::signals;

/// Does `work` under a progress bar on standard error, if that is a terminal.
pub(crate) fn with_bar<T: Send>(work: impl FnOnce(Progress<'_>) -> T + Send) -> T {
    let style = ProgressStyle::with_template("{msg:28!} {wide_bar} {percent:>3}% {elapsed:>4}");
    let bar = ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let shown = Mutex::new((String::new(), Instant::now()));
    let report = |stage: Stage<'_>, done, total| {
        let stage = stage.to_string();
        let (current, heard) = &mut *shown.lock().unwrap_or_else(PoisonError::into_inner);
        // Stages that run side by side would make the bar flicker, so it stays with one until that falls silent.
        if stage != *current && (current.is_empty() || heard.elapsed() > Duration::from_millis(150)) {
            stage.clone_into(current);
            bar.set_message(current.clone());
        }
        if stage == *current {
            *heard = Instant::now();
            bar.set_length(total);
            bar.set_position(done);
        }
        if signals::status().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    // On one of the pool's threads, each parallel step starts without waking another.
    let result = rayon::scope(|_| work(Progress::new(&report)));
    bar.finish_and_clear();
    result
}

/// As [`with_bar`], for work that writes files.
pub(crate) fn writing<T: Send>(work: impl FnOnce(Progress<'_>) -> T + Send) -> T {
    signals::deferred(|| with_bar(work))
}
