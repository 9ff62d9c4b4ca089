//! Hands `-XX:FlightRecorderOptions` to the class library, which keeps the recorder's settings.

use lanner_flags::RecorderOptions;
use lanner_host::os_text;

use crate::base::flags;
use crate::object::{Local, args};
use crate::runtime::{CallJava, MakeStrings};
use crate::thread::{Result, Thread};

/// Its arguments: whether to print, the repository, the path for dumps, the depth of stacks, three sizes of buffers, the
/// size of all memory and of a chunk, and whether to sample. Null changes nothing.
const EXECUTE: &str = "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;\
                       Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;";

/// Before the first recording.
pub fn configure(thread: &Thread) -> Result<()> {
    let options = RecorderOptions::parse(&flags().runtime.flight_recorder_options).unwrap_or_default();
    if options == RecorderOptions::default() {
        return Ok(());
    }
    let (modules, module) = (thread.boot_class("jdk/internal/module/Modules")?, thread.new_string("jdk.jfr")?);
    thread.call_static(modules, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", args![module])?;
    let command = thread.construct(thread.boot_class("jdk/jfr/internal/dcmd/DCmdConfigure")?, "()V", &[])?;

    let integer = |value: usize| thread.construct(thread.boot_class("java/lang/Integer")?, "(I)V", args![value as i32]);
    let long = |value: usize| thread.construct(thread.boot_class("java/lang/Long")?, "(J)V", args![value as i64]);
    let repository = options.repository.map(|path| thread.new_string(&os_text::decode(&path))).transpose()?;
    let depth = options.stack_depth.map(integer).transpose()?;
    let (memory, chunk) = (options.memory_size.map(long).transpose()?, options.max_chunk_size.map(long).transpose()?);
    let null = || None::<Local>;
    let arguments = args![&command, false, repository, null(), depth, null(), null(), null(), memory, chunk, null()];
    thread.call_exact(command.class(), "execute", EXECUTE, arguments).map(drop)
}
