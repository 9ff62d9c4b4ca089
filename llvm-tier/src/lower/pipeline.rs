//! LLVM's set-up, the CPU that it compiles for, and the passes that it runs.

use std::ffi::{CStr, c_void};
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity,
};
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    self, CodeModel, FileType, InitializationConfig, RelocMode, TargetData, TargetMachine, TargetTriple,
};
use lanner_vm::jit::Bailout;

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

/// `-trap-unreachable` keeps the return address of a last call inside the function.
const OPTIONS: [&CStr; 2] = [c"lanner", c"-trap-unreachable"];

const REQUIRED: &str = "rewrite-statepoints-for-gc,always-inline,strip-dead-prototypes";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";

/// `default<O3>` vectorizes fewer strip-mined loops, takes longer, and would inline the card marks too early.
fn passes(has_loops: bool) -> String {
    let mut passes = vec!["early-cse<memssa>", COMBINE, "simplifycfg"];
    if has_loops {
        passes.extend(["loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>)", "simplifycfg", COMBINE]);
    }
    passes.extend(["gvn", "correlated-propagation", "jump-threading", "dse"]);
    if has_loops {
        passes.extend(["loop-mssa(licm)", "loop(indvars,loop-deletion,loop-unroll-full)", "loop-vectorize", COMBINE]);
        passes.push("loop-unroll<O2>");
    }
    passes.extend([COMBINE, "simplifycfg", "sink"]);
    format!("function({}),{REQUIRED}", passes.join(","))
}

pub struct Target {
    /// `None` is this machine's.
    cpu: Option<String>,
}

/// LLVM set up for one compile.
pub struct Machine(TargetMachine);

impl Target {
    pub fn new(cpu: &str) -> Result<Self, String> {
        if !cpu.is_empty() && !CPUS.contains(&cpu) {
            return Err(format!("Unknown TargetCPU '{cpu}'. The known ones are {}", CPUS.join(", ")));
        }
        Ok(Target { cpu: Some(cpu.to_owned()).filter(|cpu| !cpu.is_empty()) })
    }

    pub fn machine(&self) -> Result<Machine, Bailout> {
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| {
            let config = InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
            targets::Target::initialize_x86(&config);
            let options = OPTIONS.map(CStr::as_ptr);
            // SAFETY: the strings are static, and no other thread uses LLVM before this call has returned.
            unsafe { LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr()) };
        });
        let (cpu, features) = match &self.cpu {
            Some(cpu) => (cpu.clone(), String::new()),
            None => {
                (TargetMachine::get_host_cpu_name().to_string(), TargetMachine::get_host_cpu_features().to_string())
            }
        };
        let triple = TargetTriple::create(TRIPLE);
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
    /// Address space 1 is declared non-integral, so that no pass turns a reference into a number.
    pub fn adopt(&self, module: &Module) {
        let layout = self.0.get_target_data().get_data_layout().as_str().to_string_lossy().into_owned() + "-ni:1";
        module.set_data_layout(&TargetData::create(&layout).get_data_layout());
        module.set_triple(&self.0.get_triple());
    }

    pub fn optimize(&self, module: &Module, has_loops: bool) -> Result<(), Bailout> {
        module.run_passes(&passes(has_loops), &self.0, PassBuilderOptions::create()).map_err(failure)
    }

    pub fn prepare_unoptimized(&self, module: &Module) -> Result<(), Bailout> {
        module.run_passes(REQUIRED, &self.0, PassBuilderOptions::create()).map_err(failure)
    }

    /// An ELF object.
    pub fn emit(&self, module: &Module) -> Result<Vec<u8>, Bailout> {
        let mut error: Option<String> = None;
        let context = module.get_context().raw();
        // SAFETY: only the call below uses the handler, which is removed before `error` is read.
        let object = unsafe {
            LLVMContextSetDiagnosticHandler(context, Some(keep_error), (&raw mut error).cast());
            let object = self.0.write_to_memory_buffer(module, FileType::Object);
            LLVMContextSetDiagnosticHandler(context, None, std::ptr::null_mut());
            object
        };
        match error {
            Some(error) => Err(Bailout(format!("LLVM failed: {error}"))),
            None => Ok(object.map_err(failure)?.as_slice().to_vec()),
        }
    }
}

/// Without a handler, LLVM ends the process at an error of code generation.
extern "C" fn keep_error(diagnostic: LLVMDiagnosticInfoRef, first_error: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `emit` gave it.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let message = LLVMGetDiagInfoDescription(diagnostic);
            let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
            (*first_error.cast::<Option<String>>()).get_or_insert(text);
            LLVMDisposeMessage(message);
        }
    }
}
