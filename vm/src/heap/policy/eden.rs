//! The size of eden, and whether survivors stay young for a round.
//!
//! A small eden stays in the CPU's cache, and a large one gives objects time to die. So it grows while its collections
//! take much of the time, as far as the pause goal lets it.

use std::time::Duration;

use super::MB;

pub const SMALLEST_EDEN: usize = MB / 4;
pub const FIRST_EDEN: usize = 4 * MB;
pub const USUAL_EDEN: usize = 128 * MB;
/// From `USUAL_EDEN` on, eden doubles when its collections take more than this part of the time. A smaller one costs
/// less memory to double, and bears less in proportion. It halves when they take an eighth of that.
const OVERHEAD: f64 = 0.05;
/// After so long without a collection, earlier ones say little.
const QUIET: Duration = Duration::from_millis(500);
/// A pause aims at this part of the goal, since the next is seldom just like the last.
const AIM: f64 = 0.5;
/// A program may begin to keep all that it allocates. That pause should take no more than so many goals.
const WORST_CASE: f64 = 4.0;
/// What each earlier round weighs in an average, against the one after it.
const MEMORY: f64 = 0.7;
/// If more than this part of the survivors survive again, keeping them young only copies them twice.
const FUTILE_AGING: f64 = 0.8;
/// Then so small a part of them stays young, to show whether that changes.
const SAMPLE_DIVISOR: usize = 16;

/// If most objects outlive any eden that the goal allows, a larger one than this gains nothing.
const PASSING_EDEN: usize = 32 * MB;

/// One young collection.
#[derive(Clone, Copy, Default)]
pub struct Round {
    pub allocated: usize,
    /// All that it copied.
    pub survived: usize,
    /// The survivors of the round before, and how much of them it copied again.
    pub aged: usize,
    pub survived_again: usize,
    /// What the last marking found. If most objects survive, each lives about as long as it takes to allocate that.
    pub old_live: usize,
    pub pause: Duration,
    /// The part of the pause that went on roots, which a smaller eden would not shorten.
    pub fixed: Duration,
    /// Since the round before.
    pub interval: Duration,
}

impl Round {
    /// With times that follow from its sizes, for a run that must repeat.
    pub fn without_clock(self) -> Round {
        let [pause, interval] = [self.survived, self.allocated].map(|bytes| Duration::from_nanos(bytes as u64));
        Round { pause, interval, fixed: Duration::ZERO, ..self }
    }
}

/// The ratio of two sums in which recent terms weigh most.
#[derive(Default)]
struct Ratio(f64, f64);

impl Ratio {
    fn add(&mut self, above: f64, below: f64) {
        *self = Ratio(MEMORY * self.0 + above, MEMORY * self.1 + below);
    }

    fn get(&self) -> f64 {
        if self.1 > 0.0 { self.0 / self.1 } else { 0.0 }
    }
}

pub struct EdenPolicy {
    wanted: usize,
    first: usize,
    least: usize,
    largest: usize,
    /// In seconds, as are the costs.
    goal: f64,
    cost_per_allocated: Ratio,
    cost_per_copied: Ratio,
    second_survival: Ratio,
    overhead: Ratio,
    last_survived: usize,
    may_age: bool,
    survivor_ratio: Option<usize>,
}

impl EdenPolicy {
    /// If the user chose the first size, eden gets no smaller.
    pub fn new([first, largest]: [usize; 2], is_chosen: bool, goal: Duration) -> EdenPolicy {
        EdenPolicy {
            wanted: first,
            first,
            least: if is_chosen { first } else { first.min(MB) },
            largest,
            goal: goal.as_secs_f64(),
            cost_per_allocated: Ratio::default(),
            cost_per_copied: Ratio::default(),
            second_survival: Ratio::default(),
            overhead: Ratio::default(),
            last_survived: 0,
            may_age: true,
            survivor_ratio: None,
        }
    }

    /// What the user has asked for: whether survivors may stay young, and how many times their size eden is at least.
    pub fn limit_survivors(&mut self, may_age: bool, ratio: Option<usize>) {
        (self.may_age, self.survivor_ratio) = (may_age, ratio);
    }

    pub fn wanted(&self) -> usize {
        self.wanted
    }

    pub fn least(&self) -> usize {
        self.least
    }

    /// What does not fit is promoted at once.
    pub fn survivor_capacity(&self) -> usize {
        if !self.may_age {
            return 0;
        }
        let usual = self.wanted.max(USUAL_EDEN).min(self.largest) / 4;
        let usual = self.survivor_ratio.map_or(usual, |ratio| usual.min(self.wanted / ratio));
        if self.is_aging_futile() && self.last_survived > MB {
            usual.min(self.last_survived / SAMPLE_DIVISOR)
        } else {
            usual
        }
    }

    fn is_aging_futile(&self) -> bool {
        self.second_survival.get() > FUTILE_AGING
    }

    pub fn start_over(&mut self) {
        self.wanted = self.first;
    }

    pub fn note(&mut self, round: Round) {
        let cost = round.pause.saturating_sub(round.fixed).as_secs_f64();
        self.second_survival.add(round.survived_again as f64, round.aged as f64);
        self.last_survived = round.survived;
        if round.survived >= MB {
            self.cost_per_copied.add(cost, round.survived as f64);
        }
        // A collection that came early says little about a full eden.
        if round.allocated < self.wanted / 2 && cost < self.goal {
            return;
        }
        let allocated = round.allocated.max(self.wanted / 2) as f64;
        self.cost_per_allocated.add(cost, allocated);
        self.overhead.add(round.pause.as_secs_f64(), round.interval.as_secs_f64());
        // One slow pause, as when the system had to find pages, is no reason to grow.
        let (recent, last) = (self.overhead.get(), round.pause.div_duration_f64(round.interval));
        // What lives on costs the same in any eden.
        let size = if self.is_aging_futile() { 4 * self.wanted } else { self.wanted };
        let bearable = OVERHEAD * (size as f64 / USUAL_EDEN as f64).min(1.0);
        let grown = match () {
            () if recent.min(last) > bearable || self.wanted < self.first => 2 * self.wanted,
            () if last < bearable / 8.0 && round.interval > QUIET => (self.wanted / 4).max(self.first),
            () if recent.max(last) < bearable / 8.0 => (self.wanted / 2).max(self.first),
            () => self.wanted,
        };
        let fixed = round.fixed.as_secs_f64();
        let budget = (AIM * self.goal - fixed).max(fixed);
        // If all that is live can be copied within the goal, a larger eden makes no pause longer, only rarer.
        let all_live = round.old_live.max(round.survived) as f64;
        let is_bounded = round.old_live > 0 && all_live * self.cost_per_copied.get() < self.goal && cost < self.goal;
        let likely = if is_bounded { f64::MAX } else { budget / self.cost_per_allocated.get().max(cost / allocated) };
        let at_worst = (WORST_CASE * self.goal / self.cost_per_copied.get()).max(USUAL_EDEN as f64);
        let allowed = (likely.min(at_worst) as usize).min(self.largest);
        let passes_through =
            round.survived > round.allocated / 2 && self.is_aging_futile() && round.old_live > 2 * allowed;
        let useful = if passes_through { PASSING_EDEN } else { allowed };
        self.wanted = grown.min(allowed).min(useful).max(self.least);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs rounds in which `survival` of eden survives, at a millisecond a megabyte. Gives the last pause.
    fn settle(policy: &mut EdenPolicy, survival: f64, fixed: Duration) -> Duration {
        let run = |_| {
            let (allocated, survived) = (policy.wanted(), (policy.wanted() as f64 * survival) as usize);
            let pause = fixed + Duration::from_secs_f64(survived as f64 / MB as f64 / 1e3);
            let interval = pause + Duration::from_secs_f64(allocated as f64 / MB as f64 / 2e3);
            policy.note(Round { allocated, survived, pause, fixed, interval, ..Round::default() });
            pause
        };
        (0..30).map(run).fold(Duration::ZERO, |_, pause| pause)
    }

    fn with_goal(milliseconds: u64) -> EdenPolicy {
        EdenPolicy::new([FIRST_EDEN, 512 * MB], false, Duration::from_millis(milliseconds))
    }

    #[test]
    fn eden_is_large_only_while_its_collections_are_dear() {
        let mut policy = with_goal(50);
        let sizes = [0.0005, 0.02, 0.00001].map(|survival| {
            settle(&mut policy, survival, Duration::ZERO);
            policy.wanted()
        });
        assert_eq!(sizes, [FIRST_EDEN, USUAL_EDEN, FIRST_EDEN]);
    }

    #[test]
    fn pauses_come_near_the_goal_and_stay_under_it() {
        for goal in [5, 50, 200] {
            let mut policy = with_goal(goal);
            for survival in [0.3, 1.0, 0.5] {
                let pause = settle(&mut policy, survival, Duration::ZERO).as_secs_f64() * 1e3;
                assert!((0.4..0.6).contains(&(pause / goal as f64)), "{pause} ms for a goal of {goal}");
            }
        }
    }

    #[test]
    fn eden_leaves_room_for_a_sudden_change() {
        let mut policy = with_goal(50);
        settle(&mut policy, 0.05, Duration::ZERO);
        assert!((190..=200).contains(&(policy.wanted() / MB)), "{}", policy.wanted());
    }

    #[test]
    fn eden_does_not_shrink_away_for_roots_that_alone_miss_the_goal() {
        let mut policy = with_goal(50);
        settle(&mut policy, 1.0, Duration::from_millis(80));
        assert!((79..=80).contains(&(policy.wanted() / MB)), "{}", policy.wanted());
    }

    #[test]
    fn eden_stays_small_for_objects_that_would_outlive_a_large_one() {
        let size_with = |old_live| {
            let mut policy = with_goal(200);
            for _ in 0..20 {
                let (size, aged) = (policy.wanted(), MB);
                let pause = Duration::from_millis((size / MB) as u64);
                let kept = Round { allocated: size, survived: size, aged, survived_again: aged, ..Round::default() };
                policy.note(Round { old_live, pause, interval: 2 * pause, ..kept });
            }
            policy.wanted().div_ceil(MB)
        };
        assert!(size_with(1000 * MB) == 32 && size_with(100 * MB) > 99);
    }

    #[test]
    fn eden_outgrows_a_window_of_live_objects_that_fits_the_goal() {
        let (mut policy, window) = (with_goal(50), 40 * MB);
        for _ in 0..20 {
            let (allocated, survived) = (policy.wanted(), policy.wanted().min(window));
            let pause = Duration::from_millis((survived / MB) as u64);
            policy.note(Round {
                allocated,
                survived,
                old_live: window,
                pause,
                interval: 2 * pause,
                ..Round::default()
            });
        }
        assert!(policy.wanted() > 4 * window, "{}", policy.wanted());
    }

    #[test]
    fn a_size_that_the_user_chose_stays() {
        let mut policy = EdenPolicy::new([256 * MB; 2], true, Duration::from_millis(50));
        settle(&mut policy, 1.0, Duration::ZERO);
        assert_eq!(policy.wanted(), 256 * MB);
    }

    #[test]
    fn survivors_stay_young_only_while_that_lets_them_die() {
        let mut policy = with_goal(50);
        let mut capacity_after = |part_again: f64| {
            for _ in 0..20 {
                let aged = policy.survivor_capacity().min(16 * MB);
                let survived_again = (aged as f64 * part_again) as usize;
                policy.note(Round { survived: 16 * MB, aged, survived_again, ..Round::default() });
            }
            policy.survivor_capacity() / MB
        };
        assert_eq!([0.95, 0.3, 1.0].map(&mut capacity_after), [1, 32, 1]);
    }
}
