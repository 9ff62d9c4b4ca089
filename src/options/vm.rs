//! The options that are the VM's own.

use lanner_flags::{FlagError, Origin};
use lanner_host::os_text;

use super::class_path::entries_of;
use super::properties::module_property;
use super::{Parser, spellings};

/// What scripts often carry, and means nothing here. The manual lists them.
const WITHOUT_EFFECT: [&str; 5] = ["-server", "-client", "-native", "-Xdebug", "-Xnoagent"];
const NATIVE_AGENTS: [&str; 3] = ["-agentlib:", "-agentpath:", "-Xrun"];

impl Parser {
    pub(super) fn read_vm_option(&mut self, option: String) -> Result<(), String> {
        if let Some(path) = option.strip_prefix("-XX:VMOptionsFile=") {
            return self.read_options_file(path);
        }
        if let Some(refusal) = refusal(&option) {
            return Err(refusal);
        }
        self.flags.warnings.extend(warning(&option));
        self.apply(&option)?;
        self.launch.options.push(option);
        Ok(())
    }

    fn apply(&mut self, option: &str) -> Result<(), String> {
        let (head, scope) = option.split_once(':').unwrap_or((option, ""));
        let name = option.split('=').next().unwrap_or_default();
        match head {
            _ if self.release.is_some_and(|release| release.lacks_options.contains(&name)) => {
                self.note_unrecognized(option)
            }
            "-ea" | "-enableassertions" => self.launch.assertions.set(&os_text::decode(scope), true),
            "-da" | "-disableassertions" => self.launch.assertions.set(&os_text::decode(scope), false),
            "-esa" | "-enablesystemassertions" => self.launch.assertions.in_boot_classes = true,
            "-dsa" | "-disablesystemassertions" => self.launch.assertions.in_boot_classes = false,
            "-Xlog" => self.add_log(scope, option)?,
            "-Xloggc" => self.gc_log_file = Some(scope.into()),
            "-verbose" => self.read_verbose(scope, option),
            "-javaagent" if !scope.is_empty() => {
                self.launch.agents.push(scope.into());
                self.add_module("java.instrument");
            }
            "-Xbootclasspath/a" => self.launch.boot_class_path.extend(entries_of(scope)),
            "--enable-preview" => self.launch.enables_preview = true,
            _ if let Some(mode) = option.strip_prefix("--sun-misc-unsafe-memory-access=") => {
                if !matches!(mode, "allow" | "warn" | "debug" | "deny") {
                    return Err(format!("Value specified to {name} not recognized: '{mode}'"));
                }
                self.set_property("sun.misc.unsafe.memory.access", mode.into());
            }
            _ if let Some(property) = option.strip_prefix("-D") => self.read_property(property)?,
            _ if let Some(path) = option.strip_prefix("-XX:Flags=") => self.flags_file = Some(path.into()),
            _ if let Some((name, value)) = option.split_once('=')
                && let Some(property) = module_property(name) =>
            {
                if name == "--patch-module" {
                    self.read_patch(value)?;
                }
                self.set_property(property, value.into());
            }
            _ if WITHOUT_EFFECT.contains(&option) || removed_in(option).is_some() => {}
            _ if let Some(settings) = spellings::settings(option)? => {
                settings.iter().try_for_each(|setting| self.set_flag_from(setting, self.origin()))?;
            }
            _ => self.note_unrecognized(option),
        }
        Ok(())
    }

    /// The class library reads the same text for its own loaders, and reports a module that is patched twice.
    fn read_patch(&mut self, patch: &str) -> Result<(), String> {
        let (module, path) = patch.split_once('=').ok_or("Missing '=' after module name")?;
        self.launch.patches.push((module.into(), entries_of(path).collect()));
        Ok(())
    }

    pub(super) fn set_flag_from(&mut self, setting: &str, origin: Origin) -> Result<(), String> {
        match self.flags.set_from(setting, origin) {
            Err(fault @ FlagError::Unrecognized { .. }) => _ = self.unrecognized.get_or_insert(fault.to_string()),
            other => other.map_err(|fault| fault.to_string())?,
        }
        Ok(())
    }

    pub(super) fn note_unrecognized(&mut self, option: &str) {
        self.unrecognized.get_or_insert_with(|| format!("Unrecognized option: {option}"));
    }
}

/// `IgnoreUnrecognizedVMOptions` does not skip these.
fn refusal(option: &str) -> Option<String> {
    let not_implemented = |reason| format!("Option '{option}' is not implemented. {reason}");
    Some(match (option, option.split(':').next()?) {
        ("-Xcheck:jni", _) => not_implemented("Lanner makes no extra checks of JNI calls."),
        ("-Xshare:dump" | "-XX:AOTMode=create", _) => not_implemented("Any run saves a class snapshot by itself."),
        ("-green", _) => "Green threads support not available".into(),
        (_, head @ ("-Xbootclasspath" | "-Xbootclasspath/p")) => format!("{head} is no longer a supported option."),
        _ if NATIVE_AGENTS.iter().any(|agent| option.starts_with(agent)) => {
            format!("Native agents (JVMTI), and so debuggers, are not implemented: {option}")
        }
        _ => return None,
    })
}

fn warning(option: &str) -> Option<String> {
    if option == "-Xverify:none" {
        let text = "were deprecated in JDK 13 and will likely be removed in a future release.";
        return Some(format!("Options -Xverify:none and -noverify {text}"));
    }
    removed_in(option).map(|release| format!("Ignoring option {option}; support was removed in {release}.0"))
}

/// The release since which HotSpot skips the option.
fn removed_in(option: &str) -> Option<u32> {
    match option {
        "-Xprof" => Some(10),
        _ if option.starts_with("--illegal-access=") => Some(17),
        _ => None,
    }
}
