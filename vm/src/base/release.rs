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
    /// The starts of `class.method` whose kernels have another release's contract.
    pub(crate) unfit_kernels: &'static [&'static str],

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
    /// That of `ClassLoader.findNative`.
    pub(crate) find_native_descriptor: &'static str,
    /// That of the constructor of `DirectByteBuffer` for JNI. It takes an address and a capacity.
    pub(crate) direct_buffer_descriptor: &'static str,

    /// The module and class that run a source file.
    pub(crate) source_launcher: &'static str,
    pub(crate) main_report: MainReport,
}

/// How `LauncherHelper` tells what sort of `main` it has found.
#[derive(Clone, Copy)]
pub(crate) enum MainReport {
    /// It is always static, and takes the arguments.
    None,
    /// Bits of the field `mainType`: 1 for an instance method, and 2 for one without parameters.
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
    unfit_kernels: &[],
    thread_state_class: "java/lang/Thread",
    second_thread_id: 2,
    groups_list_threads: true,
    unmounts_with_monitors: false,
    initialized_early: &[],
    links_with_pool_index: true,
    find_native_descriptor: "(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
    direct_buffer_descriptor: "(JI)V",
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
    main_report: MainReport::None,
};

const JDK_21: Release = Release {
    number: 21,
    jni_version: JNI_VERSION_21,
    lacks: &["java/lang/Class.modifiers", "java/lang/Class.primitive", "java/lang/invoke/ResolvedMethodName.vmholder"],
    unfit_kernels: &["java/lang/StrictMath.", "java/lang/StringUTF16.compress"],
    thread_state_class: "java/lang/Thread$FieldHolder",
    groups_list_threads: false,
    // Reflection goes through method handles.
    initialized_early: &["java/lang/invoke/MethodHandleNatives"],
    links_with_pool_index: false,
    direct_buffer_descriptor: "(JJ)V",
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
    second_thread_id: 4,
    unmounts_with_monitors: true,
    find_native_descriptor: "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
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

    pub(crate) fn fits_kernel(&self, class: &str, method: &str) -> bool {
        let is_named =
            |start: &&str| start.split_once('.').is_some_and(|(it, name)| it == class && method.starts_with(name));
        !self.unfit_kernels.iter().any(is_named)
    }
}
