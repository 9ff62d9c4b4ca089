//! What the launcher's options ask to be shown, before the program or in place of it.

use lanner_host::streams::{print, print_error};

use crate::base::{Question, Stream, flags, launch};
use crate::object::args;
use crate::observe::system_property;
use crate::runtime::{CallJava, MakeStrings, Throw};
use crate::thread::{Result, Thread};

pub const LAUNCHER_HELPER: &str = "sun/launcher/LauncherHelper";

/// Before the class library starts.
pub fn show_flags() {
    let flags = flags();
    if flags.options.print_options {
        let settings = launch().options.iter().filter_map(|option| option.strip_prefix("-XX:"));
        settings.for_each(|setting| print(&format!("VM option '{setting}'\n")));
    }
    if flags.options.print_command_line {
        print(&flags.as_command_line());
    }
    flags.tiering.compile_commands.echo().iter().for_each(|line| print(&format!("{line}\n")));
    if flags.options.print_final {
        print(&flags.listing());
    }
}

/// Before `main`, or the answer to a question.
pub fn show_settings_and_version(thread: &Thread) -> Result<()> {
    if let Some(option) = &launch().shown_settings {
        let (flags, helper) = (flags(), thread.boot_class(LAUNCHER_HELPER)?);
        let given = |name, size: usize| if flags.is_set(name) { size as i64 } else { 0 };
        let initial = given("InitialHeapSize", flags.heap.initial_heap_size.0);
        let largest = given("MaxHeapSize", flags.heap.max_heap_size.0);
        let stack = given("ThreadStackSize", (flags.runtime.thread_stack_size as usize) << 10);
        let arguments = args![true, thread.new_string(option)?, initial, largest, stack];
        thread.call_static(helper, "showSettings", "(ZLjava/lang/String;JJJ)V", arguments)?;
    }
    if launch().shows_resolved_modules {
        thread.call_static(thread.boot_class(LAUNCHER_HELPER)?, "showResolvedModules", "()V", &[])?;
    }
    if let Some(stream) = launch().version {
        let class = thread.boot_class("java/lang/VersionProps")?;
        thread.call_static(class, "print", "(Z)V", args![stream == Stream::Error])?;
    }
    Ok(())
}

pub fn answer(thread: &Thread, question: &Question) -> Result<()> {
    let helper = thread.boot_class(LAUNCHER_HELPER)?;
    match question {
        Question::ListModules => _ = thread.call_static(helper, "listModules", "()V", &[])?,
        Question::DescribeModule(name) => {
            thread.call_static(helper, "describeModule", "(Ljava/lang/String;)V", args![thread.new_string(name)?])?;
        }
        // The class library has done that as it started.
        Question::ValidateModules => {}
        Question::FullVersion(Stream::Output) => print(&format!("openjdk {}\n", library_version(thread)?)),
        Question::FullVersion(Stream::Error) => {
            print_error(&format!("openjdk full version \"{}\"\n", library_version(thread)?));
        }
        Question::InternalVersion => {
            let [name, version] = ["java.vm.name", "java.vm.version"].map(system_property);
            print(&format!("{name} ({version}) for linux-amd64 JRE ({})\n", library_version(thread)?));
        }
    }
    Ok(())
}

fn library_version(thread: &Thread) -> Result<String> {
    let (system, descriptor) = (thread.boot_class("java/lang/System")?, "(Ljava/lang/String;)Ljava/lang/String;");
    let key = thread.new_string("java.runtime.version")?;
    Ok(thread.non_null(thread.call_static(system, "getProperty", descriptor, args![key])?.object())?.text())
}
