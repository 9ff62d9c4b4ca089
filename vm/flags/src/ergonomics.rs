//! What follows from the flags that were set: the values of others, and the combinations that are refused.

use crate::{Directives, FlagError, Flags, Origin, RecorderOptions, RuntimeFlags, Size};

/// In kilobytes.
const SMALLEST_STACK: u32 = 128;
const LARGEST_CODE_CACHE: usize = 2048 << 20;
const SEGMENTED_FROM: usize = 240 << 20;
const ONE_COMPILER_CODE_CACHE: usize = 48 << 20;
const SMALLEST_STUB_SEGMENT: usize = 400 << 10;
const SMALLEST_SEGMENT: usize = 4 << 10;

/// The log of a notification period, for thresholds that are multiplied by `scale`.
pub fn scaled_period_log(log: u32, scale: f64) -> u32 {
    ((f64::from(1 << log) * scale) as u64).checked_ilog2().unwrap_or(0).min(30)
}

fn default_compiler_count(cpus: usize) -> u32 {
    let log = cpus.max(1).ilog2();
    (log * log.max(1).ilog2() * 3 / 2).max(2)
}

impl Flags {
    /// Call it once, after the last `set`.
    pub fn finish(&mut self, cpus: usize) -> Result<(), FlagError> {
        self.judge_unimplemented()?;
        self.follow_synonyms();
        self.follow_compilation_mode()?;
        self.disable_intrinsics()?;
        self.check_runtime()?;
        let tiering = &mut self.tiering;
        self.warnings.extend(tiering.compile_commands.add_file(&tiering.compile_command_file).err());
        for list in &tiering.compile_only {
            tiering.compile_commands.add_compile_only(list);
        }
        self.directives = Directives::from_file(&tiering.compiler_directives_file, &mut tiering.compile_commands)?;
        let stops_at_0 = tiering.tiered_compilation && tiering.tiered_stop_at_level == 0;
        if stops_at_0 || tiering.compile_threshold_scaling == 0.0 {
            self.derive("UseCompiler", false, |flags| &mut flags.tiering.use_compiler);
        }
        self.choose("CICompilerCount", default_compiler_count(cpus), |flags| &mut flags.tiering.ci_compiler_count);
        let (count, least) = (self.tiering.ci_compiler_count, if self.uses_both_compilers() { 2 } else { 1 });
        if count < least && self.tiering.use_compiler {
            return Err(FlagError::Conflict(format!("CICompilerCount ({count}) must be at least {least}")));
        }
        if !self.uses_both_compilers() {
            self.choose_thresholds_for_one_compiler();
        }
        self.scale_thresholds();
        self.count_collector_threads(cpus as u32);
        self.size_code_cache()
    }

    /// Some flags only stand for others.
    fn follow_synonyms(&mut self) {
        if self.heap.always_tenure {
            self.derive("MaxTenuringThreshold", 0, |flags| &mut flags.heap.max_tenuring_threshold);
        }
        if self.runtime.perf_disable_shared_mem {
            self.derive("UsePerfData", false, |flags| &mut flags.runtime.use_perf_data);
        }
        // No signal can ask for the socket later.
        if self.runtime.reduce_signal_usage {
            self.derive("StartAttachListener", true, |flags| &mut flags.runtime.start_attach_listener);
        }
        if self.runtime.verifies_boot_classes {
            self.derive("BytecodeVerificationRemote", true, |flags| &mut flags.runtime.verifies_other_classes);
        }
        if self.logs.display_vm_output_to_stdout {
            self.derive("DisplayVMOutputToStderr", false, |flags| &mut flags.logs.display_vm_output_to_stderr);
        }
    }

    fn follow_compilation_mode(&mut self) -> Result<(), FlagError> {
        let is_quick_only = match &*self.tiering.compilation_mode {
            "default" | "normal" => self.tiering.never_act_as_server && !self.is_set("TieredCompilation"),
            "quick-only" => true,
            "high-only" | "high-only-quick-internal" => {
                self.derive("TieredCompilation", false, |flags| &mut flags.tiering.tiered_compilation);
                false
            }
            other => {
                return Err(FlagError::Conflict(format!(
                    "Unsupported compilation mode '{other}', available modes are: quick-only, high-only"
                )));
            }
        };
        if is_quick_only {
            self.choose("TieredStopAtLevel", 1, |flags| &mut flags.tiering.tiered_stop_at_level);
        }
        Ok(())
    }

    fn check_runtime(&mut self) -> Result<(), FlagError> {
        RecorderOptions::parse(&self.runtime.flight_recorder_options)?;
        if !["off", "summary", "detail"].contains(&&*self.runtime.native_memory_tracking) {
            let given = &self.runtime.native_memory_tracking;
            return Err(FlagError::Conflict(format!(
                "NativeMemoryTracking={given} is unknown: use off, summary or detail"
            )));
        }
        if self.runtime.print_nmt_statistics && self.runtime.native_memory_tracking == "off" {
            self.warnings.push("PrintNMTStatistics is disabled, because native memory tracking is not enabled".into());
            self.derive("PrintNMTStatistics", false, |flags| &mut flags.runtime.print_nmt_statistics);
        }
        match self.runtime.thread_stack_size {
            0 => self.runtime.thread_stack_size = RuntimeFlags::default().thread_stack_size,
            SMALLEST_STACK.. => {}
            _ => {
                return Err(FlagError::Conflict(format!(
                    "The Java thread stack size specified is too small. Specify at least {SMALLEST_STACK}k"
                )));
            }
        }
        Ok(())
    }

    /// For a heap that narrow references cannot reach.
    pub fn widen_references(&mut self) {
        self.derive("UseCompressedOops", false, |flags| &mut flags.heap.use_compressed_oops);
    }

    /// For a process whose stdout is a channel to its parent.
    pub fn spare_stdout(&mut self) {
        self.choose("DisplayVMOutputToStderr", true, |flags| &mut flags.logs.display_vm_output_to_stderr);
    }

    fn count_collector_threads(&mut self, cpus: u32) {
        let or = |default: u32| move |count: u32| if count == 0 { default } else { count };
        self.update(
            &["ParallelGCThreads"],
            or(cpus.min(8 + cpus.saturating_sub(8).saturating_mul(5) / 8).clamp(1, 1024)),
        );
        self.update(&["ConcGCThreads"], or(((self.heap.parallel_gc_threads + 2) / 4).max(1)));
    }

    pub fn uses_both_compilers(&self) -> bool {
        self.tiering.use_compiler && self.tiering.tiered_compilation && self.tiering.tiered_stop_at_level == 4
    }

    pub(crate) fn derive<T: PartialEq>(&mut self, name: &'static str, value: T, field: impl Fn(&mut Flags) -> &mut T) {
        if *field(self) != value {
            *field(self) = value;
            self.origins.entry(name.into()).or_insert(Origin::Ergonomic);
        }
    }

    /// Leaves a flag that was set alone.
    pub(crate) fn choose<T: PartialEq>(&mut self, name: &'static str, value: T, field: impl Fn(&mut Flags) -> &mut T) {
        if !self.is_set(name) {
            self.derive(name, value, field);
        }
    }

    /// Changes each of these flags, which are all `u32`.
    fn update(&mut self, names: &[&str], change: impl Fn(u32) -> u32) {
        for &name in names {
            let Some((field, _)) = self.field(name) else { unreachable!("{name} is in the table") };
            let old = field.show().parse().expect("the flag is a u32");
            if change(old) != old {
                _ = field.parse(&change(old).to_string());
                self.origins.entry(name.into()).or_insert(Origin::Ergonomic);
            }
        }
    }

    fn update_unless_set(&mut self, names: &[&str], change: impl Fn(u32) -> u32) {
        let unset: Vec<&str> = names.iter().copied().filter(|name| !self.is_set(name)).collect();
        self.update(&unset, change);
    }

    fn choose_thresholds_for_one_compiler(&mut self) {
        let tiering = &self.tiering;
        let (calls, profile_start) = (tiering.compile_threshold, tiering.interpreter_profile_percentage);
        let back_edges = (u64::from(calls) * u64::from(tiering.on_stack_replace_percentage) / 100).min(1 << 30) as u32;
        if !tiering.tiered_compilation {
            self.update_unless_set(&["Tier4CompileThreshold"], |_| 10_000);
            self.update_unless_set(&["Tier4BackEdgeThreshold"], |_| 15_000);
            self.update_unless_set(&["Tier0ProfilingStartPercentage"], |_| profile_start);
        }
        let legacy = ["CompileThreshold", "OnStackReplacePercentage", "InterpreterProfilePercentage"];
        if legacy.iter().any(|name| self.is_set(name)) {
            self.update_unless_set(&CALL_THRESHOLDS, |_| calls);
            self.update_unless_set(&LOOP_THRESHOLDS, |_| back_edges);
            self.update_unless_set(&["Tier0InvokeNotifyFreqLog"], |log| log.min(calls.max(1).ilog2()));
            self.update_unless_set(&["Tier0BackedgeNotifyFreqLog"], |log| log.min(back_edges.max(1).ilog2()));
        }
    }

    fn scale_thresholds(&mut self) {
        let scale = self.tiering.compile_threshold_scaling;
        if scale != 1.0 && scale != 0.0 {
            let thresholds = [&CALL_THRESHOLDS[..], &LOOP_THRESHOLDS, &["CompileThreshold"]].concat();
            self.update(&thresholds, |count| (f64::from(count) * scale).min(i32::MAX.into()) as u32);
            self.update(&PERIODS, |log| scaled_period_log(log, scale));
        }
    }

    fn size_code_cache(&mut self) -> Result<(), FlagError> {
        let given = [
            ("NonNMethodCodeHeapSize", self.code_cache.non_nmethod_size.0),
            ("ProfiledCodeHeapSize", self.code_cache.profiled_size.0),
            ("NonProfiledCodeHeapSize", self.code_cache.non_profiled_size.0),
        ];
        let given = given.map(|(name, size)| self.is_set(name).then_some(size));
        let reserved = match given.into_iter().try_fold(0usize, |sum, size| Some(sum.saturating_add(size?))) {
            Some(sum) => sum,
            None if self.uses_both_compilers() => SEGMENTED_FROM,
            None => ONE_COMPILER_CODE_CACHE,
        };
        self.choose("ReservedCodeCacheSize", Size(reserved), |flags| &mut flags.code_cache.reserved_size);
        let (reserved, initial) = (self.code_cache.reserved_size.0, self.code_cache.initial_size.0);
        let refuse = |size: String, rule: String| {
            Err(FlagError::Conflict(format!("Invalid ReservedCodeCacheSize{size}. Must be at {rule}.")))
        };
        if reserved < initial {
            return refuse(format!(": {}K", reserved >> 10), format!("least InitialCodeCacheSize={}K", initial >> 10));
        } else if reserved < SMALLEST_STUB_SEGMENT {
            return refuse(format!("={}K", reserved >> 10), format!("least {}K", SMALLEST_STUB_SEGMENT >> 10));
        } else if reserved > LARGEST_CODE_CACHE {
            return refuse(format!("={}M", reserved >> 20), format!("most {}M", LARGEST_CODE_CACHE >> 20));
        }
        let is_segmented = self.uses_both_compilers() && (reserved >= SEGMENTED_FROM || !given.contains(&None));
        self.choose("SegmentedCodeCache", is_segmented, |flags| &mut flags.code_cache.is_segmented);
        if self.code_cache.is_segmented { self.size_segments(reserved, given) } else { Ok(()) }
    }

    fn size_segments(&mut self, reserved: usize, given: [Option<usize>; 3]) -> Result<(), FlagError> {
        let rest = |taken: &[usize]| {
            taken.iter().fold(reserved, |rest, &size| rest.saturating_sub(size)).max(SMALLEST_SEGMENT)
        };
        let stubs = match given {
            [Some(stubs), ..] => stubs,
            [None, Some(profiled), Some(other)] => rest(&[profiled, other]).max(SMALLEST_STUB_SEGMENT),
            _ => SMALLEST_STUB_SEGMENT,
        };
        let profiled = given[1].unwrap_or_else(|| given[2].map_or(rest(&[stubs]) / 2, |other| rest(&[stubs, other])));
        let other = given[2].unwrap_or_else(|| rest(&[stubs, profiled]));
        let total = stubs.saturating_add(profiled).saturating_add(other);
        if stubs < SMALLEST_STUB_SEGMENT {
            let (size, least) = (stubs >> 10, SMALLEST_STUB_SEGMENT >> 10);
            return Err(FlagError::Conflict(format!(
                "Invalid NonNMethodCodeHeapSize={size}K. Must be at least {least}K."
            )));
        } else if total != reserved {
            let relation = if total > reserved { "greater than" } else { "not equal to" };
            let [stubs, profiled, other, total, reserved] =
                [stubs, profiled, other, total, reserved].map(|it| it >> 10);
            return Err(FlagError::Conflict(format!(
                "Invalid code heap sizes: NonNMethodCodeHeapSize ({stubs}K) + ProfiledCodeHeapSize ({profiled}K) + \
                 NonProfiledCodeHeapSize ({other}K) = {total}K is {relation} ReservedCodeCacheSize ({reserved}K)."
            )));
        }
        self.derive("NonNMethodCodeHeapSize", Size(stubs), |flags| &mut flags.code_cache.non_nmethod_size);
        self.derive("ProfiledCodeHeapSize", Size(profiled), |flags| &mut flags.code_cache.profiled_size);
        self.derive("NonProfiledCodeHeapSize", Size(other), |flags| &mut flags.code_cache.non_profiled_size);
        Ok(())
    }
}

const CALL_THRESHOLDS: [&str; 6] = [
    "Tier3InvocationThreshold",
    "Tier3MinInvocationThreshold",
    "Tier3CompileThreshold",
    "Tier4InvocationThreshold",
    "Tier4MinInvocationThreshold",
    "Tier4CompileThreshold",
];
const LOOP_THRESHOLDS: [&str; 2] = ["Tier3BackEdgeThreshold", "Tier4BackEdgeThreshold"];
const PERIODS: [&str; 6] = [
    "Tier0InvokeNotifyFreqLog",
    "Tier2InvokeNotifyFreqLog",
    "Tier3InvokeNotifyFreqLog",
    "Tier0BackedgeNotifyFreqLog",
    "Tier2BackedgeNotifyFreqLog",
    "Tier3BackedgeNotifyFreqLog",
];
