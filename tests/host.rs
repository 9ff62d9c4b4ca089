//! Lanner in unusual surroundings: full streams, other locales and line ends, an emulator, a passing lack of memory.

mod support;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};

use support::{LANNER, Outcome, Program, jdk_tool};

const SUMS: &str = "class Sums {
    static long sum(int limit) { long sum = 0; for (int i = 0; i < limit; i++) sum += i; return sum; }
    public static void main(String[] a) {
        long all = 0;
        for (int round = 0; round < 20_000; round++) all += sum(100);
        System.out.println(all);
    }
}";

#[test]
fn a_full_or_closed_stream_changes_no_exit_code() {
    let program = Program::from_source("Sums", SUMS);
    let full = || Stdio::from(File::create("/dev/full").unwrap());
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for (flags, status) in [
        ("--help", 0),
        ("-Xlog:help", 0),
        ("-version", 0),
        ("-XX:+Foo", 1),
        ("-Xmx1k", 1),
        ("-Djava.system.class.loader=Absent", 1),
        ("-XX:+PrintFlagsFinal -XX:+PrintCompilation -XX:+StressOSR -Xlog:gc:stderr -XX:JitEventLog=/dev/full", 0),
    ] {
        for stream in [&full as &dyn Fn() -> Stdio, &closed] {
            let mut command = program.command(Command::new(LANNER), flags);
            command.env("JAVA_TOOL_OPTIONS", "-Da=1").stdout(stream()).stderr(stream());
            assert_eq!(command.status().unwrap().code(), Some(status), "{flags}");
        }
    }
}

#[test]
fn arguments_are_read_in_the_locale() {
    let source = r#"class Codes { public static void main(String[] a) {
        String[] texts = {a[0], a[1], System.getProperty("given"), System.getProperty("variable"),
            System.getProperty("filed"), System.getProperty("java.class.path")};
        for (String text : texts) System.out.print(java.util.Arrays.toString(text.chars().filter(c -> c > 127).toArray()));
    } }"#;
    let (program, folder) = (Program::from_source("Codes", source), tempfile::tempdir().unwrap());
    for (charset, letter, code) in
        [("ISO-8859-1", &b"\xE9"[..], 0xE9), ("ISO-8859-15", b"\xA4", 0x20AC), ("UTF-8", "é".as_bytes(), 0xE9)]
    {
        let spelt = |text: &str| text.split('#').map(str::as_bytes).collect::<Vec<_>>().join(letter);
        let word = |text: &str| OsStr::from_bytes(&spelt(text)).to_owned();
        let place = folder.path().join(charset);
        fs::create_dir_all(place.join(word("jars#"))).unwrap();
        let locale = if charset == "UTF-8" { "C.UTF-8" } else { "own" };
        if locale == "own" {
            Outcome::of(Command::new("localedef").args(["-i", "en_US", "-f", charset]).arg(place.join(locale)))
                .success();
        }
        let jar = folder.path().join("codes.jar");
        Outcome::of(jdk_tool("jar").arg("cf").arg(&jar).arg("-C").arg(program.classes.path()).arg(".")).success();
        fs::rename(jar, place.join(word("jars#/#.jar"))).unwrap();
        fs::write(place.join(word("file#")), spelt("-Dfiled=# -Xlog:gc:log#")).unwrap();

        let mut lanner = Command::new(LANNER);
        lanner.current_dir(&place).env("LOCPATH", word(".:/usr/lib/locale")).env("LC_ALL", locale);
        lanner.env("JAVA_TOOL_OPTIONS", word("-Dvariable=#")).env("CLASSPATH", word("jars#/*"));
        lanner.args(["@file#", "-Dgiven=#", "Codes", "caf#", "#s"].map(word));
        let expected = format!("[{code}]").repeat(5) + &format!("[{code}, {code}]");
        assert_eq!(Outcome::of(&mut lanner).success(), expected, "{charset}");
        assert!(place.join(word("log#")).exists(), "{charset}");
    }
}

#[test]
fn a_typed_file_reads_alike_with_any_line_ends_and_byte_order_mark() {
    let program = Program::from_source("Sums", SUMS);
    let file = program.classes.path().join("typed");
    for (option, text) in [
        ("-XX:CompileCommandFile=", "dontinline Sums::main\n# A comment\nexclude Sums::sum\n"),
        ("-XX:CompilerDirectivesFile=", "[ // A comment\n{match: 'Sums::sum', Exclude: true}]\n"),
        ("@", "-Xmixed\n# A comment\n\"-XX:CompileCommand=exclude,\\\n    Sums::sum\"\n"),
    ] {
        let marked = format!("\u{FEFF}{text}").replace('\n', "\r\n");
        let utf_16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into(), text.replace('\n', "\r").into_bytes(), marked.into_bytes(), utf_16] {
            fs::write(&file, &bytes).unwrap();
            let flags = format!("-XX:TieredStopAtLevel=1 -XX:+PrintCompilation {option}{}", file.display());
            let log = program.run(&flags).success();
            assert!(log.contains("Excluding compile: static Sums::sum") && !log.contains("Error"), "{bytes:?}\n{log}");
        }
    }
}

#[test]
fn compiled_code_runs_under_qemu() {
    let mut qemu = Command::new("qemu-x86_64");
    qemu.arg(LANNER);
    let flags = "-Xmx64m -Xbatch -XX:CompileCommand=compileonly,Sums::sum -XX:+PrintCompilation";
    let log = Outcome::of(&mut Program::from_source("Sums", SUMS).command(qemu, flags)).success();
    assert!(log.contains(" 4       Sums::sum") && log.contains("\n99000000\n"), "{log}");
}

#[test]
fn a_method_reaches_level_4_once_a_compiler_thread_can_start() {
    let program = Program::from_files(&["tests/programs/limits/NoRoomForCompiler.java"]);
    let events = program.classes.path().join("events");
    let flags = "-Xbatch -XX:CompileCommand=compileonly,*::hot -XX:+PrintCompilation";
    let log = program.run(&format!("{flags} -XX:JitEventLog={}", events.display())).success();
    let (before, after) = log.split_once("there is room again").unwrap();
    let optimized = " 4       NoRoomForCompiler::hot";
    assert!(!before.contains(optimized) && after.contains(optimized), "{log}");
    assert!(fs::read_to_string(events).unwrap().contains("no_thread"));
}
