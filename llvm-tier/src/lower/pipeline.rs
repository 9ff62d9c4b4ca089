//! LLVM's set-up, the CPU that it compiles for, and the running of its passes.

use std::cell::OnceCell;
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    self, CodeModel, FileType, InitializationConfig, RelocMode, TargetData, TargetMachine, TargetTriple,
};
use lanner_flags::Flags;
use lanner_vm::compiler::Bailout;

use super::passes::{LOOP_VECTORIZER, Stage};
use super::vector_report::VectorReport;
use super::{branchless, diagnostics, extremes, inductions, races};
use crate::ir::Function;

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// LLVM takes an unknown name for a 32-bit CPU and aborts, so only these are let through.
const CPUS: [&str; 22] = [
    "x86-64",
    "x86-64-v2",
    "x86-64-v3",
    "x86-64-v4",
    "nehalem",
    "westmere",
    "sandybridge",
    "ivybridge",
    "haswell",
    "broadwell",
    "skylake",
    "skylake-avx512",
    "cascadelake",
    "icelake-client",
    "icelake-server",
    "alderlake",
    "sapphirerapids",
    "znver1",
    "znver2",
    "znver3",
    "znver4",
    "znver5",
];

const CPUS_WITH_AVX_512: [&str; 8] = [
    "x86-64-v4",
    "skylake-avx512",
    "cascadelake",
    "icelake-client",
    "icelake-server",
    "sapphirerapids",
    "znver4",
    "znver5",
];

/// By `UseAVX`. A feature takes with it all that need it.
const WITHOUT_FEATURES: [&str; 4] = ["-avx", "-avx2", "-avx512f", ""];

pub struct Target {
    /// `None` is this machine's.
    cpu: Option<String>,
    without_features: &'static str,
    options: Vec<CString>,
}

/// LLVM set up for one thread.
pub struct Machine(TargetMachine);

fn options(flags: &Flags) -> Vec<String> {
    let size = 5 * flags.optimizer.loop_unroll_limit / 2;
    vec![
        "lanner".into(),
        // This keeps the return address of a last call inside the function.
        "-trap-unreachable".into(),
        format!("-unroll-threshold={size}"),
        format!("-unroll-partial-threshold={size}"),
        // A counter that only the code after its loop reads is worked out there. The vectorizer would sum it up by lanes.
        "-replexitval=noharduse".into(),
        // The fault map of `link` is empty without it.
        "-enable-implicit-null-checks".into(),
        // Only an access right after the test: the pass crashes when it asks whether some others may alias.
        "-imp-null-max-insts-to-consider=1".into(),
        // Once a load stands in for a test, LLVM takes its target to be dead before it, though the code for null may
        // need the old value. The scheduler would then borrow that register.
        "-disable-post-ra".into(),
        // It would join the copies of an interpreter loop's dispatch again, each of which the CPU predicts by itself.
        "-enable-tail-merge=false".into(),
        // The debug information has no variables, and the newer way of tracking them takes long even so.
        "-experimental-debug-variable-locations=false".into(),
        // The vectorizer then says what it did with each loop, and why.
        format!("-pass-remarks={LOOP_VECTORIZER}"),
        format!("-pass-remarks-analysis={LOOP_VECTORIZER}"),
    ]
}

impl Target {
    pub fn new(cpu: &str, flags: &Flags) -> Result<Self, String> {
        if !cpu.is_empty() && !CPUS.contains(&cpu) {
            return Err(format!("Unknown TargetCPU '{cpu}'. The known ones are {}", CPUS.join(", ")));
        }
        Ok(Target {
            cpu: Some(cpu.to_owned()).filter(|cpu| !cpu.is_empty()),
            without_features: WITHOUT_FEATURES[flags.optimizer.use_avx as usize],
            options: options(flags).into_iter().flat_map(CString::new).collect(),
        })
    }

    /// It needs no set-up of LLVM, nor any of its static constructors.
    pub fn cpu_and_features(&self) -> (String, String) {
        let (cpu, features) = match &self.cpu {
            Some(cpu) => (cpu.clone(), String::new()),
            None => {
                (TargetMachine::get_host_cpu_name().to_string(), TargetMachine::get_host_cpu_features().to_string())
            }
        };
        let features: Vec<&str> = [&features, self.without_features].into_iter().filter(|it| !it.is_empty()).collect();
        (cpu, features.join(","))
    }

    /// Making one takes as long as compiling a small method.
    pub fn machine(&self) -> Result<Rc<Machine>, Bailout> {
        thread_local! {
            static MACHINE: OnceCell<Result<Rc<Machine>, String>> = const { OnceCell::new() };
        }
        let make = || self.new_machine().map(Rc::new).map_err(|Bailout(reason)| reason);
        MACHINE.with(|machine| machine.get_or_init(make).clone()).map_err(Bailout)
    }

    fn new_machine(&self) -> Result<Machine, Bailout> {
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| {
            let config = InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
            targets::Target::initialize_x86(&config);
            let options: Vec<_> = self.options.iter().map(|option| option.as_ptr()).collect();
            // SAFETY: the strings outlive the call, and no other thread uses LLVM before this call has returned.
            unsafe { LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr()) };
        });
        let (triple, (cpu, features)) = (TargetTriple::create(TRIPLE), self.cpu_and_features());
        let target = targets::Target::from_triple(&triple).map_err(failure)?;
        let (level, relocation, model) = (OptimizationLevel::Default, RelocMode::Static, CodeModel::Small);
        let machine = target.create_target_machine(&triple, &cpu, &features, level, relocation, model);
        machine.map(Machine).ok_or_else(|| Bailout(format!("LLVM cannot compile for {cpu}")))
    }
}

fn failure(message: inkwell::support::LLVMString) -> Bailout {
    Bailout(format!("LLVM failed: {}", message.to_string_lossy()))
}

impl Machine {
    /// True of each CPU that has AVX and lacks AVX2, and of some that lack both.
    pub fn may_have_only_first_avx(&self) -> bool {
        let lacks_avx2 = self.0.get_feature_string().to_string_lossy().split(',').any(|feature| feature == "-avx2");
        lacks_avx2 || ["sandybridge", "ivybridge"].contains(&&*self.0.get_cpu().to_string_lossy())
    }

    /// Whether vectors of 256 bits can be loaded and stored byte by byte, under a mask.
    pub fn has_masked_moves(&self) -> bool {
        let features = self.0.get_feature_string().to_string_lossy();
        let has = |feature: &&str| features.split(',').any(|listed| listed == *feature);
        let is_of_cpu = CPUS_WITH_AVX_512.contains(&&*self.0.get_cpu().to_string_lossy()) && !has(&"-avx512bw");
        (is_of_cpu || ["+avx512bw", "+avx512vl"].iter().all(has)) && !WITHOUT_FEATURES[..3].iter().any(has)
    }

    /// Address space 1 is declared non-integral, so that no pass turns a reference into a number.
    pub fn adopt(&self, module: &Module) {
        let layout = self.0.get_target_data().get_data_layout().as_str().to_string_lossy().into_owned() + "-ni:1";
        module.set_data_layout(&TargetData::create(&layout).get_data_layout());
        module.set_triple(&self.0.get_triple());
    }

    /// The report is empty unless it `is_wanted`.
    pub fn optimize(&self, module: &Module, stages: &[Stage], is_wanted: bool) -> Result<VectorReport, Bailout> {
        let run = |passes: &str| module.run_passes(passes, &self.0, PassBuilderOptions::create()).map_err(failure);
        let (mut has_vectors, mut report) = (races::has_masked_accesses(module), VectorReport::default());
        for stage in stages {
            match stage {
                Stage::Vectorizer(pass) | Stage::FloatingVectorizer(pass) => {
                    races::loosen(module, matches!(stage, Stage::FloatingVectorizer(_)));
                    let (outcome, said) = diagnostics::gather(module, is_wanted, || run(pass));
                    outcome?;
                    if is_wanted && *pass == LOOP_VECTORIZER {
                        report = VectorReport::new(module, said.remarks);
                    }
                    if *pass == LOOP_VECTORIZER {
                        inductions::allow_wrapping(module);
                    }
                    races::seal(module);
                    races::freeze_masked_loads(module);
                    has_vectors = true;
                }
                Stage::ShortenExtremes => extremes::shorten(module),
                Stage::MarkExtremes => branchless::mark_extremes(module),
                Stage::DefineReferences => {
                    for node in Function::of(module).instructions() {
                        node.replace_undefined_references();
                    }
                }
                // A masked access becomes a plain one if its mask has turned out to be full.
                Stage::Passes(passes) if has_vectors => {
                    races::seal(module);
                    run(passes)?;
                }
                Stage::Passes(passes) => run(passes)?,
            }
        }
        Ok(report)
    }

    /// An ELF object.
    pub fn emit(&self, module: &Module) -> Result<Vec<u8>, Bailout> {
        let (object, said) =
            diagnostics::gather(module, false, || self.0.write_to_memory_buffer(module, FileType::Object));
        match said.errors.first() {
            Some(error) => Err(Bailout(format!("LLVM failed: {error}"))),
            None => Ok(object.map_err(failure)?.as_slice().to_vec()),
        }
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    /// The two loads become one, whose address LLVM no longer knows. Asking whether the store aliases it crashes.
    const LOAD_BEFORE_CHECKED_STORE: &str = "
        define i32 @compiled(ptr %object, ptr %a, ptr %b, i1 %which) {
          %is_null = icmp eq ptr %object, null
          br i1 %is_null, label %null, label %present, !make.implicit !{}
        present:
          %x = load i32, ptr %a
          %y = load i32, ptr %b
          %picked = select i1 %which, i32 %x, i32 %y
          store i32 7, ptr %object
          ret i32 %picked
        null:
          ret i32 -1
        }";

    fn has_implicit_check(text: &str) -> bool {
        let context = Context::create();
        let module = crate::ir_text::parse_ir(&context, text).unwrap();
        let machine = Target::new("x86-64-v3", &Flags::default()).unwrap().machine().unwrap();
        machine.adopt(&module);
        String::from_utf8_lossy(&machine.emit(&module).unwrap()).contains(".llvm_faultmaps")
    }

    #[test]
    fn only_the_first_access_stands_in_for_a_null_check() {
        assert!(!has_implicit_check(LOAD_BEFORE_CHECKED_STORE));
        assert!(has_implicit_check(&LOAD_BEFORE_CHECKED_STORE.replace("i32 %picked\n", "i32 0\n")));
    }
}
