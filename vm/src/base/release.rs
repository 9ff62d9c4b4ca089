//! What differs between the releases of the JDK that the VM runs on. Nothing else asks which release it is.
//!
//! A native method, an intrinsic or a kernel needs no entry here if its name or its descriptor tells the releases apart:
//! their tables list each form.

use jni_sys::{JNI_VERSION_10, JNI_VERSION_21, JNI_VERSION_24};

pub struct Release {
    /// Such as 17.
    pub number: u16,
    pub(crate) jni_version: i32,
    /// The classes, and the fields as `class.field`, that the VM uses on other releases and this one does not have.
    pub(crate) lacks: &'static [&'static str],

    /// Whether `libjava.so` has the functions of `StrictMath`.
    pub(crate) strict_math_is_native: bool,
    pub(crate) get_modifiers_is_native: bool,
    /// What `StringUTF16.compress` gives at a char that does not fit: its index, or else 0.
    pub(crate) compress_gives_index: bool,

    /// The class that has a platform thread's priority and status.
    pub(crate) thread_state_class: &'static str,
    /// The id that the class library is to give the second thread.
    pub(crate) second_thread_id: i64,
    /// Whether a group must be told of a thread that the VM starts.
    pub(crate) groups_list_threads: bool,

    /// Whether a virtual thread gives up its carrier while it holds a monitor, wants one, or waits on one.
    pub(crate) unmounts_with_monitors: bool,

    /// The classes that the boot initializes after `System.initPhase1`.
    pub(crate) initialized_early: &'static [&'static str],
    /// Whether `linkCallSite` and `linkDynamicConstant` take the index of the constant.
    pub(crate) links_with_pool_index: bool,
    /// Whether reflection on an access method of a `VarHandle` finds a refusal, rather than no native code at all.
    pub(crate) refuses_reflected_var_handles: bool,
    /// That of `ClassLoader.findNative`.
    pub(crate) find_native_descriptor: &'static str,
    /// That of the constructor of `DirectByteBuffer` for JNI. It takes an address and a capacity.
    pub(crate) direct_buffer_descriptor: &'static str,

    /// Whether `InstrumentationImpl` can warn of an agent that was loaded into a running VM.
    pub(crate) warns_of_late_agents: bool,
    /// Whether `DiagnosticCommandInfo` names the permission that a command needs.
    pub(crate) commands_need_permissions: bool,
    /// The method that gives the help of one of the flight recorder's commands.
    pub(crate) recorder_help_method: &'static str,
    /// How many frames the library expects above an event's `commit` as the stack is taken. Lanner has none there.
    pub(crate) event_writer_frames: usize,
    /// What the flight recorder's list says of each type, beyond what it says on every release.
    pub(crate) recorded_types_have_levels: bool,
    pub(crate) recorded_types_may_be_internal: bool,

    /// The launcher's options that other releases have, and this one would not heed.
    pub lacks_options: &'static [&'static str],
    /// Those that it warns of.
    pub deprecated_options: &'static [&'static str],

    /// The module and class that run a source file.
    pub(crate) source_launcher: &'static str,
    pub(crate) main_report: MainReport,
}

/// How `LauncherHelper` tells what sort of `main` it has found.
#[derive(Clone, Copy)]
pub(crate) enum MainReport {
    /// It is always static, and takes the arguments.
    None,
    /// Bits of the field `mainType`: 1 for a method without parameters, and 2 for an instance method.
    Bits,
    /// The fields `isStaticMain` and `noArgMain`.
    Booleans,
}

const JDK_17: Release = Release {
    number: 17,
    jni_version: JNI_VERSION_10,
    lacks: &[
        "java/lang/Class.modifiers",
        "java/lang/Class.primitive",
        "java/lang/Thread.holder",
        "java/lang/Thread.scopedValueBindings",
        "java/lang/invoke/ResolvedMethodName.vmholder",
    ],
    strict_math_is_native: true,
    get_modifiers_is_native: true,
    compress_gives_index: false,
    thread_state_class: "java/lang/Thread",
    second_thread_id: 2,
    groups_list_threads: true,
    unmounts_with_monitors: false,
    initialized_early: &[],
    links_with_pool_index: true,
    refuses_reflected_var_handles: false,
    find_native_descriptor: "(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
    direct_buffer_descriptor: "(JI)V",
    warns_of_late_agents: false,
    commands_need_permissions: true,
    recorder_help_method: "printHelp",
    event_writer_frames: 3,
    recorded_types_have_levels: false,
    recorded_types_may_be_internal: false,
    lacks_options: &["--illegal-native-access", "--sun-misc-unsafe-memory-access"],
    deprecated_options: &["-Xfuture"],
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
    main_report: MainReport::None,
};

const JDK_21: Release = Release {
    number: 21,
    jni_version: JNI_VERSION_21,
    lacks: &["java/lang/Class.modifiers", "java/lang/Class.primitive", "java/lang/invoke/ResolvedMethodName.vmholder"],
    strict_math_is_native: false,
    compress_gives_index: true,
    thread_state_class: "java/lang/Thread$FieldHolder",
    groups_list_threads: false,
    // Reflection goes through method handles.
    initialized_early: &["java/lang/invoke/MethodHandleNatives"],
    links_with_pool_index: false,
    direct_buffer_descriptor: "(JJ)V",
    warns_of_late_agents: true,
    event_writer_frames: 2,
    recorded_types_may_be_internal: true,
    main_report: MainReport::Bits,
    ..JDK_17
};

const JDK_25: Release = Release {
    number: 25,
    jni_version: JNI_VERSION_24,
    lacks: &[
        "java/lang/System.security",
        "java/lang/Thread.inheritedAccessControlContext",
        "jdk/internal/reflect/MagicAccessorImpl",
    ],
    get_modifiers_is_native: false,
    second_thread_id: 4,
    unmounts_with_monitors: true,
    refuses_reflected_var_handles: true,
    find_native_descriptor: "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    commands_need_permissions: false,
    recorder_help_method: "getHelp",
    recorded_types_have_levels: true,
    lacks_options: &[],
    deprecated_options: &[
        "-Xfuture",
        "-debug",
        "-verbosegc",
        "-noclassgc",
        "-verify",
        "-verifyremote",
        "-ss",
        "-ms",
        "-mx",
    ],
    main_report: MainReport::Booleans,
    ..JDK_21
};

/// Oldest first.
pub static RELEASES: [Release; 3] = [JDK_17, JDK_21, JDK_25];

impl Release {
    /// For a version such as `21.0.10` or `25-ea`.
    pub fn of_version(version: &str) -> Option<&'static Release> {
        let number = version.split(['.', '-', '+']).next()?.parse::<u16>().ok()?;
        RELEASES.iter().find(|release| release.number == number)
    }

    /// `17, 21 or 25`
    pub fn all_in_words() -> String {
        let [earlier @ .., last] = RELEASES.each_ref().map(|release| release.number.to_string());
        format!("{} or {last}", earlier.join(", "))
    }

    /// The major version of the newest class files that it loads.
    pub fn class_file_major(&self) -> u16 {
        self.number + 44
    }
}
