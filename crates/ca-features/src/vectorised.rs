//! Plain loops, compiled for the vector instructions that the machine has.

/// Runs `work`, which must be an `#[inline(always)]` closure.
///
/// The `FnOnce` bound matters: a closure of another kind is called through a shim that is not inlined, and so
/// is compiled without those instructions.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
