//! Options that stand for others.

use lanner_flags::Size;

/// The VM's option that one of the launcher's stands for.
pub fn vm_option(option: &str) -> Option<String> {
    let meant = match option {
        "--show-module-resolution" => "-Djdk.module.showModuleResolution=true",
        "-verbosegc" => "-verbose:gc",
        "-debug" => "-Xdebug",
        "-noclassgc" => "-Xnoclassgc",
        "-Xfuture" | "-verify" => "-Xverify:all",
        "-verifyremote" => "-Xverify:remote",
        "-noverify" => "-Xverify:none",
        _ if sized_option(option).is_some() => return Some(format!("-X{}", &option[1..])),
        _ => return None,
    };
    Some(meant.into())
}

/// The name of an option of the launcher's that a size follows.
pub fn sized_option(option: &str) -> Option<&str> {
    option.get(..3).filter(|name| matches!(*name, "-ss" | "-ms" | "-mx"))
}

/// The settings of flags that an `-X` option stands for. `None` if it is no such option.
pub fn settings(option: &str) -> Result<Option<Vec<String>>, String> {
    let fixed: &[&str] = match option {
        "-Xint" => &["-UseCompiler", "+UseInterpreter"],
        "-Xmixed" => &["+UseCompiler", "+UseInterpreter"],
        "-Xcomp" => &["+UseCompiler", "-UseInterpreter"],
        "-Xbatch" => &["-BackgroundCompilation"],
        "-Xnoclassgc" => &["-ClassUnloading"],
        "-Xshare:off" => &["-UseClassSnapshot"],
        "-Xshare:auto" | "-Xshare:on" => &["+UseClassSnapshot"],
        "-Xrs" => &["+ReduceSignalUsage"],
        "-Xverify" | "-Xverify:all" => &["+BytecodeVerificationLocal", "+BytecodeVerificationRemote"],
        "-Xverify:remote" => &["-BytecodeVerificationLocal", "+BytecodeVerificationRemote"],
        "-Xverify:none" => &["-BytecodeVerificationLocal", "-BytecodeVerificationRemote"],
        "--finalization=enabled" => &["+Finalization"],
        "--finalization=disabled" => &["-Finalization"],
        _ if let Some(value) = option.strip_prefix("--finalization=") => {
            return Err(format!("Invalid finalization value '{value}', must be 'disabled' or 'enabled'."));
        }
        _ => return settings_with_value(option),
    };
    Ok(Some(fixed.iter().map(|&setting| setting.into()).collect()))
}

fn settings_with_value(option: &str) -> Result<Option<Vec<String>>, String> {
    let size = |text, what, least| match Size::parse(text) {
        Some(Size(size)) if size >= least => Ok(size),
        _ => Err(format!("Invalid {what} size: {option}")),
    };
    let percentage = |text: &str, what| match text.parse::<f64>() {
        Ok(share) => Ok((share * 100.0) as i64),
        Err(_) => Err(format!("Bad {what} heap free percentage size: {option}")),
    };
    Ok(Some(match () {
        () if let Some(text) = option.strip_prefix("-Xms") => {
            let size = size(text, "initial heap", 0)?;
            vec![format!("InitialHeapSize={size}"), format!("MinHeapSize={size}")]
        }
        () if let Some(text) = option.strip_prefix("-Xmx") => {
            vec![format!("MaxHeapSize={}", size(text, "maximum heap", 1)?)]
        }
        () if let Some(text) = option.strip_prefix("-Xmn") => {
            let size = size(text, "initial young generation", 1)?;
            vec![format!("NewSize={size}"), format!("MaxNewSize={size}")]
        }
        () if let Some(text) = option.strip_prefix("-Xss") => {
            vec![format!("ThreadStackSize={}", size(text, "thread stack", 0)?.div_ceil(1024))]
        }
        () if let Some(text) = option.strip_prefix("-Xmaxjitcodesize") => {
            vec![format!("ReservedCodeCacheSize={}", size(text, "maximum code cache", 1)?)]
        }
        () if let Some(text) = option.strip_prefix("-Xmaxf") => {
            vec![format!("MaxHeapFreeRatio={}", percentage(text, "max")?)]
        }
        () if let Some(text) = option.strip_prefix("-Xminf") => {
            vec![format!("MinHeapFreeRatio={}", percentage(text, "min")?)]
        }
        () if let Some(rest) = option.strip_prefix("-XX:") => vec![with_equals_sign(rest)],
        () => return Ok(None),
    }))
}

/// The flight recorder's two flags may have a colon before their values, and the first needs no value.
fn with_equals_sign(setting: &str) -> String {
    match setting.split_once(':') {
        None if setting == "StartFlightRecording" => "StartFlightRecording=dumponexit=false".into(),
        Some((name @ ("StartFlightRecording" | "FlightRecorderOptions"), value)) => format!("{name}={value}"),
        _ => setting.into(),
    }
}
