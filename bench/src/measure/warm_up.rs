//! Reads one process's speed over time: whether it has settled, where, and how soon it came near.

use crate::results::statistics::median;

/// The scatter of a window is that of its slices.
const SLICE_SECONDS: f64 = 0.1;
const SHORTEST_WINDOW: f64 = 1.0;
/// Of a long run, the part that must be level.
const WINDOW_SHARE: f64 = 0.3;
/// Of a run, the first part, which no window reaches back into for the sake of a pause.
const WARM_UP_SHARE: f64 = 0.25;
/// A pause takes this many times the usual batch, and this part of the window.
const PAUSE_FACTOR: f64 = 3.0;
const PAUSE_SHARE: f64 = 0.02;
/// After this long without one, the pauses have ceased.
const OVERDUE_CYCLES: f64 = 1.5;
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

    fn start(&self) -> f64 {
        self.end - self.seconds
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
    /// All the calls of the window, over all of its time.
    pub speed: f64,
    /// The window's longest.
    pub longest: Batch,
    pub bytes_per_call: f64,
    pub is_steady: bool,
}

/// The batches that give a run's figures.
struct Window<'a> {
    batches: &'a [Batch],
    /// Where the later half begins.
    middle: usize,
}

/// The batches that end after `time`.
fn since(batches: &[Batch], time: f64) -> &[Batch] {
    &batches[batches.partition_point(|batch| batch.end <= time)..]
}

/// A pause is among the longest of these batches, and long enough to matter in a window of `length`.
fn shortest_pause(batches: &[Batch], length: f64) -> Option<f64> {
    let seconds = batches.iter().map(|batch| batch.seconds);
    let (usual, longest) = (median(seconds.clone())?, seconds.fold(0.0, f64::max));
    Some((longest / 2.0).max(usual * PAUSE_FACTOR).max(length * PAUSE_SHARE))
}

impl Window<'_> {
    /// The last `length` seconds, and at least two batches.
    fn at_the_end(batches: &[Batch], end: f64, length: f64) -> Window<'_> {
        let count = since(batches, end - length).len().max(2).min(batches.len());
        let batches = &batches[batches.len() - count..];
        let later = since(batches, batches[0].start().midpoint(end)).len().min(count - 1);
        Window { batches, middle: count - later }
    }

    /// Whole cycles, each of which ends with a pause. A window that began or ended within a cycle would hold too many
    /// pauses or too few. `None` unless there are pauses, and the run goes on in the same way to its end.
    fn between_pauses(batches: &[Batch], end: f64, length: f64) -> Option<Window<'_>> {
        let shortest = shortest_pause(since(batches, end / 2.0), length)?;
        let batches = since(batches, end * WARM_UP_SHARE);
        let pauses: Vec<_> = (0..batches.len()).filter(|&index| batches[index].seconds > shortest).collect();
        let (&last, earlier) = pauses.split_last()?;
        let span = |cycles: usize| batches[last].end - batches[pauses[earlier.len() - cycles]].end;
        let cycles = (2..earlier.len()).find(|&cycles| span(cycles) >= length).unwrap_or(earlier.len());
        if span(cycles) < length / 2.0 {
            return None;
        }
        let pauses = &pauses[earlier.len() - cycles..];
        let (whole, rest) = (&batches[pauses[0] + 1..=last], &batches[last + 1..]);
        let is_overdue = end - batches[last].end > OVERDUE_CYCLES * span(cycles) / cycles as f64;
        let usual_speed = |batches: &[Batch]| median(batches.iter().map(Batch::speed));
        let change = usual_speed(rest).zip(usual_speed(whole)).map_or(0.0, |(now, before)| (now / before).ln().abs());
        let has_changed = change > DRIFT.1 && Batch::sum(rest).seconds > length / 2.0;
        (!is_overdue && !has_changed).then(|| Window { batches: whole, middle: pauses[pauses.len() / 2] - pauses[0] })
    }

    /// Whether the halves agree. A single batch or cycle has no halves.
    fn is_level(&self) -> bool {
        let slice_of = |batch: &Batch| (batch.end / SLICE_SECONDS).floor();
        let slices = self.batches.chunk_by(|first, second| slice_of(first) == slice_of(second));
        let speeds: Vec<_> = slices.map(|slice| Batch::sum(slice).speed()).collect();
        let scatter = median(speeds.windows(2).map(|pair| (pair[0] / pair[1]).ln().abs())).unwrap_or(0.0);
        let allowed = (4.0 * scatter / (speeds.len() as f64).sqrt()).clamp(DRIFT.0, DRIFT.1);
        let (earlier, later) = self.batches.split_at(self.middle);
        !later.is_empty() && (Batch::sum(later).speed() / Batch::sum(earlier).speed()).ln().abs() <= allowed
    }
}

/// `compiling` has times, and the CPU seconds that the compilers had used by then. A level stretch is no steady state
/// while they work on the next level. `None` before the first batch.
pub fn plateau(batches: &[Batch], compiling: &[(f64, f64)]) -> Option<Plateau> {
    let end = batches.last()?.end;
    let length = (end * WINDOW_SHARE).max(SHORTEST_WINDOW.min(end / 2.0));
    let window =
        Window::between_pauses(batches, end, length).unwrap_or_else(|| Window::at_the_end(batches, end, length));
    let whole = Batch::sum(window.batches);
    let longest = *window.batches.iter().max_by(|first, second| first.seconds.total_cmp(&second.seconds))?;

    let start = window.batches[0].start();
    let used_before = compiling.iter().rfind(|point| point.0 <= start).or(compiling.first());
    let used = compiling.last().zip(used_before).map_or(0.0, |(now, before)| now.1 - before.1);
    let is_long_enough = length >= SHORTEST_WINDOW;
    let is_steady = is_long_enough && window.is_level() && used <= IDLE_COMPILERS * whole.seconds;
    Some(Plateau { speed: whole.speed(), longest, bytes_per_call: whole.bytes / whole.calls, is_steady })
}

/// Of the last `count` batches, whatever their speeds. `None` if there are fewer.
pub fn of_shots(batches: &[Batch], count: usize) -> Option<Plateau> {
    let shots = &batches[batches.len().checked_sub(count)?..];
    let (whole, longest) = (Batch::sum(shots), *shots.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))?);
    Some(Plateau { speed: whole.speed(), longest, bytes_per_call: whole.bytes / whole.calls, is_steady: true })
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

    /// `count` single calls, each of the seconds that `takes` gives for its number.
    fn calls(count: usize, takes: impl Fn(usize) -> f64) -> Vec<Batch> {
        let next = |end: &mut f64, number| {
            *end += takes(number);
            Some(Batch { end: *end, seconds: takes(number), calls: 1.0, bytes: 0.0 })
        };
        (1..=count).scan(0.0, next).collect()
    }

    #[test]
    fn recurring_pauses_count_wherever_in_their_cycle_a_run_stops() {
        for (period, pause) in [(50, 0.5), (10, 0.1), (300, 1.0)] {
            let batches = calls(12 * period, |number| 0.01 + if number % period == 0 { pause } else { 0.0 });
            let speed = period as f64 / (period as f64 * 0.01 + pause);
            for count in 2 * period..batches.len() {
                let plateau = plateau(&batches[..count], &[]).unwrap();
                assert!((plateau.speed / speed - 1.0).abs() < 1e-6, "{period}, {count}: {}", plateau.speed);
                assert_eq!(plateau.longest.seconds, 0.01 + pause);
            }
            assert!(plateau(&batches, &[]).unwrap().is_steady);
        }
    }

    #[test]
    fn a_lone_pause_counts_and_is_no_steady_state() {
        let plateau = plateau(&calls(380, |number| if number == 370 { 0.21 } else { 0.01 }), &[]).unwrap();
        assert!(!plateau.is_steady && (82.0..85.0).contains(&plateau.speed) && plateau.longest.seconds == 0.21);
    }

    #[test]
    fn pauses_that_have_ceased_are_warm_up() {
        let batches = calls(800, |number| if number < 400 && number % 20 == 0 { 0.2 } else { 0.01 });
        let plateau = plateau(&batches, &[]).unwrap();
        assert!(plateau.is_steady && (plateau.speed - 100.0).abs() < 1e-6);
    }

    #[test]
    fn stray_pauses_do_not_hold_the_window_in_the_warm_up() {
        let takes = |number| match number {
            150 | 330 => 0.1,
            ..340 => 0.01,
            _ => 0.001,
        };
        assert!((plateau(&calls(2500, takes), &[]).unwrap().speed - 1000.0).abs() < 1e-6);
    }

    #[test]
    fn a_late_fall_is_the_figure() {
        let batches = calls(800, |number| if number > 400 { 0.04 } else { 0.01 });
        for count in 450..=800 {
            assert!((plateau(&batches[..count], &[]).unwrap().speed - 25.0).abs() < 1e-6, "{count}");
        }
    }

    #[test]
    fn slow_iterations_need_two_that_agree() {
        assert!(!plateau(&run(1.0, |_| 0.5), &[]).unwrap().is_steady);
        assert!(plateau(&run(3.0, |_| 0.5), &[]).unwrap().is_steady);
    }
}
