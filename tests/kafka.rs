//! A Kafka broker and its tools, with the flags that Kafka's start scripts pass. Maven Central has its jars, but not the
//! scripts.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::builds::java_home;
use support::server::{PrivateNetwork, Server};
use support::{Outcome, jdk_tool, maven};
use tempfile::TempDir;

const ARTIFACTS: [&str; 3] = [
    "org.apache.kafka:kafka_2.13:4.1.1",
    "org.apache.kafka:kafka-tools:4.1.1",
    "org.apache.logging.log4j:log4j-slf4j-impl:2.24.3",
];
/// Those of `kafka-run-class.sh`. The local JMX connector listens on every interface, hence the private network.
const FLAGS: &str = "-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 \
    -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 -Djava.awt.headless=true -Dcom.sun.management.jmxremote=true \
    -Dcom.sun.management.jmxremote.authenticate=false -Dcom.sun.management.jmxremote.ssl=false -Dkafka.logs.dir=.";
const BROKER_FLAGS: &str =
    "-Xmx1G -Xms1G -Xlog:gc*:file=kafkaServer-gc.log:time,tags:filecount=10,filesize=100M -Dlog4j2.level=INFO";
const ADDRESS: &str = "127.0.0.1:9092";
const SETTINGS: &str = "
    process.roles=broker,controller
    node.id=1
    listeners=PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093
    controller.listener.names=CONTROLLER
    controller.quorum.bootstrap.servers=127.0.0.1:9093
    log.dirs=data
    log.segment.bytes=1048576
    offsets.topic.replication.factor=1
    transaction.state.log.replication.factor=1
    transaction.state.log.min.isr=1";
const CODECS: [&str; 5] = ["none", "gzip", "snappy", "lz4", "zstd"];
const RECORDS_PER_CODEC: usize = 100_000;

struct Kafka<'a> {
    java: PathBuf,
    class_path: &'a str,
    folder: TempDir,
    network: PrivateNetwork,
}

impl Kafka<'_> {
    fn command(&self, flags: &str, arguments: &str) -> Command {
        let mut java = self.network.command(&self.java);
        java.args(flags.split(' ')).args(FLAGS.split(' ')).args(["-cp", self.class_path]);
        java.args(arguments.split_whitespace()).current_dir(&self.folder);
        java
    }

    fn start_broker(&self) -> Server {
        let mut broker = self.command(BROKER_FLAGS, "kafka.Kafka server.properties");
        Server::start(&mut broker, &self.folder.path().join("broker.log"), "Kafka Server started")
    }

    fn tool(&self, arguments: &str) -> String {
        Outcome::of(&mut self.command("-Xmx512M", &format!("org.apache.kafka.tools.{arguments}"))).success()
    }

    /// Numbers from 0, in transactions.
    fn produce(&self, codec: &str) {
        let report = self.tool(&format!(
            "ProducerPerformance --topic numbers --num-records {RECORDS_PER_CODEC} --throughput -1 --payload-monotonic \
             --transactional-id {codec} --producer-props bootstrap.servers={ADDRESS} compression.type={codec}"
        ));
        assert!(report.lines().last().unwrap().starts_with(&format!("{RECORDS_PER_CODEC} records sent")), "{report}");
    }
}

/// What a consumer reads after a restart of the broker, in order, and what the broker says of the topic.
fn produce_and_consume(java: &Path, class_path: &str) -> (Vec<usize>, Vec<String>) {
    let kafka =
        Kafka { java: java.into(), class_path, folder: TempDir::new().unwrap(), network: PrivateNetwork::create() };
    fs::write(kafka.folder.path().join("server.properties"), SETTINGS).unwrap();
    let format = "kafka.tools.StorageTool format --standalone -t AAAAAAAAQACAAAAAAAAAAQ -c server.properties";
    Outcome::of(&mut kafka.command("-Xmx256M", format)).success();

    let broker = kafka.start_broker();
    kafka.tool(&format!("TopicCommand --bootstrap-server {ADDRESS} --create --topic numbers --partitions 3"));
    CODECS.iter().for_each(|codec| kafka.produce(codec));
    let mut log = broker.stop();
    assert!(fs::read_to_string(kafka.folder.path().join("kafkaServer-gc.log")).unwrap().contains("Pause Young"));

    let broker = kafka.start_broker();
    let records = kafka.tool(&format!(
        "consumer.ConsoleConsumer --bootstrap-server {ADDRESS} --topic numbers --group readers --from-beginning \
         --isolation-level read_committed --max-messages {}",
        CODECS.len() * RECORDS_PER_CODEC
    ));
    let description = kafka.tool(&format!("TopicCommand --bootstrap-server {ADDRESS} --describe --topic numbers"));
    log += &broker.stop();
    assert_eq!(log.lines().find(|line| line.contains(" ERROR ") || line.contains("Exception in thread")), None);

    let mut numbers: Vec<_> = records.lines().map(|line| line.parse().expect(line)).collect();
    numbers.sort();
    (numbers, description.lines().filter(|line| line.contains("Leader")).map(Into::into).collect())
}

#[test]
#[ignore = "long"]
fn a_broker_keeps_what_is_produced_in_each_codec() {
    let (home, class_path) = (java_home(), maven::class_path(&ARTIFACTS));
    let (numbers, partitions) = produce_and_consume(&home.path().join("bin/java"), &class_path);
    let each_once_for_each_codec = (0..RECORDS_PER_CODEC).flat_map(|number| [number; CODECS.len()]);
    assert!(numbers.iter().copied().eq(each_once_for_each_codec) && partitions.len() == 3, "{partitions:?}");
    assert!((numbers, partitions) == produce_and_consume(jdk_tool("java").get_program().as_ref(), &class_path));
}
