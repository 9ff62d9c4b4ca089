//! The levels and tag sets of `-Xlog`, and the selections that pick among them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

impl Level {
    pub const ALL: [Level; 6] = [Level::Trace, Level::Debug, Level::Info, Level::Warning, Level::Error, Level::Off];

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize]
    }
}

macro_rules! tag_sets {
    ($($variant:ident $name:literal $help:literal,)*) => {
        /// The combinations of tags under which something is written.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Tags {
            $($variant,)*
        }

        impl Tags {
            pub const ALL: &[Tags] = &[$(Tags::$variant,)*];

            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            pub fn help(self) -> &'static str {
                [$($help,)*][self as usize]
            }
        }
    };
}

tag_sets! {
    ClassInit "class,init" "info: each class as its initialization starts",
    ClassLoad "class,load" "info: each class that is defined, and its source",
    ClassUnload "class,unload" "info: each class that is unloaded",
    CodeCache "codecache" "warning: a full cache; info: its use at exit; debug: each piece of code added or freed",
    Sweep "codecache,sweep" "info: each sweep, and what it freed",
    Deoptimization "deoptimization" "info: each failed guard and broken assumption; debug: with its frames",
    Gc "gc" "info: each pause, with its cause, sizes and time, and each concurrent marking",
    GcAge "gc,age" "trace: the bytes that each pause has left young",
    GcHeap "gc,heap" "info: each space before and after a pause",
    GcHeapExit "gc,heap,exit" "info: each space at exit",
    GcPhases "gc,phases" "info: the parts of each pause",
    GcPromotion "gc,promotion" "trace: the bytes that each young pause has moved to the old generation",
    GcStart "gc,start" "info: a line before each pause's others",
    GcTask "gc,task" "info: how many threads each pause has used",
    Jfr "jfr" "warning: faults of the flight recorder",
    JfrStartup "jfr,startup" "info, which is on at first: each recording that an option starts",
    Compilation "jit,compilation" "debug: the lines of -XX:+PrintCompilation",
    Inlining "jit,inlining" "debug: the lines of -XX:+PrintInlining",
    Remarks "jit,remarks" "debug: what the passes of level 4 did, and what they had to leave",
    JniResolve "jni,resolve" "debug: each native method as it is linked or registered",
    Logging "logging" "warning: faults in these options",
    ModuleLoad "module,load" "info: each module that is defined, and its location",
    Safepoint "safepoint" "warning: late threads, with -XX:+SafepointTimeout; info: each safepoint and its times",
}

/// HotSpot's other tags. A selection may name them, so that a script written for it still starts.
const SILENT_TAGS: &str = "\
    add alloc annotation aot arguments array attach barrier biasedlocking blocks bot breakpoint bytecode cause cds \
    census classhisto cleanup compaction condy constantpool constraints container continuations coops cpu cset \
    data datacreation dcmd decoder defaultmethods dependencies director dump dynamic ergo event exceptions \
    fastlock finalizer fingerprint free freelist handshake hashtables heapdump humongous ihop iklass indy \
    inlinecache install interpreter itables jmethod jvmci jvmti lambda library link liveness loader malloc map \
    mark marking membername memops metadata metaspace methodcomparator methodhandles methodtrace mirror mmu \
    monitorinflation monitormismatch monitortable native nestmates nmethod nmt normalize numa objecttagging \
    obsolete oldobject oom oopmap oops oopstorage os owner page pagesize parser patch path perf periodic plab \
    placeholders preempt preorder preview protectiondomain ptrqueue purge record redefine ref refine region reloc \
    remset sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk startuptime state stats \
    streaming stringdedup stringtable stubs subclass survivor suspend symboltable system table thread throttle \
    time timer tlab tracking training trimnative unmap unshareable update valuebasedclasses verification verify \
    vmmutex vmoperation vmthread vtables vtablestubs workgang";

/// `tag[+tag...][*][=level]`: the tag sets that it matches, and their level.
pub fn select(selection: &str) -> Result<(Vec<Tags>, Level), String> {
    let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
    let level = (Level::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(level)))
        .ok_or_else(|| format!("Invalid level '{level}' in log selection."))?;
    let tags = tags.to_ascii_lowercase();
    if tags == "all" {
        return Ok((Tags::ALL.to_vec(), level));
    }
    let (wanted, allows_more) = tags.strip_suffix('*').map_or((&*tags, false), |tags| (tags, true));
    let wanted: Vec<&str> = wanted.split('+').collect();
    let known = || Tags::ALL.iter().flat_map(|set| set.name().split(',')).chain(SILENT_TAGS.split(' '));
    if let Some(unknown) = wanted.iter().find(|&&tag| !known().any(|known| known == tag)) {
        return Err(format!("Invalid tag '{unknown}' in log selection."));
    }
    let matches = |set: &Tags| {
        let has: Vec<&str> = set.name().split(',').collect();
        wanted.iter().all(|tag| has.contains(tag)) && (allows_more || has.iter().all(|tag| wanted.contains(tag)))
    };
    Ok((Tags::ALL.iter().copied().filter(matches).collect(), level))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_is_exact_unless_it_ends_in_a_star() {
        assert_eq!(select("compilation=debug"), Ok((vec![], Level::Debug)));
        assert_eq!(select("compilation*=debug"), Ok((vec![Tags::Compilation], Level::Debug)));
        assert_eq!(select("load+class"), Ok((vec![Tags::ClassLoad], Level::Info)));
        assert_eq!(select("GC=Off"), Ok((vec![Tags::Gc], Level::Off)));
        assert_eq!(select("gc+ergo"), Ok((vec![], Level::Info)));
    }

    #[test]
    fn unknown_words_are_named() {
        assert_eq!(select("gc+foo"), Err("Invalid tag 'foo' in log selection.".into()));
        assert_eq!(select("gc+"), Err("Invalid tag '' in log selection.".into()));
        assert_eq!(select("gc=loud"), Err("Invalid level 'loud' in log selection.".into()));
    }
}
