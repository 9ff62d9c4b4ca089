//! What the process's memory is used for, in the format of HotSpot's native memory tracking.

use std::ops::Range;
use std::slice::from_ref;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::base::{CARDS, CODE, METADATA, ROOTS, flags, metadata_used, resident_in};
use crate::code::code_cache;
use crate::heap::heap;
use crate::model::{ClassRef, known};
use crate::thread::{Thread, World, safepoint};

/// What the program has from `Unsafe.allocateMemory`, if `tracks_native_memory`.
pub static UNSAFE_MEMORY: AtomicIsize = AtomicIsize::new(0);
static BASELINE: Mutex<Option<Vec<Category>>> = Mutex::new(None);

const NOT_ENABLED: &str = "Native memory tracking is not enabled\n";

pub fn tracks_native_memory() -> bool {
    flags().runtime.native_memory_tracking != "off"
}

struct Category {
    name: &'static str,
    reserved: usize,
    committed: usize,
    note: String,
}

impl Category {
    fn new(name: &'static str, committed: usize, note: String) -> Category {
        Category { name, reserved: committed, committed, note }
    }
}

/// The sizes of what belongs to classes. Each pair is in metadata, and outside it.
#[derive(Default)]
struct Census {
    classes: usize,
    methods: usize,
    class_files: usize,
    pools: usize,
    prepared: (usize, [usize; 2]),
    profiles: (usize, [usize; 2]),
}

impl Census {
    fn add(&mut self, class: ClassRef) {
        let tally = |(count, sums): &mut (usize, [usize; 2]), sizes: [usize; 2]| {
            (*count, *sums) = (*count + 1, [sums[0] + sizes[0], sums[1] + sizes[1]]);
        };
        let file = class.file();
        self.classes += 1;
        self.methods += class.methods().len();
        self.class_files += class.copied_bytes.load(Relaxed) as usize;
        self.pools += file.pool.size() + size_of_val(&*file.methods) + size_of_val(&*file.fields);
        self.pools += class.definition.resolved.get().map_or(0, |entries| size_of_val(&**entries));
        for body in class.methods().iter().filter_map(|method| method.body()) {
            tally(&mut self.prepared, body.sizes());
            body.profile().into_iter().for_each(|profile| tally(&mut self.profiles, profile.sizes()));
        }
    }
}

fn categories(world: &World) -> Vec<Category> {
    let mut census = Census::default();
    known().object.with_all_subclasses().into_iter().for_each(|class| census.add(class));
    let Census { classes, methods, class_files, pools, prepared, profiles } = census;
    let in_metadata = metadata_used().saturating_sub(class_files + prepared.1[0] + profiles.1[0]);
    let (compiled, (in_cache, cache_size)) = (code_cache().residents(), code_cache().used_and_size());
    let code: usize = compiled.iter().map(|code| code.size).sum();
    let stacks: Vec<_> = world.platform_threads().flat_map(Thread::stacks).collect();
    let (threads, in_stacks) = (world.platform_threads().count(), stacks.iter().cloned().map(resident_in).sum());
    let reserving = |reserved: usize, it: Category| Category { reserved: reserved.max(it.committed), ..it };
    vec![
        reserving(
            heap().max_size,
            Category::new("Java Heap", heap().resident(), format!("{}KB used", heap().used() >> 10)),
        ),
        Category::new("GC", heap().tables_size(), "cards and bitmaps".into()),
        reserving(
            METADATA.len(),
            Category::new("Class", in_metadata + pools, format!("classes #{classes}, methods #{methods}")),
        ),
        Category::new("Class Files", class_files, "those that are not mapped from the JDK".into()),
        Category::new("Prepared Methods", prepared.1.iter().sum(), format!("methods #{}", prepared.0)),
        Category::new("Profiles", profiles.1.iter().sum(), format!("methods #{}", profiles.0)),
        reserving(cache_size, Category::new("Code", code, format!("compiles #{}", compiled.len()))),
        Category::new("Frame Records", in_cache.saturating_sub(code), "the roots and values at each call".into()),
        reserving(
            stacks.iter().map(|it| it.len()).sum(),
            Category::new("Thread", in_stacks, format!("thread #{threads}")),
        ),
        Category::new("Other", UNSAFE_MEMORY.load(Relaxed).max(0) as usize, "Unsafe, and direct buffers".into()),
    ]
}

/// The resident bytes that no file backs.
fn own_resident_size() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = |line: &str| {
        let rest = line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:"))?;
        rest.trim().strip_suffix(" kB")?.parse::<usize>().ok()
    };
    status.lines().filter_map(kilobytes).sum::<usize>() << 10
}

fn measure(thread: &Thread) -> Vec<Category> {
    let mut all = safepoint::stop_the_world(thread, "NativeMemory", categories);
    let rest = own_resident_size().saturating_sub(all.iter().map(|it| it.committed).sum());
    all.push(Category::new("Compiler", rest, "all the rest: LLVM, small tables, native libraries, free blocks".into()));
    all
}

pub fn take_baseline(thread: &Thread) -> String {
    if !tracks_native_memory() {
        return NOT_ENABLED.into();
    }
    let all = measure(thread);
    *BASELINE.lock() = Some(all);
    "Baseline succeeded\n".into()
}

/// What to print.
pub struct Report<'a> {
    /// KB, MB or GB.
    pub unit: &'a str,
    /// Each size is followed by its change since the baseline.
    pub shows_changes: bool,
    pub shows_map: bool,
}

impl Report<'_> {
    pub const SUMMARY: Report<'static> = Report { unit: "KB", shows_changes: false, shows_map: false };

    pub fn text(&self, thread: &Thread) -> String {
        if !tracks_native_memory() {
            return NOT_ENABLED.into();
        }
        if self.shows_map && flags().runtime.native_memory_tracking != "detail" {
            return "Detail tracking is not enabled\n".into();
        }
        let all = measure(thread);
        let baseline = BASELINE.lock();
        let before = match (&*baseline, self.shows_changes) {
            (None, true) => return "No baseline for comparison\n".into(),
            (Some(baseline), true) => baseline,
            (_, false) => &all,
        };
        let mut text = format!("\nNative Memory Tracking:\n\nTotal: {}\n", self.sizes(&all, before));
        for (now, before) in all.iter().zip(before) {
            let sizes = self.sizes(from_ref(now), from_ref(before));
            text += &format!("\n-{:>26} ({sizes})\n{:28}({})\n", now.name, "", now.note);
        }
        if self.shows_map { text + &self.map() } else { text }
    }

    fn scaled(&self, size: usize) -> i64 {
        let scale: usize = match self.unit {
            "GB" => 1 << 30,
            "MB" => 1 << 20,
            _ => 1 << 10,
        };
        ((size + scale / 2) / scale) as i64
    }

    fn sizes(&self, now: &[Category], before: &[Category]) -> String {
        let sum = |size: fn(&Category) -> usize| {
            let [now, before] = [now, before].map(|all| self.scaled(all.iter().map(size).sum()));
            let change = if self.shows_changes { format!(" {:+}{}", now - before, self.unit) } else { String::new() };
            format!("{now}{}{change}", self.unit)
        };
        format!("reserved={}, committed={}", sum(|it| it.reserved), sum(|it| it.committed))
    }

    fn map(&self) -> String {
        let region = |(name, range): (&str, Range<usize>)| {
            let (start, end, size) = (range.start, range.end, self.scaled(range.len()));
            format!("[{start:#018x} - {end:#018x}] reserved {size}{} for {name}\n", self.unit)
        };
        let regions =
            [("Roots", ROOTS), ("GC", CARDS), ("Class", METADATA), ("Code", CODE), ("Java Heap", heap().extent())]
                .map(region)
                .concat();
        let unrecorded = "The call sites of allocations are not implemented in Lanner.";
        format!("\nVirtual memory map:\n\n{regions}\n{unrecorded}\n")
    }
}
