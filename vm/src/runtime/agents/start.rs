//! Starts an agent: from `-javaagent`, for a tool that has attached, or from the jar that is being run.

use std::path::{Path, PathBuf};

use lanner_host::{error_line, os_text};
use once_cell::sync::OnceCell;

use super::manifest::Manifest;
use super::registry::Agent;
use crate::base::{flags, launch, release};
use crate::model::{Exception, known};
use crate::object::{Local, args};
use crate::runtime::classes::boot_path;
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::strings::MakeStrings;
use crate::thread::{Result, Thread, Thrown};

/// The attach protocol's codes.
const STARTED: i32 = 0;
const BAD_JAR: i32 = 100;
const NOT_ON_CLASS_PATH: i32 = 101;
const FAILED_TO_START: i32 = 102;

/// An agent that has not started yet.
struct Request {
    manifest: Manifest,
    class: String,
    options: Option<String>,
}

static OF_THE_LAUNCH: OnceCell<Vec<Request>> = OnceCell::new();

impl Request {
    fn read(jar: PathBuf, attribute: &str, options: Option<String>) -> std::result::Result<Request, String> {
        let name = jar.display().to_string();
        let manifest =
            Manifest::of(jar).ok_or_else(|| format!("Error opening zip file or JAR manifest missing : {name}"))?;
        let class = manifest.get(attribute);
        let class = class.ok_or_else(|| format!("Failed to find {attribute} manifest attribute in {name}"))?.into();
        Ok(Request { manifest, class, options })
    }

    fn extend_boot_path_while_running(&self) {
        for path in self.manifest.boot_class_path().filter(|path| !append_jar_to_boot_path(path)) {
            error_line!(
                "WARNING: {} not added to bootstrap class loader search: Illegal argument or not JAR file",
                path.display()
            );
        }
    }

    /// `entry` is the library's method that calls `premain` or `agentmain`.
    fn start(&self, thread: &Thread, entry: &str, warns: bool) -> Result<()> {
        let (modules, descriptor) =
            (thread.boot_class("jdk/internal/module/Modules")?, "(Ljava/lang/String;)Ljava/lang/Module;");
        thread.call_static(modules, "loadModule", descriptor, args![thread.new_string("java.instrument")?])?;
        let class = thread.boot_class("sun/instrument/InstrumentationImpl")?;
        let allows = |ability| self.manifest.allows(ability);
        let (number, agent) = Agent::add(self.manifest.jar.clone(), allows("Can-Retransform-Classes"));
        let (redefines, wraps) = (allows("Can-Redefine-Classes"), allows("Can-Set-Native-Method-Prefix"));
        let instrumentation = match release().warns_of_late_agents {
            true => thread.construct(class, "(JZZZ)V", args![number, redefines, wraps, warns])?,
            false => thread.construct(class, "(JZZ)V", args![number, redefines, wraps])?,
        };
        agent.instrumentation.get_or_init(|| instrumentation.to_global());
        let options = self.options.as_deref().map(|options| thread.new_string(options)).transpose()?;
        let arguments = args![instrumentation, thread.new_string(&self.class)?, options];
        thread.call_exact(class, entry, "(Ljava/lang/String;Ljava/lang/String;)V", arguments).map(drop)
    }
}

fn split_options(text: &str) -> (&str, Option<&str>) {
    text.split_once('=').map_or((text, None), |(jar, options)| (jar, Some(options)))
}

/// Before the class library starts, since it then reads the boot path.
pub fn prepare() -> std::result::Result<(), String> {
    let read = |text: &String| {
        let (jar, options) = split_options(text);
        Request::read(os_text::to_path(jar), "Premain-Class", options.map(os_text::decode))
    };
    let requests = OF_THE_LAUNCH.get_or_try_init(|| launch().agents.iter().map(read).collect())?;
    requests.iter().flat_map(|request| request.manifest.boot_class_path()).for_each(boot_path::append);
    Ok(())
}

/// Says whether all have started. If not, the reason is on stderr.
pub fn start_those_of_the_launch(thread: &Thread) -> bool {
    for request in OF_THE_LAUNCH.get().into_iter().flatten() {
        let on_class_path = append_to_class_path(thread, &request.manifest.jar);
        if let Err(thrown) = on_class_path.and_then(|()| request.start(thread, "loadClassAndCallPremain", false)) {
            print_trace(thread, thrown);
            error_line!("Error occurred during initialization of VM\nprocessing of -javaagent failed");
            return false;
        }
    }
    true
}

/// Gives the code for the tool. The reason of a failure is on this VM's stderr.
pub fn start_attached(thread: &Thread, jar_and_options: &str) -> i32 {
    let (jar, options) = split_options(jar_and_options);
    let request = match Request::read(jar.into(), "Agent-Class", options.map(Into::into)) {
        Ok(request) => request,
        Err(reason) => {
            error_line!("{reason}");
            return BAD_JAR;
        }
    };
    if let Err(thrown) = append_to_class_path(thread, &request.manifest.jar) {
        print_trace(thread, thrown);
        return NOT_ON_CLASS_PATH;
    }
    request.extend_boot_path_while_running();
    let warns = !flags().is_set("EnableDynamicAgentLoading");
    if let Err(thrown) = request.start(thread, "loadClassAndCallAgentmain", warns) {
        print_trace(thread, thrown);
        error_line!("Agent failed to start!");
        return FAILED_TO_START;
    }
    STARTED
}

pub fn start_in_executable_jar(thread: &Thread, jar: &str) -> Result<()> {
    let request = Request::read(jar.into(), "Launcher-Agent-Class", Some(String::new()));
    let request = request.map_err(|reason| thread.throw(Exception::Internal, reason))?;
    request.extend_boot_path_while_running();
    request.start(thread, "loadClassAndCallAgentmain", false).map_err(|thrown| {
        // The launcher tells only that the agent has failed.
        print_trace(thread, thrown);
        thread.throw(Exception::Internal, "agent load/agentmain failed")
    })
}

/// For the boot loader, or else the system class loader.
pub fn append_to_search(thread: &Thread, jar: &str, is_for_boot: bool) -> Result<()> {
    if !is_for_boot {
        return append_to_class_path(thread, jar.as_ref());
    }
    if !append_jar_to_boot_path(jar.as_ref()) {
        return Err(thread.throw(Exception::IllegalArgument, format_args!("{jar} is no jar")));
    }
    Ok(())
}

fn append_jar_to_boot_path(path: &Path) -> bool {
    boot_path::open_jar(path).map(|_| boot_path::append(path.into())).is_ok()
}

fn append_to_class_path(thread: &Thread, jar: &Path) -> Result<()> {
    const METHOD: &str = "appendToClassPathForInstrumentation";
    let loader = system_class_loader(thread)?;
    let Some(method) = loader.class().find_method(METHOD, "(Ljava/lang/String;)V") else {
        let message = format!("System class loader does not define the {METHOD} method");
        return Err(thread.throw(Exception::UnsupportedOperation, message));
    };
    thread.call(method, args![loader, thread.new_string(&os_text::decode(&os_text::from_os(jar)))?]).map(drop)
}

/// The field, since its getter asks the security manager.
fn system_class_loader(thread: &Thread) -> Result<Local> {
    thread.non_null(known().class_loader.declared_field("scl").and_then(|field| thread.get_static(field).object()))
}

fn print_trace(thread: &Thread, thrown: Thrown) {
    let exception = thread.catch(thrown);
    thread.ignore_exception(thread.call_virtual(known().throwable, "printStackTrace", "()V", args![exception]));
}
