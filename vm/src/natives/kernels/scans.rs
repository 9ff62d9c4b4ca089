//! Finding the first byte or char that passes a test, sixteen at a time.

use super::raw::{Element, equal_lanes, with_avx2};

pub const LANES: usize = 16;
/// From this many units on, wider vectors repay the test for them and the call.
pub const WIDE: usize = 128;

/// `width` units, and zeros after them.
#[inline(always)]
pub fn block<T: Element>(units: &[T], at: usize, width: usize) -> [T; LANES] {
    let mut block = [T::default(); LANES];
    block[..width].copy_from_slice(&units[at..][..width]);
    block
}

/// As `map`, which is not always inlined.
#[inline(always)]
pub fn each<S: Copy, T: Element>(block: [S; LANES], function: impl Fn(S) -> T) -> [T; LANES] {
    let mut results = [T::default(); LANES];
    for index in 0..LANES {
        results[index] = function(block[index]);
    }
    results
}

/// The first of `count` positions that `|at, width| lanes` marks with a bit. It may set any bits from `width` up.
///
/// The test is compiled once for each width, and so must be inlined.
macro_rules! first_lane {
    ($count:expr, |$at:ident, $width:ident| $lanes:expr) => {
        $crate::natives::kernels::scans::first_marked(
            $count,
            #[inline(always)]
            |$at, $width| $lanes,
        )
    };
}
pub(super) use first_lane;

/// The last block overlaps the one before it, so no loop over single units is left for the CPU to mispredict.
#[inline(always)]
pub fn first_marked(count: usize, test: impl Fn(usize, usize) -> u32) -> Option<usize> {
    #[inline(always)]
    fn in_steps<const WIDTH: usize>(count: usize, test: impl Fn(usize, usize) -> u32) -> Option<usize> {
        let (mut at, last, mask) = (0, count - WIDTH, (1 << WIDTH) - 1);
        while at < last {
            let lanes = test(at, WIDTH) & mask;
            if lanes != 0 {
                return Some(at + lanes.trailing_zeros() as usize);
            }
            at += WIDTH;
        }
        let lanes = test(last, WIDTH) & mask;
        (lanes != 0).then_some(last + lanes.trailing_zeros() as usize)
    }
    match count {
        LANES.. => in_steps::<LANES>(count, test),
        8.. => in_steps::<8>(count, test),
        4.. => in_steps::<4>(count, test),
        1.. => in_steps::<1>(count, test),
        0 => None,
    }
}

/// Up to 32 bytes, as two blocks that may overlap or start early. So a search takes no branch for their number.
pub struct ShortText {
    /// Each with the position at which it ends.
    blocks: [([u8; LANES], usize); 2],
}

impl ShortText {
    /// Takes bytes from `with_lead`. `None` if they are too many.
    #[inline(always)]
    pub fn of(led: &[u8]) -> Option<ShortText> {
        let count = led.len().checked_sub(LANES).filter(|&count| count <= 2 * LANES)?;
        let first_end = count.min(LANES);
        Some(ShortText { blocks: [(*led[first_end..].first_chunk()?, first_end), (*led.last_chunk()?, count)] })
    }

    /// A bit for each position that has this byte.
    #[inline(always)]
    pub fn places_of(&self, byte: u8) -> u64 {
        let [(first, first_end), (last, last_end)] = self.blocks;
        let (in_first, in_last) = (equal_lanes(first, [byte; LANES]), equal_lanes(last, [byte; LANES]));
        (u64::from(in_first) << first_end | u64::from(in_last) << last_end) >> LANES
    }
}

/// How many units at the start lie in long runs that `is_plain`, which should not stop early.
#[inline(always)]
pub fn skip_while<T>(units: &[T], is_plain: impl Fn(&[T; WIDE]) -> bool) -> usize {
    if units.len() < WIDE {
        return 0;
    }
    with_avx2(
        #[inline(always)]
        || {
            let mut skipped = 0;
            for run in units.as_chunks().0 {
                if !is_plain(run) {
                    break;
                }
                skipped += WIDE;
            }
            skipped
        },
    )
}

/// The first place at which two slices differ, within the shorter.
#[inline(always)]
pub fn first_difference<T: Element>(a: &[T], b: &[T]) -> Option<usize> {
    let count = a.len().min(b.len());
    let start = if count < WIDE { 0 } else { equal_runs(a, b) };
    let (a, b) = (&a[start..count], &b[start..count]);
    first_lane!(a.len(), |at, width| !equal_lanes(block(a, at, width), block(b, at, width))).map(|index| start + index)
}

fn equal_runs<T: Element>(a: &[T], b: &[T]) -> usize {
    const RUN: usize = 32;
    with_avx2(
        #[inline(always)]
        || {
            let mut skipped = 0;
            for (a, b) in a.as_chunks::<RUN>().0.iter().zip(b.as_chunks::<RUN>().0) {
                if a != b {
                    break;
                }
                skipped += RUN;
            }
            skipped
        },
    )
}
