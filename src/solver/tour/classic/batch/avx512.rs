//! A round of the batches, eight branches at a time.

use std::arch::x86_64::*;

use super::{BATCH, BatchRound, Grown};

/// VBMI2 is not used. It marks the processors whose clock stays up under wide vectors, so the next solve is not slowed.
pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx512f,avx512cd,popcnt")]
pub(super) fn grow(BatchRound { free, untried, count, neighbours, ends }: BatchRound) -> Grown {
    let table: [__m512i; 8] = std::array::from_fn(|part| load(neighbours, 8 * part));
    let present = u64::MAX >> (BATCH - count);
    let (mut parents, mut children, mut tours) = (0, 0, 0);
    for place in (0..count).step_by(8) {
        let in_use = (present >> place) as u8;
        let left = load(free, place);
        let choices = _mm512_maskz_mov_epi64(in_use, load(untried, place));
        let others = _mm512_and_si512(choices, _mm512_add_epi64(choices, _mm512_set1_epi64(-1)));
        let square = _mm512_xor_si512(choices, others);
        parents += keep(free, untried, parents, _mm512_test_epi64_mask(others, others), left, others);

        let left = _mm512_xor_si512(left, square);
        let onward = _mm512_and_si512(look_up(&table, square), left);
        let alive = _mm512_mask_test_epi64_mask(in_use, onward, onward);
        children += keep(free, untried, BATCH + children, alive, left, onward);

        let on_an_end = _mm512_test_epi64_mask(square, _mm512_set1_epi64(ends.cast_signed()));
        tours += u64::from(_mm512_mask_testn_epi64_mask(on_an_end, left, left).count_ones());
    }
    for place in (0..children).step_by(8) {
        for sets in [&mut *free, &mut *untried] {
            let vector = load(sets, BATCH + place);
            store(sets, parents + place, vector);
        }
    }
    Grown { branches: parents + children, tours }
}

/// Writes the chosen branches from `place` on, and returns their number. It spoils the rest of eight places.
#[inline]
#[target_feature(enable = "avx512f,popcnt")]
fn keep(free: &mut [u64], untried: &mut [u64], place: usize, chosen: u8, left: __m512i, choices: __m512i) -> usize {
    store(free, place, _mm512_maskz_compress_epi64(chosen, left));
    store(untried, place, _mm512_maskz_compress_epi64(chosen, choices));
    chosen.count_ones() as usize
}

/// The entry of the table for each one-bit set. Permutations are quicker than a gather.
#[inline]
#[target_feature(enable = "avx512f,avx512cd")]
fn look_up(table: &[__m512i; 8], square: __m512i) -> __m512i {
    let number = _mm512_xor_si512(_mm512_lzcnt_epi64(square), _mm512_set1_epi64(63));
    let quarter = |part: usize| _mm512_permutex2var_epi64(table[2 * part], number, table[2 * part + 1]);
    let has = |bit| _mm512_test_epi64_mask(number, _mm512_set1_epi64(bit));
    let half = |part: usize| _mm512_mask_blend_epi64(has(16), quarter(2 * part), quarter(2 * part + 1));
    _mm512_mask_blend_epi64(has(32), half(0), half(1))
}

#[inline]
#[target_feature(enable = "avx512f")]
fn load(sets: &[u64], place: usize) -> __m512i {
    // SAFETY: the slice holds the 64 bytes read, and the load needs no alignment.
    unsafe { _mm512_loadu_si512(sets[place..place + 8].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store(sets: &mut [u64], place: usize, vector: __m512i) {
    // SAFETY: the slice holds the 64 bytes written, and the store needs no alignment.
    unsafe { _mm512_storeu_si512(sets[place..place + 8].as_mut_ptr().cast(), vector) }
}
