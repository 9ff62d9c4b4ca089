//! The `DiagnosticCommand` bean, and the heap dump of `HotSpotDiagnosticMXBean`.

use crate::base::release;
use crate::heap::Extent;
use crate::object::{Local, args};
use crate::observe::attach::jcmd;
use crate::observe::attach::jcmd::{Command, Parameter, Place, Source};
use crate::observe::heap_dump;
use crate::observe::heap_dump::Destination;
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw};
use crate::thread::{Result, Thread};

const COMMAND_INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const ARGUMENT_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";
const NULL: Option<Local> = None;

/// Those that are not named come first, so the index is the position.
fn new_argument_info(thread: &Thread, (index, parameter): (usize, &Parameter)) -> Result<Local> {
    let [name, help, kind] = [parameter.name, parameter.help, parameter.kind.name()].map(|it| thread.new_string(it));
    let (is_required, is_named) = (parameter.place == Place::Required, parameter.place == Place::Named);
    let (default, is_repeatable) = (NULL, false);
    thread.construct(
        thread.boot_class(ARGUMENT_INFO)?,
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V",
        args![name?, help?, kind?, default, is_required, is_named, is_repeatable, index as i32],
    )
}

fn new_command_info(thread: &Thread, command: &Command) -> Result<Local> {
    let parameters = command.parameters.iter().enumerate();
    let parameters =
        thread.new_array_of(thread.boot_class(ARGUMENT_INFO)?, parameters, |it| new_argument_info(thread, it))?;
    let arrays = thread.boot_class("java/util/Arrays")?;
    let parameters =
        thread.call_static(arrays, "asList", "([Ljava/lang/Object;)Ljava/util/List;", args![parameters])?;
    let [name, summary, impact] = [command.name, command.summary, command.impact].map(|it| thread.new_string(it));
    let (class, is_enabled) = (thread.boot_class(COMMAND_INFO)?, true);
    if !release().commands_need_permissions {
        let descriptor = "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V";
        return thread.construct(class, descriptor, args![name?, summary?, impact?, is_enabled, parameters]);
    }
    let permission_class = thread.new_string("java.lang.management.ManagementPermission")?;
    let permission = thread.new_string(command.permission.unwrap_or_default())?;
    let permission_action = NULL;
    thread.construct(
        class,
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
         ZLjava/util/List;)V",
        args![name?, summary?, impact?, permission_class, permission, permission_action, is_enabled, parameters],
    )
}

builtins! { commands {
    /// It would tell of changes to the list of commands, which has none.
    fn setNotificationEnabled(_) -> () {
        Ok(())
    }

    fn getDiagnosticCommands(thread) -> Local {
        thread.new_string_array(jcmd::commands(Source::Bean).map(|command| command.name))
    }

    fn getDiagnosticCommandInfo(thread, _: Local, names: Local) -> Local {
        thread.new_array_of(thread.boot_class(COMMAND_INFO)?, names.elements(), |name| {
            new_command_info(thread, jcmd::find(thread, Source::Bean, &thread.non_null(name)?.text())?)
        })
    }

    fn executeDiagnosticCommand(thread, _: Local, line: Local) -> Local {
        thread.new_string(&jcmd::run(thread, Source::Bean, line.text().trim())?)
    }
}}

builtins! { hot_spot {
    fn dumpHeap0(thread, _: Local, path: Local, only_live: bool) -> () {
        let destination = Destination { path: path.text(), gzip_level: 0, overwrites: false };
        match heap_dump::dump(thread, &destination, if only_live { Extent::Live } else { Extent::All }) {
            Ok(_) => Ok(()),
            Err(failure) => Err(thread.throw_named("java/io/IOException", Some(&failure.reason()))),
        }
    }
}}
