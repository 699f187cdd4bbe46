//! Ctrl-C and other signals, which never end the program while it is writing files.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use crate::Outcome;

/// The statuses that shells give a program stopped by Ctrl-C, and by SIGTERM.
const INTERRUPTED: u8 = 130;
#[cfg(unix)]
const TERMINATED: u8 = 143;

static STATUS: OnceLock<u8> = OnceLock::new();
static WRITING: Mutex<()> = Mutex::new(());

/// Makes a signal cancel the work and end the program. It must be called before any thread is started.
pub(crate) fn catch() -> Outcome {
    #[cfg(unix)]
    catch_termination()?;
    Ok(ctrlc::set_handler(|| stop(INTERRUPTED))?)
}

/// The exit status, once a signal has asked the work to stop.
pub(crate) fn status() -> Option<u8> {
    STATUS.get().copied()
}

/// Does `work`, and keeps any signal from ending the program meanwhile.
pub(crate) fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let _writing = WRITING.lock();
    work()
}

/// Ends the program, if the work has not noticed within a second.
fn stop(status: u8) {
    let status = *STATUS.get_or_init(|| status);
    std::thread::sleep(Duration::from_secs(1));
    deferred(|| std::process::exit(status.into()))
}

/// A handler for SIGHUP would undo `nohup`. So the signal is blocked in every thread, and raised again between writes
/// to have its usual effect, if any.
#[cfg(unix)]
fn catch_termination() -> nix::Result<()> {
    use nix::sys::signal::{SigSet, Signal, raise};

    let signals = Signal::SIGTERM | Signal::SIGHUP;
    signals.thread_block()?;
    std::thread::spawn(move || {
        while let Ok(signal) = signals.wait() {
            if signal == Signal::SIGTERM {
                stop(TERMINATED);
            }
            let only = SigSet::from(signal);
            _ = deferred(|| only.thread_unblock().and(raise(signal)).and(only.thread_block()));
        }
    });
    Ok(())
}
