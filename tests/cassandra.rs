//! A Cassandra node, its driver and `nodetool`, with the flags that Cassandra's start script passes. Maven Central has
//! its jars, but not the script.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::builds::java_home;
use support::server::Server;
use support::tools::{assert_has, free_port};
use support::{Outcome, jdk_tool, maven, project_path};
use tempfile::TempDir;

/// Those of `jvm-server.options`, `jvm17-server.options`, `cassandra-env.sh` and `bin/cassandra`, with
/// `MAX_HEAP_SIZE=1G` on two CPUs.
const FLAGS: &str = "-ea -da:net.openhft... -XX:+UseThreadPriorities -XX:+HeapDumpOnOutOfMemoryError -Xss256k \
    -XX:+AlwaysPreTouch -XX:+UseTLAB -XX:+ResizeTLAB -XX:+UseNUMA -XX:+PerfDisableSharedMem \
    -Djava.net.preferIPv4Stack=true -XX:+UseG1GC -XX:+ParallelRefProcEnabled -XX:MaxTenuringThreshold=1 \
    -XX:G1HeapRegionSize=16m -XX:G1RSetUpdatingPauseTimePercent=5 -XX:MaxGCPauseMillis=300 \
    -XX:InitiatingHeapOccupancyPercent=70 -Djdk.attach.allowAttachSelf=true -Dio.netty.tryReflectionSetAccessible=true \
    -Dio.netty.allocator.useCacheForAllThreads=true -Dio.netty.allocator.maxOrder=11 \
    -Xlog:gc=info,heap*=trace,age*=debug,safepoint=info,promotion*=trace:file=gc.log:time,uptime,pid,tid,level:\
    filecount=10,filesize=10485760 -Xms1G -Xmx1G -XX:MaxDirectMemorySize=1G -XX:ParallelGCThreads=2 -XX:ConcGCThreads=2 \
    -XX:CompileCommandFile=hotspot_compiler -XX:HeapDumpPath=cassandra.hprof \
    -Dcom.sun.management.jmxremote.authenticate=false \
    -Dcom.sun.management.jmxremote.password.file=/etc/cassandra/jmxremote.password -Djava.library.path=sigar-bin \
    -Dlogback.configurationFile=logback.xml -Dcassandra.logdir=. -Dcassandra.storagedir=data -Dcassandra-foreground=yes";
const EXPORTED: &str = "java.base/jdk.internal.misc java.management.rmi/com.sun.jmx.remote.internal.rmi \
    java.rmi/sun.rmi.registry java.rmi/sun.rmi.server java.sql/java.sql java.base/java.lang.ref jdk.unsupported/sun.misc \
    jdk.compiler/com.sun.tools.javac.file jdk.attach/sun.tools.attach";
const OPENED: &str = "java.base/java.lang.module java.base/jdk.internal.loader java.base/jdk.internal.ref \
    java.base/jdk.internal.reflect java.base/jdk.internal.math java.base/jdk.internal.module \
    java.base/jdk.internal.util.jar jdk.management/com.sun.management.internal java.base/sun.nio.ch java.base/java.io \
    java.base/java.lang.reflect jdk.compiler/com.sun.tools.javac java.base/java.lang java.base/java.util java.base/java.nio";
const COMPILE_COMMANDS: &str = "dontinline org.apache.cassandra.db.Columns$Serializer::deserializeLargeSubset
inline org.apache.cassandra.db.transform.BaseRows::hasNext
inline org.apache.cassandra.utils.vint.VIntCoding::*";
const LOGBACK: &str = r#"<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%level %msg%n</pattern></encoder></appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>"#;
/// No timeout is to decide the result on a busy machine.
const SETTINGS: &str = "
commitlog_sync: batch
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
num_tokens: 16
listen_address: 127.0.0.1
rpc_address: 127.0.0.1
memtable_heap_space: 32MiB
user_defined_functions_enabled: true
user_defined_functions_warn_timeout: 100s
user_defined_functions_fail_timeout: 200s
native_transport_timeout: 200s
request_timeout: 200s
read_request_timeout: 200s
range_request_timeout: 200s
write_request_timeout: 200s
counter_write_request_timeout: 200s
cas_contention_timeout: 200s";

struct Cassandra<'a> {
    java: PathBuf,
    class_path: &'a str,
    folder: TempDir,
    client_port: u16,
    jmx_port: u16,
}

impl Cassandra<'_> {
    fn configure(&self) {
        let (client_port, storage_port) = (self.client_port, free_port());
        let ports = format!(
            "native_transport_port: {client_port}\nstorage_port: {storage_port}\nseed_provider: [{{class_name: \
             org.apache.cassandra.locator.SimpleSeedProvider, parameters: [{{seeds: '127.0.0.1:{storage_port}'}}]}}]"
        );
        for (name, text) in
            [("cassandra.yaml", &*(ports + SETTINGS)), ("logback.xml", LOGBACK), ("hotspot_compiler", COMPILE_COMMANDS)]
        {
            fs::write(self.folder.path().join(name), text).unwrap();
        }
    }

    fn command(&self) -> Command {
        let mut java = Command::new(&self.java);
        java.args(EXPORTED.split(' ').map(|package| format!("--add-exports={package}=ALL-UNNAMED")));
        java.args(OPENED.split(' ').map(|package| format!("--add-opens={package}=ALL-UNNAMED")));
        java.args(["-cp", &format!(".:{}", self.class_path)]).current_dir(&self.folder);
        java
    }

    fn start_node(&self) -> Server {
        let jamm = self.class_path.split(':').find(|jar| jar.ends_with("/jamm-0.4.0.jar")).unwrap();
        let mut node = self.command();
        node.args(FLAGS.split(' ')).args([&format!("-javaagent:{jamm}"), "-XX:OnOutOfMemoryError=kill -9 %p"]);
        node.args([
            &format!("-Dcassandra.jmx.local.port={}", self.jmx_port),
            "org.apache.cassandra.service.CassandraDaemon",
        ]);
        Server::start(&mut node, &self.folder.path().join("node.log"), "Startup complete")
    }

    fn client(&self, action: &str) -> String {
        let mut client = self.command();
        client.arg("-Dfile.encoding=UTF-8");
        client.arg(project_path("tests/programs/ecosystem/CassandraClient.java"));
        let output = Outcome::of(client.args([&self.client_port.to_string(), action])).success();
        let is_result = |line: &&str| ["rows ", "checksum ", "Row["].iter().any(|start| line.starts_with(start));
        output.lines().filter(is_result).collect::<Vec<_>>().join("\n")
    }

    fn nodetool(&self, arguments: &str) -> String {
        let mut tool = self.command();
        tool.args([
            "-Xmx128m",
            "org.apache.cassandra.tools.NodeTool",
            "-h",
            "127.0.0.1",
            "-p",
            &self.jmx_port.to_string(),
        ]);
        Outcome::of(tool.args(arguments.split(' '))).success()
    }
}

/// What a client reads: from the memtables and the first files, and again after a crash and a compaction.
fn write_and_read(java: &Path, class_path: &str) -> [String; 2] {
    let (folder, client_port, jmx_port) = (TempDir::new().unwrap(), free_port(), free_port());
    let cassandra = Cassandra { java: java.into(), class_path, folder, client_port, jmx_port };
    cassandra.configure();

    let node = cassandra.start_node();
    cassandra.client("write");
    let before = cassandra.client("read");
    let mut log = node.kill();

    let node = cassandra.start_node();
    cassandra.nodetool("compact plant");
    assert_has(&cassandra.nodetool("tablestats plant.readings"), &["SSTable count: 1\n"]);
    assert_has(&cassandra.nodetool("info"), &["Native Transport active: true", "/ 1024.00\n"]);
    assert_has(&cassandra.nodetool("gcstats"), &["Collections"]);
    let after = cassandra.client("read");
    log += &node.stop();
    assert_has(&log, &["Log replay complete"]);
    assert_eq!(log.lines().find(|line| line.starts_with("ERROR ") || line.contains("Exception in thread")), None);
    [before, after]
}

#[test]
#[ignore = "long"]
fn a_node_keeps_what_is_written_through_a_crash_and_a_compaction() {
    let (home, class_path) = (java_home(), maven::class_path(&["org.apache.cassandra:cassandra-all:5.0.5"]));
    let [before, after] = write_and_read(&home.path().join("bin/java"), &class_path);
    assert_has(&before, &["rows 99600\n", "Row[2000]", "Row[first]", "Row[198]"]);
    assert_eq!(before, after);
    assert_eq!([before, after], write_and_read(jdk_tool("java").get_program().as_ref(), &class_path));
}
