//! Reads one process's speed over time: whether it has settled, where, and how soon it came near.

use crate::statistics::median;

/// Long enough to include collections, while a median of slices leaves out a shared machine's bad moments.
const SLICE_SECONDS: f64 = 0.1;
const SHORTEST_WINDOW: f64 = 1.0;
/// Of a long run, the part that must be level.
const WINDOW_SHARE: f64 = 0.3;
/// Between the two halves of the window. Slices that scatter are allowed more, up to the second figure.
const DRIFT: (f64, f64) = (0.03, 0.10);
/// The share of a core that the compilers may still use.
const IDLE_COMPILERS: f64 = 0.05;
const CURVE_POINTS: usize = 150;

/// Consecutive calls. Times are seconds, from the start of the first call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    pub end: f64,
    pub seconds: f64,
    pub calls: f64,
    pub bytes: f64,
}

impl Batch {
    fn speed(&self) -> f64 {
        self.calls / self.seconds.max(1e-9)
    }

    fn sum(batches: &[Batch]) -> Batch {
        batches.iter().fold(Batch::default(), |sum, batch| Batch {
            end: batch.end,
            seconds: sum.seconds + batch.seconds,
            calls: sum.calls + batch.calls,
            bytes: sum.bytes + batch.bytes,
        })
    }
}

/// The end of a run.
pub struct Plateau {
    pub speed: f64,
    pub bytes_per_call: f64,
    pub is_steady: bool,
}

/// Latest first.
fn window(batches: &[Batch]) -> Vec<Batch> {
    let length = batches.last().map_or(0.0, |last| (last.end * WINDOW_SHARE).max(SHORTEST_WINDOW.min(last.end / 2.0)));
    let (mut rest, mut slices, mut covered) = (batches, Vec::new(), 0.0);
    while !rest.is_empty() && (covered < length || slices.len() < 2) {
        let mut seconds = 0.0;
        let start = rest.iter().rposition(|batch| {
            seconds += batch.seconds;
            seconds >= SLICE_SECONDS
        });
        let (earlier, slice) = rest.split_at(start.unwrap_or(0));
        slices.push(Batch::sum(slice));
        (rest, covered) = (earlier, covered + seconds);
    }
    slices
}

/// `compiling` has times, and the CPU seconds that the compilers had used by then. A level stretch is no steady state
/// while they work on the next level. `None` before the first batch.
pub fn plateau(batches: &[Batch], compiling: &[(f64, f64)]) -> Option<Plateau> {
    let slices = window(batches);
    let typical = |slices: &[Batch]| median(slices.iter().map(Batch::speed));
    let (speed, whole) = (typical(&slices)?, Batch::sum(&slices));
    let (later, earlier) = slices.split_at(slices.len() / 2);
    let scatter = median(slices.windows(2).map(|pair| (pair[0].speed() / pair[1].speed()).ln().abs())).unwrap_or(0.0);
    let allowed = (4.0 * scatter / (slices.len() as f64).sqrt()).clamp(DRIFT.0, DRIFT.1);
    let is_level =
        typical(later).zip(typical(earlier)).is_some_and(|(later, earlier)| (later / earlier).ln().abs() <= allowed);

    let start = slices[0].end - whole.seconds;
    let used_before = compiling.iter().rfind(|point| point.0 <= start).or(compiling.first());
    let used = compiling.last().zip(used_before).map_or(0.0, |(now, before)| now.1 - before.1);
    let is_steady = is_level && used <= IDLE_COMPILERS * whole.seconds && whole.seconds >= SHORTEST_WINDOW;
    Some(Plateau { speed, bytes_per_call: whole.bytes / whole.calls, is_steady })
}

/// The end of the first batch that reaches `speed`, with one of the next two.
pub fn time_to_reach(batches: &[Batch], speed: f64) -> f64 {
    let reaches = |batch: &Batch| batch.speed() >= speed;
    let holds = |&index: &usize| reaches(&batches[index]) && batches[index + 1..].iter().take(2).any(reaches);
    (0..batches.len()).find(holds).map(|index| &batches[index]).or(batches.last()).map_or(0.0, |batch| batch.end)
}

pub fn curve(batches: &[Batch]) -> Vec<(f64, f64)> {
    let step = batches.last().map_or(1.0, |last| last.end / CURVE_POINTS as f64);
    let points = batches.chunk_by(|first, second| (first.end / step).floor() == (second.end / step).floor());
    points.map(Batch::sum).map(|point| (point.end, point.speed())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Single calls for `length` seconds, at the speed that `at` gives for each time.
    fn run(length: f64, at: impl Fn(f64) -> f64) -> Vec<Batch> {
        let next = |end: f64| Batch { end: end + 1.0 / at(end), seconds: 1.0 / at(end), calls: 1.0, bytes: 24.0 };
        std::iter::successors(Some(next(0.0)), |last| (last.end < length).then(|| next(last.end))).collect()
    }

    fn step(time: f64) -> f64 {
        if time < 0.5 { 10.0 } else { 200.0 }
    }

    #[test]
    fn the_peak_leaves_the_warm_up_out() {
        let batches = run(3.0, step);
        let plateau = plateau(&batches, &[]).unwrap();
        assert!(plateau.is_steady && (plateau.speed - 200.0).abs() < 1e-6 && plateau.bytes_per_call == 24.0);
        assert!((0.5..0.62).contains(&time_to_reach(&batches, 180.0)));
    }

    #[test]
    fn a_climb_or_a_fall_is_not_steady() {
        assert!(!plateau(&run(3.0, |time| 100.0 + 30.0 * time), &[]).unwrap().is_steady);
        assert!(!plateau(&run(3.0, |time| 200.0 - 30.0 * time), &[]).unwrap().is_steady);
    }

    #[test]
    fn a_level_stretch_is_not_steady_while_a_compiler_works() {
        assert!(!plateau(&run(3.0, step), &[(0.0, 0.0), (1.9, 0.5), (3.0, 1.5)]).unwrap().is_steady);
        assert!(plateau(&run(3.0, step), &[(0.0, 0.0), (1.5, 1.5), (3.0, 1.5)]).unwrap().is_steady);
    }

    #[test]
    fn one_pause_does_not_move_the_peak() {
        let plateau = plateau(&run(4.0, |time| if (3.5..3.505).contains(&time) { 5.0 } else { 200.0 }), &[]).unwrap();
        assert!(plateau.is_steady && (plateau.speed - 200.0).abs() < 1e-6);
    }

    #[test]
    fn slow_iterations_need_two_that_agree() {
        assert!(!plateau(&run(1.0, |_| 0.5), &[]).unwrap().is_steady);
        assert!(plateau(&run(3.0, |_| 0.5), &[]).unwrap().is_steady);
    }
}
