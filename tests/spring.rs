//! A Spring Boot service, built and run as its users do: by itself, and under OpenTelemetry's agent.

mod support;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};

use support::builds::{copy_of, java_home, mvn};
use support::tools::assert_has;
use support::{Outcome, jdk_tool, maven, project_path};

const GREETING: &str = r#"{"text":"Hello, world","letters":5}"#;

struct Service {
    process: Child,
    /// Its stdout and stderr.
    log: BufReader<PipeReader>,
    port: u16,
}

impl Service {
    fn start(mut java: Command, project: &Path, flags: &[String]) -> Service {
        let (log, output) = std::io::pipe().unwrap();
        java.args(["-Xmx512m", "-XX:MaxMetaspaceSize=256m", "-XX:+ExitOnOutOfMemoryError"]).args(flags);
        java.args(["-jar", "target/greeter-1.jar"]).current_dir(project);
        let process = java.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        // It holds the pipe open.
        drop(java);
        let mut service = Service { process, log: BufReader::new(log), port: 0 };
        let started = service.read_until("Tomcat started on port ");
        service.port = started.split(" on port ").last().unwrap().split(' ').next().unwrap().parse().unwrap();
        service.read_until("Started Application");
        service
    }

    /// The log, up to the first line that has `text`.
    fn read_until(&mut self, text: &str) -> String {
        let mut log = String::new();
        while !log.contains(text) {
            assert!(self.log.read_line(&mut log).unwrap() > 0, "no {text:?} in\n{log}");
        }
        log
    }

    fn get(&self, path: &str) -> Vec<u8> {
        let (mut stream, mut response) = (TcpStream::connect(("127.0.0.1", self.port)).unwrap(), Vec::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_end(&mut response).unwrap();
        let body = response.split_off(response.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4);
        assert!(response.starts_with(b"HTTP/1.1 200"), "{path}: {}", String::from_utf8_lossy(&response));
        body
    }

    fn text(&self, path: &str) -> String {
        String::from_utf8(self.get(path)).unwrap()
    }

    /// Without those that appear only once a collection of their kind has happened.
    fn metrics(&self) -> BTreeSet<String> {
        let listing = self.text("/actuator/metrics");
        let names = listing.split('"').filter(|name| name.contains('.'));
        names.filter(|name| !["jvm.gc.pause", "jvm.gc.concurrent.phase.time"].contains(name)).map(Into::into).collect()
    }

    /// As a supervisor does. Gives the rest of its log.
    fn stop(mut self) -> String {
        Outcome::of(Command::new("kill").arg(self.process.id().to_string())).success();
        let mut log = String::new();
        self.log.read_to_string(&mut log).unwrap();
        assert_eq!(self.process.wait().unwrap().code(), Some(143), "{log}");
        log
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn instances_in(dump: &Path, class: &str) -> String {
    let mut reader = jdk_tool("java");
    reader.args(["-cp", &maven::class_path(&["org.netbeans.modules:org-netbeans-lib-profiler:RELEASE220"])]);
    Outcome::of(reader.arg(project_path("tests/programs/tools/InstanceCount.java")).arg(dump).arg(class)).success()
}

/// The name and the kind of each span of one request.
fn spans(java: Command, project: &Path) -> Vec<String> {
    let agent = maven::class_path(&["io.opentelemetry.javaagent:opentelemetry-javaagent:2.26.1"]);
    let settings = [
        "traces.exporter=console",
        "metrics.exporter=none",
        "logs.exporter=none",
        "instrumentation.common.experimental.controller-telemetry.enabled=true",
    ];
    let flags = settings.iter().map(|setting| format!("-Dotel.{setting}")).chain([format!("-javaagent:{agent}")]);
    let mut service = Service::start(java, project, &flags.collect::<Vec<_>>());
    assert_eq!(service.text("/greet/world"), GREETING);
    let log = service.read_until(" SERVER [tracer: ") + &service.stop();
    let span = |line: &str| {
        let (name, rest) = line.split_once("LoggingSpanExporter - ")?.1.split_once(" : ")?;
        Some(format!("{name} {}", rest.split(' ').nth(2)?))
    };
    log.lines().filter_map(span).collect()
}

#[test]
#[ignore = "long"]
fn a_service_is_tested_serves_requests_and_is_observed_as_on_hotspot() {
    let (home, project) = (java_home(), copy_of("spring"));
    let lanner = || Command::new(home.path().join("bin/java"));
    let build = mvn(project.path(), Some(home.path()), &["package"]);
    assert_has(&build, &["Tests run: 1, Failures: 0, Errors: 0, Skipped: 0"]);

    let [service, reference] = [lanner(), jdk_tool("java")].map(|java| Service::start(java, project.path(), &[]));
    for service in [&service, &reference] {
        assert_eq!(service.text("/greet/world"), GREETING);
        assert_has(&service.text("/actuator/metrics/http.server.requests"), &["/greet/{name}"]);
        assert_has(&service.text("/actuator/metrics/jvm.memory.used?tag=area:heap"), &[r#""statistic":"VALUE""#]);
        assert_has(&service.text("/actuator/threaddump"), &["http-nio-127.0.0.1-auto-1-Acceptor"]);
    }
    assert!(reference.metrics().contains("jvm.gc.memory.allocated"));
    assert_eq!(service.metrics(), reference.metrics());
    let dump = project.path().join("heap.hprof");
    std::fs::write(&dump, service.get("/actuator/heapdump")).unwrap();
    assert_eq!(instances_in(&dump, "greeter.Phrases"), "1\n");
    assert_has(&service.stop(), &["Graceful shutdown complete"]);
    drop(reference);

    let expected = spans(jdk_tool("java"), project.path());
    assert_eq!(expected, ["'Application.greet' INTERNAL", "'GET /greet/{name}' SERVER"]);
    assert_eq!(spans(lanner(), project.path()), expected);
}
