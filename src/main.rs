//! The launcher: reads the options, hands the two compilers to the VM, and runs `main`.

#![warn(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a full stream")]

mod allocator;
mod java_home;
mod llvm_constructors;
mod options;

use std::process::ExitCode;

use lanner_flags::Flags;
use lanner_host::{error_line, os_text, streams};
use lanner_llvm_tier::LlvmTier;
use lanner_quick_tier::QuickTier;
use lanner_vm::compiler::{Compiler, Compilers};
use lanner_vm::{Jdk, Stream};
use options::Request;

/// Level 4 for the CPU of `StableJitOutput`, unless `TargetCPU` names another or this one is older.
fn portable(flags: &Flags) -> Result<Box<dyn Compiler>, String> {
    let is_v3 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("fma");
    let mut flags = flags.clone();
    flags.logs.stable_jit_output |= is_v3;
    Ok(Box::new(LlvmTier::new(&flags, llvm_constructors::run_once)?))
}

fn main() -> ExitCode {
    let arguments = std::env::args_os().skip(1).map(os_text::from_os);
    let jdk = Jdk::find();
    let failure = match options::parse(arguments, jdk.as_ref().ok().map(|jdk| jdk.release)) {
        Ok(Request::Print(stream, text)) => {
            match stream {
                Stream::Output => streams::print(&text),
                Stream::Error => streams::print_error(&text),
            }
            return ExitCode::SUCCESS;
        }
        Ok(Request::MakeJavaHome(folder)) => match java_home::make(&os_text::to_path(&folder)) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(fault) => format!("Error: {fault}"),
        },
        Ok(Request::Nothing) => options::usage(),
        Ok(Request::Run(flags, launch, logs)) => match (jdk, LlvmTier::new(&flags, llvm_constructors::run_once)) {
            (Err(fault), _) | (_, Err(fault)) => format!("Error: {fault}"),
            (Ok(jdk), Ok(llvm)) => {
                let compilers = Compilers { quick: Box::new(QuickTier), optimizing: Box::new(llvm), portable };
                format!(
                    "Error occurred during initialization of VM\n{}",
                    lanner_vm::run(*flags, jdk, *launch, logs, compilers)
                )
            }
        },
        Err(fault) => format!(
            "{fault}\nError: Could not create the Java Virtual Machine.\n\
             Error: A fatal exception has occurred. Program will exit."
        ),
    };
    error_line!("{failure}");
    ExitCode::FAILURE
}
