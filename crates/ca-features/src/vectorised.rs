//! Plain loops, compiled for the vector instructions that the machine has.

/// Runs `work`, which must be an `#[inline(always)]` closure.
///
/// The `FnOnce` bound matters: a closure of another kind is called through a shim that is not inlined, and so
/// is compiled without those instructions.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Sets each of `values` to `combine(value, other)`, as far as both slices go.
pub fn update<A: Copy, B: Copy>(values: &mut [A], others: &[B], combine: impl Fn(A, B) -> A) {
    vectorised(
        #[inline(always)]
        move || {
            for (value, &other) in values.iter_mut().zip(others) {
                *value = combine(*value, other);
            }
        },
    );
}

/// The natural logarithm of a positive, normal `x`, to a few parts in ten million. Unlike `f32::ln`, it vectorises.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = m·2^power with m within √2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
    let power = (x.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((power << 23) as u32));
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let series =
        2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    s * series + power as f32 * std::f32::consts::LN_2
}

#[cfg(test)]
mod tests {
    #[test]
    fn ln_is_the_standard_one() {
        for x in (-8000..8000).map(|x| (x as f32 / 100.0).exp()) {
            assert!((super::ln(x) - x.ln()).abs() <= 3e-7 * x.ln().abs(), "{x}");
        }
    }
}
