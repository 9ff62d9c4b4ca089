//! A server that a test starts, and that never outlives it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{HANG_LIMIT, Outcome};

pub struct Server {
    process: Child,
    /// It has the server's stdout and stderr.
    log: PathBuf,
}

impl Server {
    /// Returns once the server has printed `ready`.
    pub fn start(command: &mut Command, log: &Path, ready: &str) -> Server {
        let file = File::create(log).unwrap();
        let process = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let mut server = Server { process, log: log.into() };
        server.wait_for(ready);
        server
    }

    /// Gives its log, once that has `text`.
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_until(|server| server.log().contains(text) || server.has_ended());
        assert!(!self.has_ended(), "{}", self.log());
        self.log()
    }

    /// As a supervisor does. Gives its log.
    pub fn stop(mut self) -> String {
        Outcome::of(Command::new("kill").arg(self.process.id().to_string())).success();
        self.wait_until(Server::has_ended);
        assert_eq!(self.process.wait().unwrap().code(), Some(143), "{}", self.log());
        self.log()
    }

    /// With no chance to clean up. Gives its log.
    pub fn kill(self) -> String {
        self.log()
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    fn has_ended(&mut self) -> bool {
        self.process.try_wait().unwrap().is_some()
    }

    fn wait_until(&mut self, is_done: impl Fn(&mut Server) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < HANG_LIMIT, "the server hangs:\n{}", self.log());
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// A network with only a loopback interface, for a server that cannot be kept from listening on all that it finds.
pub struct PrivateNetwork {
    /// It does nothing but keep the namespace.
    holder: Child,
}

impl PrivateNetwork {
    pub fn create() -> PrivateNetwork {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net", "sh", "-c", "PATH=$PATH:/usr/sbin ip link set lo up && echo && cat"]);
        let mut holder = unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        holder.stdout.as_mut().unwrap().read_exact(&mut [0]).expect("this test needs user namespaces and iproute2");
        PrivateNetwork { holder }
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut nsenter = Command::new("nsenter");
        nsenter.args(["--user", "--net", "--preserve-credentials", "--target", &self.holder.id().to_string()]);
        nsenter.arg(program);
        nsenter
    }
}

impl Drop for PrivateNetwork {
    /// Waiting closes the holder's stdin, which ends it.
    fn drop(&mut self) {
        _ = self.holder.wait();
    }
}
