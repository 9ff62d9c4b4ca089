//! The sine and cosine of the angles that programs mostly use. The C library's take three times as long, most of it to
//! read the CPU's rounding mode, and those of the `libm` and `pxfm` crates take longer still.
//!
//! An angle is split into a whole number of steps of π/64, whose sine and cosine are in a table, and a rest of at most half
//! a step. The two large terms of the sum formula are added exactly, and the others come to under 1/1000 of the result. So
//! the error before the one last rounding is under 0.01 of a unit in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

/// A number with twice the digits: the nearest double, and what that leaves.
type Pair = (f64, f64);

/// Up to here, the first part of `STEP` is taken off without rounding, and its three parts have enough digits.
const MAX_ANGLE: f64 = 2e12;
/// Below this, an angle is its own sine.
const TINY_ANGLE: f64 = 1e-9;
/// π/64 is their sum.
const STEP: [f64; 3] = [PI / 64.0, 1.9135106236677394e-18, -4.6793278276849057e-35];
const QUARTER_TURN: usize = 32;

/// The sines of 0 to 32 steps.
const FIRST_SINES: [Pair; QUARTER_TURN + 1] = [
    (0.0, 0.0),
    (0.049067674327418015, -6.79610372051828e-19),
    (0.0980171403295606, -1.634582362244256e-18),
    (0.14673047445536175, 3.726947147046568e-18),
    (0.19509032201612828, -7.991079068461731e-18),
    (0.2429801799032639, -8.751431529719663e-18),
    (0.2902846772544624, -1.892797870777425e-17),
    (0.33688985339222005, -4.200094003347509e-19),
    (0.3826834323650898, -1.0050772696461588e-17),
    (0.4275550934302821, 9.411189816295473e-18),
    (0.47139673682599764, 6.516678136069013e-18),
    (0.5141027441932218, -4.5712707523615624e-17),
    (0.5555702330196022, 4.709410940561677e-17),
    (0.5956993044924334, -1.3438641936579467e-17),
    (0.6343932841636455, 1.0420901929280035e-17),
    (0.6715589548470184, -4.048903774929669e-17),
    (FRAC_1_SQRT_2, -4.833646656726457e-17),
    (0.7409511253549591, -1.4708616952297345e-17),
    (0.773010453362737, -3.256590703364977e-17),
    (0.8032075314806449, -3.306060980481491e-17),
    (0.8314696123025452, 1.4073856984728024e-18),
    (0.8577286100002721, -4.818344793633662e-17),
    (0.881921264348355, -1.9843248405890562e-17),
    (0.9039892931234433, -6.609754468748431e-18),
    (0.9238795325112867, 1.7645047084336677e-17),
    (0.9415440651830208, -2.789637954769834e-17),
    (0.9569403357322088, 4.05538698618757e-17),
    (0.970031253194544, 1.8365300348428844e-17),
    (0.9807852804032304, 1.8546939997825006e-17),
    (0.989176509964781, -4.098730993704711e-17),
    (0.9951847266721969, -4.248691367830441e-17),
    (0.9987954562051724, -1.2291693337075465e-17),
    (1.0, 0.0),
];

static SINES: [Pair; 4 * QUARTER_TURN] = {
    let (mut sines, mut steps) = ([(0.0, 0.0); 4 * QUARTER_TURN], 0);
    while steps < sines.len() {
        let (high, low) = FIRST_SINES[QUARTER_TURN - QUARTER_TURN.abs_diff(steps % (2 * QUARTER_TURN))];
        sines[steps] = if steps < 2 * QUARTER_TURN { (high, low) } else { (-high, -low) };
        steps += 1;
    }
    sines
};

/// `None` for the other angles.
#[inline(always)]
pub fn sin(x: f64) -> Option<f64> {
    if (TINY_ANGLE..MAX_ANGLE).contains(&x.abs()) { Some(sine_after(x, 0)) } else { None }
}

#[inline(always)]
pub fn cos(x: f64) -> Option<f64> {
    if x.abs() < MAX_ANGLE { Some(sine_after(x, QUARTER_TURN)) } else { None }
}

/// `a + b * c`, where `a` has no digits below those of the product, or is the larger.
#[inline(always)]
fn add_product(a: f64, b: f64, c: f64) -> Pair {
    let product = b * c;
    let sum = a + product;
    (sum, (a - sum + product) + b.mul_add(c, -product))
}

/// The sine of `x` and so many steps.
#[inline(always)]
fn sine_after(x: f64, more_steps: usize) -> f64 {
    /// Adding it rounds a number to a whole one, which is then in the lowest bits.
    const SHIFT: f64 = (3u64 << 51) as f64;
    let shifted = x.mul_add(64.0 / PI, SHIFT);
    let (steps, row) = (shifted - SHIFT, shifted.to_bits() as usize + more_steps);
    let (rest, rest_low) = add_product(steps.mul_add(-STEP[0], x), steps, -STEP[1]);
    let rest_low = steps.mul_add(-STEP[2], rest_low);
    let ((sine, sine_low), (cosine, cosine_low)) =
        (SINES[row % SINES.len()], SINES[(row + QUARTER_TURN) % SINES.len()]);

    // Taylor's series of `sin(rest) / rest` and of `cos(rest)`, each less 1 and divided by the square.
    let square = rest * rest;
    let of_sine =
        square.mul_add(1.0 / 362880.0, -1.0 / 5040.0).mul_add(square, 1.0 / 120.0).mul_add(square, -1.0 / 6.0);
    let of_cosine = square.mul_add(1.0 / 40320.0, -1.0 / 720.0).mul_add(square, 1.0 / 24.0).mul_add(square, -0.5);

    let (sum, sum_low) = add_product(sine, cosine, rest);
    let slope = sine.mul_add(-rest, cosine);
    let lows = slope.mul_add(rest_low, cosine_low.mul_add(rest, sine_low)) + sum_low;
    sum + (cosine * rest).mul_add(of_sine, sine * of_cosine).mul_add(square, lows)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    fn sin(x: f64) -> f64 {
        super::sin(x).unwrap_or(x.sin())
    }

    fn cos(x: f64) -> f64 {
        super::cos(x).unwrap_or(x.cos())
    }

    /// At random, and beside each multiple of half a step: there the row changes, or the rest is smallest.
    fn angles() -> impl Iterator<Item = f64> {
        let mut dice = fastrand::Rng::with_seed(1);
        let random = (0..100_000).map(move |_| (dice.f64() - 0.5) * 2f64.powi(dice.i32(-32..44)));
        let halves = (-1000..1000)
            .chain(40_700_000..40_701_000)
            .chain(81_000_000_000_000..81_000_000_010_000_i64)
            .map(|count| count as f64 * PI / 128.0);
        random.chain(halves.flat_map(|x| [x.next_down().next_down(), x.next_down(), x, x.next_up()]))
    }

    #[test]
    fn the_results_are_nearly_always_the_c_librarys() {
        let distances = angles().flat_map(|x| [(sin(x), x.sin()), (cos(x), x.cos())]);
        let distances: Vec<_> = distances.map(|(ours, theirs)| ours.to_bits().abs_diff(theirs.to_bits())).collect();
        assert_eq!(distances.iter().max(), Some(&1));
        assert!(distances.iter().sum::<u64>() < distances.len() as u64 / 300);
    }

    #[test]
    fn neither_moves_against_its_slope() {
        for x in angles() {
            let next = x.next_up();
            assert!((sin(next) - sin(x)) * x.cos() >= 0.0 || x.cos() * next.cos() <= 0.0, "sin at {x}");
            assert!((cos(next) - cos(x)) * x.sin() <= 0.0 || x.sin() * next.sin() <= 0.0, "cos at {x}");
        }
    }
}
