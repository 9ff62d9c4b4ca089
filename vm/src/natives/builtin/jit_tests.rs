//! The natives of `lanner.jit.Vm`, through which the library in `junit/` runs a trial.

use lanner_policy::Level;
use rustc_hash::FxHashSet;

use crate::model::profile::profiled_bodies;
use crate::model::{BodyRef, Exception, MethodRef, known};
use crate::natives::convert::Builtin;
use crate::object::Local;
use crate::observe::{Report, Unwanted, trial_report};
use crate::runtime::{MakeArrays, MakeStrings, Throw, has_security_manager, reflection};
use crate::thread::{Result, Thread};
use crate::tiering::{broker, trial};

/// Any program can declare a class of this name, so the descriptors are checked: a built-in trusts its arguments.
const DESCRIPTORS: [(&str, &str); 14] = [
    ("hasLevel", "(I)Z"),
    ("open", "(Ljava/lang/Object;)V"),
    ("close", "(Ljava/lang/Object;)V"),
    ("setRecording", "(Ljava/lang/Object;Z)V"),
    ("recordedCalls", "(Ljava/lang/Object;)J"),
    ("compiledCalls", "(Ljava/lang/Object;)J"),
    ("compile", "(Ljava/lang/Object;I)Ljava/lang/String;"),
    ("hasCode", "(Ljava/lang/Object;)Z"),
    ("text", "(Ljava/lang/Object;Ljava/lang/String;)Ljava/lang/String;"),
    ("deoptimizations", "(Ljava/lang/Object;)[Ljava/lang/String;"),
    ("calls", "(Ljava/lang/Object;Ljava/lang/Object;Z)[Ljava/lang/String;"),
    ("objections", "(Ljava/lang/Object;Ljava/lang/String;)[Ljava/lang/String;"),
    ("loops", "(Ljava/lang/Object;Z)[Ljava/lang/String;"),
    ("explanation", "(Ljava/lang/Object;)Ljava/lang/String;"),
];

pub fn find(method: MethodRef) -> Option<Builtin> {
    let is_ours = method.holder.name() == "lanner/jit/Vm"
        && method.access.is_static()
        && DESCRIPTORS.contains(&(method.name(), method.descriptor()));
    is_ours.then(|| natives(method.name()))?
}

fn method_of(thread: &Thread, executable: &Local) -> Result<MethodRef> {
    let is_executable = executable.is_a(known().reflect_method) || executable.is_a(known().reflect_constructor);
    let method = is_executable.then(|| reflection::method_of(executable)).flatten();
    method.ok_or_else(|| thread.throw(Exception::IllegalArgument, "not a method or a constructor"))
}

/// The method, if its trial is the open one.
fn subject(thread: &Thread, executable: &Local) -> Result<MethodRef> {
    let method = method_of(thread, executable)?;
    match trial::is_subject(method) {
        true => Ok(method),
        false => Err(thread.throw(Exception::IllegalState, format_args!("{method} is not under test"))),
    }
}

/// `None` if the VM's flags rule it out.
fn usable_level(number: i32) -> Option<Level> {
    let (policy, level) = (&broker().policy, *Level::ALL.get(usize::try_from(number).ok()?)?);
    (level > Level::Interpreted && level <= policy.stop_level && policy.uses(level.tier())).then_some(level)
}

/// The error is why the method has no code.
fn compile_one(thread: &Thread, body: BodyRef, level: Level) -> std::result::Result<(), String> {
    trial::compile(thread, body, level)?;
    trial_report().failure.take().map_or(Ok(()), Err)
}

/// Compiles each method that has run in the warm-up and that the code still calls, in an order that repeats.
fn compile_callees(thread: &Thread, subject: MethodRef, level: Level) {
    let mut done = FxHashSet::from_iter([subject.address()]);
    loop {
        let mut pending = profiled_bodies();
        pending.retain(|body| trial::recorded_calls(body.method) > 0 && !done.contains(&body.method.address()));
        pending.retain(|body| trial_report().may_call(body.method));
        let name = |body: &BodyRef| format!("{}{}", body.method, body.method.descriptor());
        let Some(next) = pending.into_iter().min_by_key(name) else { return };
        done.insert(next.method.address());
        // One that cannot be compiled stays in the interpreter, as it would in a program.
        _ = compile_one(thread, next, level);
    }
}

builtins! { natives {
    fn hasLevel(_, level: i32) -> bool { Ok(usable_level(level).is_some()) }

    fn open(thread, executable: Local) -> () {
        let method = method_of(thread, &executable)?;
        // A trial slows every thread down, and its IR shows the values of private constants.
        if has_security_manager(thread) {
            return Err(thread.throw(Exception::Security, "JIT tests do not run under a security manager"));
        }
        if !trial::open(thread, method) {
            return Err(thread.throw(Exception::IllegalState, "another method is under test"));
        }
        *trial_report() = Report::default();
        Ok(())
    }

    fn close(thread, executable: Local) -> () { subject(thread, &executable).map(|_| trial::close(thread)) }

    fn setRecording(thread, executable: Local, is_on: bool) -> () {
        subject(thread, &executable).map(|_| trial::set_recording(is_on))
    }

    fn recordedCalls(thread, executable: Local) -> i64 { Ok(trial::recorded_calls(subject(thread, &executable)?) as i64) }
    fn compiledCalls(thread, executable: Local) -> i64 { subject(thread, &executable).map(|_| trial::compiled_calls() as i64) }

    /// Null, or why the method has no code.
    fn compile(thread, executable: Local, level: i32) -> Option<Local> {
        let method = subject(thread, &executable)?;
        let Some((body, level)) = method.body().zip(usable_level(level)) else {
            return Err(thread.throw(Exception::IllegalArgument, format_args!("{method} cannot be compiled at level {level}")));
        };
        trial::retire_all_code(thread);
        if let Err(reason) = compile_one(thread, body, level) {
            return thread.new_string(&reason).map(Some);
        }
        compile_callees(thread, method, level);
        Ok(None)
    }

    fn hasCode(thread, executable: Local) -> bool { Ok(trial::has_code(subject(thread, &executable)?)) }

    fn text(thread, executable: Local, view: Local) -> Local {
        subject(thread, &executable)?;
        let text = match &*view.text() {
            "SSA" => trial_report().ssa.clone(),
            "LLVM_IR" => trial_report().llvm.clone(),
            "INLINING" => trial_report().inlining.clone(),
            "COMPILE_LOG" => trial_report().log.clone(),
            other => return Err(thread.throw(Exception::IllegalArgument, format_args!("there is no view {other}"))),
        };
        thread.new_string(&text)
    }

    fn deoptimizations(thread, executable: Local) -> Local {
        subject(thread, &executable)?;
        let sentences = trial_report().deoptimizations.clone();
        thread.new_string_array(sentences)
    }

    fn calls(thread, executable: Local, callee: Local, inlined: bool) -> Local {
        subject(thread, &executable)?;
        let callee = method_of(thread, &callee)?;
        let sentences = trial_report().calls_of(callee, inlined);
        thread.new_string_array(sentences)
    }

    /// Null if the method has no level-4 code, as for `loops`.
    fn objections(thread, executable: Local, unwanted: Local) -> Option<Local> {
        let method = subject(thread, &executable)?;
        let unwanted = match &*unwanted.text() {
            "allocation" => Unwanted::Allocation,
            "lock" => Unwanted::Lock,
            "range check in a loop" => Unwanted::RangeCheckInLoop,
            other => return Err(thread.throw(Exception::IllegalArgument, format_args!("there is no claim on {other}"))),
        };
        let sentences = trial_report().objections(method, unwanted);
        sentences.map(|sentences| thread.new_string_array(sentences)).transpose()
    }

    fn loops(thread, executable: Local, vectorized: bool) -> Option<Local> {
        let method = subject(thread, &executable)?;
        let sentences = trial_report().loops(method, vectorized);
        sentences.map(|sentences| thread.new_string_array(sentences)).transpose()
    }

    fn explanation(thread, executable: Local) -> Local {
        let method = subject(thread, &executable)?;
        let text = trial_report().explanation(method);
        thread.new_string(&text)
    }
}}
