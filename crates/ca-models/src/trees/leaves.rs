//! Adding the values of a tree's leaves, which is most of the work of scoring. The table fits a few vector registers, so
//! many rows are looked up in one instruction. Every path gives the same bits.

/// The most leaves that the vector paths hold.
const IN_REGISTERS: usize = 64;

/// Adds to each of `odds` the value of its leaf.
pub(super) fn add_values(values: &[f32], leaves: &[u8], odds: &mut [f32]) {
    let mut table = [0.0; IN_REGISTERS];
    table.iter_mut().zip(values).for_each(|(slot, &value)| *slot = value);
    let small = (values.len() <= IN_REGISTERS).then_some(&table);
    let done = match (small, pulp::Arch::new()) {
        #[cfg(target_arch = "x86_64")]
        (Some(table), pulp::Arch::V4(simd)) => x86::by_permutes(simd, table, leaves, odds),
        #[cfg(target_arch = "x86_64")]
        (Some(table), pulp::Arch::V3(simd)) => x86::by_shuffles(simd, table, leaves, odds),
        _ => 0,
    };
    for (odds, &leaf) in odds[done..].iter_mut().zip(&leaves[done..]) {
        *odds += values[usize::from(leaf)];
    }
}

/// Each function does as many rows as fill whole vectors, and returns their number.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256, __m256i, __m512};

    use pulp::cast;
    use pulp::x86::{V3, V4};

    use super::IN_REGISTERS;

    /// AVX-512 looks up 16 floats among 32.
    pub(super) fn by_permutes(
        simd: V4,
        table: &[f32; IN_REGISTERS],
        leaves: &[u8],
        odds: &mut [f32],
    ) -> usize {
        let (odds, _) = odds.as_chunks_mut::<16>();
        let done = odds.len() * 16;
        let f = simd.avx512f;
        simd.vectorize(
            #[inline(always)]
            move || {
                let [a, b, c, d]: [__m512; 4] = cast(*table);
                for (odds, leaves) in odds.iter_mut().zip(leaves.as_chunks::<16>().0) {
                    let leaves = f._mm512_cvtepu8_epi32(cast(*leaves));
                    let values = f._mm512_mask_blend_ps(
                        f._mm512_test_epi32_mask(leaves, f._mm512_set1_epi32(32)),
                        f._mm512_permutex2var_ps(a, leaves, b),
                        f._mm512_permutex2var_ps(c, leaves, d),
                    );
                    *odds = cast(f._mm512_add_ps(cast(*odds), values));
                }
            },
        );
        done
    }

    /// AVX2 looks up 32 bytes among 16, so each of a float's four bytes is looked up in four quarters of the table.
    #[allow(
        clippy::needless_range_loop,
        reason = "a closure would be compiled without the vector instructions"
    )]
    pub(super) fn by_shuffles(
        simd: V3,
        table: &[f32; IN_REGISTERS],
        leaves: &[u8],
        odds: &mut [f32],
    ) -> usize {
        let (odds, _) = odds.as_chunks_mut::<32>();
        let done = odds.len() * 32;
        let mut bytes = [[[0u8; 16]; 4]; 4];
        for (leaf, value) in table.iter().enumerate() {
            (0..4).for_each(|byte| bytes[leaf / 16][byte][leaf % 16] = value.to_le_bytes()[byte]);
        }
        let quarters: [[__m256i; 4]; 4] = bytes.map(|quarter| quarter.map(|half| cast([half; 2])));
        let V3 { avx, avx2, .. } = simd;
        simd.vectorize(
            #[inline(always)]
            move || {
                for (odds, leaves) in odds.iter_mut().zip(leaves.as_chunks::<32>().0) {
                    // Unpacking works within each half of a vector. This order undoes that.
                    let leaves =
                        avx2._mm256_permutevar8x32_epi32(cast(*leaves), cast([0i32, 2, 4, 6, 1, 3, 5, 7]));
                    let mut found = [avx._mm256_setzero_si256(); 4];
                    for quarter in 0..4 {
                        // A leaf of another quarter gets its top bit set, for which a shuffle gives 0.
                        let within = avx2._mm256_xor_si256(leaves, avx._mm256_set1_epi8(16 * quarter as i8));
                        let within = avx2._mm256_adds_epu8(within, avx._mm256_set1_epi8(0x70));
                        for byte in 0..4 {
                            let part = avx2._mm256_shuffle_epi8(quarters[quarter][byte], within);
                            found[byte] = avx2._mm256_or_si256(found[byte], part);
                        }
                    }
                    let [a, b, c, d] = found;
                    let first = [avx2._mm256_unpacklo_epi8(a, b), avx2._mm256_unpacklo_epi8(c, d)];
                    let second = [avx2._mm256_unpackhi_epi8(a, b), avx2._mm256_unpackhi_epi8(c, d)];
                    let values: [__m256; 4] = cast([
                        avx2._mm256_unpacklo_epi16(first[0], first[1]),
                        avx2._mm256_unpackhi_epi16(first[0], first[1]),
                        avx2._mm256_unpacklo_epi16(second[0], second[1]),
                        avx2._mm256_unpackhi_epi16(second[0], second[1]),
                    ]);
                    for (odds, values) in odds.as_chunks_mut::<8>().0.iter_mut().zip(values) {
                        *odds = cast(avx._mm256_add_ps(cast(*odds), values));
                    }
                }
            },
        );
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_adds_the_value_of_each_leaf() {
        let stream = ca_core::Stream::new(1, "leaves");
        for count in [1, 8, 64, 256] {
            let values = Vec::from_iter((0..count).map(|leaf| stream.uniform(leaf) - 0.5));
            let leaves = Vec::from_iter((0..333).map(|row| (stream.split(1).bits(row) % count) as u8));
            let slow = Vec::from_iter(leaves.iter().map(|&leaf| 1.0 + values[usize::from(leaf)]));
            let mut odds = vec![1.0; leaves.len()];
            add_values(&values, &leaves, &mut odds);
            assert_eq!(odds, slow);
            #[cfg(target_arch = "x86_64")]
            if let (Some(simd), Some(table)) = (pulp::x86::V3::try_new(), values.as_array()) {
                let mut odds = vec![1.0; leaves.len()];
                assert_eq!(x86::by_shuffles(simd, table, &leaves, &mut odds), 320);
                assert_eq!(odds[..320], slow[..320]);
            }
        }
    }
}
