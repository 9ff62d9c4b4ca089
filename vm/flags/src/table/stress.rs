//! Modes that make rare events frequent, to find faults in the VM itself.

flags! {
    StressFlags:

    /// Seeds each choice of the stress modes. 0 means a new seed, which the VM prints at exit and at a failure.
    StressSeed seed: u32 = 0;
    /// Fail level 4's guards and deoptimize its live frames at random.
    DeoptimizeALot deoptimize_a_lot: bool = false;
    /// Mean number of guards that a thread passes before the first forced failure. It grows with each one.
    DeoptimizeALotInterval deoptimize_a_lot_interval: u32 = 100, in 1..=1 << 28;
    /// Give up one compile in eight, half of them by a panic.
    StressBailout bailout: bool = false;
    /// Let chance decide half of the calls that level 4 could inline.
    StressInlining inlining: bool = false;
    /// Study each method briefly as soon as it has level-4 code, believe all of that, and compile it again.
    StressStudies studies: bool = false;
    /// Pass over half of the chances to enter compiled code in a loop, so that other loops and iterations get them.
    StressOSR osr: bool = false;
    /// Let level 4 do without a third of its speculations, as if they had failed.
    StressSpeculation speculation: bool = false;
    /// Check level 4's SSA after every pass, and that its final IR and stack maps lose no reference.
    VerifySSA verify_ssa: bool = false;
    /// Modules and jars, separated by commas, whose every method is compiled at levels 1, 3 and 4 before any main class runs.
    CompileTheWorld compile_the_world: Vec<String> = Vec::new();
    /// Level-4 passes to leave out, separated by commas. An unknown name is refused with the list of those known.
    SkipPasses skip_passes: Vec<String> = Vec::new();
}
