//! The socket `/tmp/.java_pidPID`. A tool asks for it by making `.attach_pidPID` and sending SIGQUIT.
//!
//! Each connection is read and answered by a thread of its own, outside Java, so one that stalls holds up no other
//! and no safepoint. The requests themselves run in turn on one Java thread.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam::channel::{self, Sender};
use lanner_host::error_line;
use once_cell::sync::OnceCell;

use super::{TEMPORARY_FOLDER, commands, request};
use crate::base::{flags, own_group, own_user, peer_user};
use crate::runtime::lifecycle;
use crate::thread::{Result, Thread};

const PATIENCE: Duration = Duration::from_secs(10);
const SUCCEEDED: i32 = 0;
const FAILED: i32 = -1;
const WRONG_VERSION: i32 = 101;

/// The operation and its three arguments, and where the reply goes.
type Request = ([String; 4], Sender<commands::Reply>);

static REQUESTS: OnceCell<Sender<Request>> = OnceCell::new();

fn socket_path() -> PathBuf {
    Path::new(TEMPORARY_FOLDER).join(format!(".java_pid{}", std::process::id()))
}

/// One that an earlier process with this id left would keep tools from asking for ours.
pub fn remove_socket() {
    _ = fs::remove_file(socket_path());
}

pub fn stop() {
    if REQUESTS.get().is_some() {
        remove_socket();
    }
}

/// On SIGQUIT. Says whether the signal came from a tool that wants to attach.
pub fn start_if_asked(thread: &Thread) -> Result<bool> {
    let name = format!(".attach_pid{}", std::process::id());
    let is_ours = |folder| fs::metadata(Path::new(folder).join(&name)).is_ok_and(|file| file.uid() == own_user());
    let is_asked = !flags().runtime.disable_attach_mechanism && (is_ours(".") || is_ours(TEMPORARY_FOLDER));
    // A cleaner of /tmp may have removed an earlier socket.
    if is_asked && !socket_path().exists() {
        start(thread)?;
    }
    Ok(is_asked)
}

pub fn start(thread: &Thread) -> Result<()> {
    let requests = REQUESTS.get_or_try_init(|| start_java_thread(thread))?;
    if let Err(error) = listen(requests) {
        error_line!("Warning: tools cannot attach, since {} cannot be made: {error}", socket_path().display());
    }
    Ok(())
}

fn start_java_thread(thread: &Thread) -> Result<Sender<Request>> {
    let (sender, receiver) = channel::unbounded::<Request>();
    lifecycle::start_service(thread, "Attach Listener", move |thread| {
        while let Ok(([operation, arguments @ ..], reply)) = thread.blocking(|| receiver.recv()) {
            _ = reply.send(commands::perform(thread, &operation, &arguments));
        }
    })?;
    Ok(sender)
}

/// The socket gets its name only when it is private and listening.
fn listen(requests: &'static Sender<Request>) -> io::Result<()> {
    let draft = socket_path().with_extension("tmp");
    _ = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
    std::os::unix::fs::chown(&draft, None, Some(own_group()))?;
    fs::rename(&draft, socket_path())?;
    let accept = move || {
        for connection in listener.incoming() {
            match connection {
                Ok(stream) if peer_user(&stream) == Some(own_user()) => {
                    _ = std::thread::Builder::new()
                        .name("Attach Client".into())
                        .spawn(move || serve(&stream, requests));
                }
                Ok(_) => {}
                // The process has no file descriptor to spare just now.
                Err(_) => std::thread::sleep(Duration::from_millis(100)),
            }
        }
    };
    std::thread::Builder::new().name("Attach Socket".into()).spawn(accept).map(drop)
}

fn serve(mut stream: &UnixStream, requests: &Sender<Request>) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (status, text) = if let Some(words) = request::read(stream)? {
        let (sender, reply) = channel::bounded(1);
        requests.send((words, sender)).map_err(io::Error::other)?;
        reply.recv().map_err(io::Error::other)?.map_or_else(|text| (FAILED, text), |text| (SUCCEEDED, text))
    } else {
        (WRONG_VERSION, String::new())
    };
    stream.write_all(format!("{status}\n{text}").as_bytes())
}
