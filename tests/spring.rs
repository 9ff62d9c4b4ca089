//! A Spring Boot service, built and run as its users do: by itself, from a cache, and under OpenTelemetry's agent.

mod support;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use support::builds::{copy_of, java_home, mvn};
use support::caches::Summary;
use support::jdks::{on_each_jdk, on_jdks};
use support::server::Server;
use support::tools::{assert_has, free_port};
use support::{LANNER, Outcome, jdk_tool, maven, project_path};

const GREETING: &str = r#"{"text":"Hello, world","letters":5}"#;

struct Service {
    server: Server,
    port: u16,
}

fn get(port: u16, path: &str) -> Vec<u8> {
    let (mut stream, mut response) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), Vec::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_end(&mut response).unwrap();
    let body = response.split_off(response.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4);
    assert!(response.starts_with(b"HTTP/1.1 200"), "{path}: {}", String::from_utf8_lossy(&response));
    body
}

impl Service {
    fn start(java: Command, project: &Path, flags: &[String]) -> Service {
        Service::of_jar("target/greeter-1.jar", java, project, flags)
    }

    fn of_jar(jar: &str, mut java: Command, project: &Path, flags: &[String]) -> Service {
        let port = free_port();
        java.args(["-Xmx512m", "-XX:MaxMetaspaceSize=256m", "-XX:+ExitOnOutOfMemoryError"]).args(flags);
        java.args(["-jar", jar, &format!("--server.port={port}")]).current_dir(project);
        Service { server: Server::start(&mut java, &project.join(format!("{port}.log")), "Started Application"), port }
    }

    fn text(&self, path: &str) -> String {
        String::from_utf8(get(self.port, path)).unwrap()
    }

    /// Without those that appear only once a collection of their kind has happened.
    fn metrics(&self) -> BTreeSet<String> {
        let listing = self.text("/actuator/metrics");
        let names = listing.split('"').filter(|name| name.contains('.'));
        names.filter(|name| !["jvm.gc.pause", "jvm.gc.concurrent.phase.time"].contains(name)).map(Into::into).collect()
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
    service.server.wait_for(" SERVER [tracer: ");
    let log = service.server.stop();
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
        assert_has(&service.text("/actuator/threaddump"), &[&format!("http-nio-127.0.0.1-{}-Acceptor", service.port)]);
    }
    assert!(reference.metrics().contains("jvm.gc.memory.allocated"));
    assert_eq!(service.metrics(), reference.metrics());
    let dump = project.path().join("heap.hprof");
    std::fs::write(&dump, get(service.port, "/actuator/heapdump")).unwrap();
    assert_eq!(instances_in(&dump, "greeter.Phrases"), "1\n");
    assert_has(&service.server.stop(), &["Graceful shutdown complete"]);
    drop(reference);

    let expected = spans(jdk_tool("java"), project.path());
    assert_eq!(expected, ["'Application.greet' INTERNAL", "'GET /greet/{name}' SERVER"]);
    assert_eq!(spans(lanner(), project.path()), expected);
}

#[test]
#[ignore = "long"]
fn a_service_serves_each_request_on_a_virtual_thread() {
    on_jdks(&[21, 25], || {
        let (home, project) = (java_home(), copy_of("spring"));
        let build = mvn(project.path(), Some(home.path()), &["package"]);
        assert_has(&build, &["Tests run: 1, Failures: 0, Errors: 0, Skipped: 0"]);
        let flags = ["-Dspring.threads.virtual.enabled=true".into()];
        let service = Service::start(Command::new(home.path().join("bin/java")), project.path(), &flags);
        let port = service.port;
        std::thread::scope(|clients| {
            for _ in 0..20 {
                clients.spawn(|| (0..500).for_each(|_| assert_eq!(get(port, "/greet/world"), GREETING.as_bytes())));
            }
        });
        assert_has(&service.text("/thread"), &["VirtualThread[#", "tomcat-handler-"]);
        assert_has(&service.server.stop(), &["Graceful shutdown complete"]);
    });
}

#[test]
#[ignore = "long"]
fn a_service_with_jpa_starts_from_its_cache() {
    on_each_jdk(|| {
        let project = copy_of("spring_jpa");
        mvn(project.path(), None, &["package"]);
        let serve = |java, flags: &[String]| {
            let service = Service::of_jar("target/orders-1.jar", java, project.path(), flags);
            let answers = Vec::from_iter((0..1000).map(|it| service.text(&format!("/buy/item{}/{it}", it % 50))));
            (answers, service.server.stop())
        };
        let (expected, _) = serve(jdk_tool("java"), &[]);
        let flags = ["-XX:JitCache=cache", "-XX:+PrintCacheSummary"].map(String::from);
        let [(cold, _), (warm, log)] = [(); 2].map(|()| serve(Command::new(LANNER), &flags));
        assert!(cold == expected && warm == expected);
        let summary = Summary::of(&log);
        let [used, not_inflated] = ["used", "not inflated"].map(|words| summary.count("classes", words));
        assert!(used > 12_000 && not_inflated > 8000 && summary.count("code", "loaded") > 100, "{}", summary.0);
    });
}
