//! The heap, and the rest of the process's memory, as text.

use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{METADATA, flags, metadata_used, resident_in};
use crate::code::code_cache;
use crate::heap::heap;
use crate::model::{ClassRef, known};
use crate::thread::{Thread, World, safepoint};

/// What the program has from `Unsafe.allocateMemory`, if `tracks_native_memory`.
pub static UNSAFE_MEMORY: AtomicIsize = AtomicIsize::new(0);

/// In the order of `Usages`.
pub const SPACES: [&str; 3] = ["Eden Space", "Survivor Space", "Old Gen"];

pub fn heap_text() -> String {
    let heap = heap();
    let (capacity, used, resident) = (heap.capacity() >> 10, heap.used() >> 10, heap.resident() >> 10);
    let mut text =
        format!(" heap total {capacity}K, used {used}K, resident {resident}K, max {}K\n", heap.max_size >> 10);
    for (name, usage) in SPACES.iter().zip(heap.statistics().now) {
        text += &format!("  {name:<14} total {}K, used {}K\n", usage.committed >> 10, usage.used >> 10);
    }
    text + &format!(" Metaspace       used {}K\n", metadata_used() >> 10)
}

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
    let (mut census, mut pending) = (Census::default(), vec![known().object]);
    while let Some(class) = pending.pop() {
        census.add(class);
        pending.extend(class.subtypes.lock().iter().filter(|subtype| subtype.superclass == Some(class)));
    }
    let Census { classes, methods, class_files, pools, prepared, profiles } = census;
    let in_metadata = metadata_used().saturating_sub(class_files + prepared.1[0] + profiles.1[0]);
    let (compiled, (in_cache, cache_size)) = (code_cache().residents(), code_cache().used_and_size());
    let code: usize = compiled.iter().map(|code| code.size).sum();
    let stacks: Vec<_> = world.threads().flat_map(Thread::stacks).collect();
    let (threads, in_stacks) = (world.threads().count(), stacks.iter().cloned().map(resident_in).sum());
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

/// In HotSpot's format. `unit` is KB, MB or GB.
pub fn native_memory_text(thread: &Thread, unit: &str) -> String {
    if !tracks_native_memory() {
        return "Native memory tracking is not enabled\n".into();
    }
    let mut all = safepoint::stop_the_world(thread, "NativeMemory", categories);
    let rest = own_resident_size().saturating_sub(all.iter().map(|it| it.committed).sum());
    all.push(Category::new("Compiler", rest, "all the rest: LLVM, small tables, native libraries, free blocks".into()));
    let scale: usize = match unit {
        "GB" => 1 << 30,
        "MB" => 1 << 20,
        _ => 1 << 10,
    };
    let sizes = |sizes: [usize; 2]| {
        let [reserved, committed] = sizes.map(|size| (size + scale / 2) / scale);
        format!("reserved={reserved}{unit}, committed={committed}{unit}")
    };
    let total = all.iter().fold([0, 0], |sums, it| [sums[0] + it.reserved, sums[1] + it.committed]);
    let entry = |it: &Category| {
        format!("\n-{:>26} ({})\n{:28}({})\n", it.name, sizes([it.reserved, it.committed]), "", it.note)
    };
    format!("\nNative Memory Tracking:\n\nTotal: {}\n{}", sizes(total), all.iter().map(entry).collect::<String>())
}
