//! Finds a workload, and compiles it if it is source.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use lanner_classfile::ClassFile;

static BUNDLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/workloads");
const DEBIAN_JARS: &str = "/usr/share/java";
const APPLICATION: &str = "application";
/// What a source is compiled for, unless its header asks for a later one.
const OLDEST_JDK: u16 = 17;

/// The public static method by which a class is started.
#[derive(Clone, Copy)]
pub struct Entry {
    name: &'static str,
    descriptor: &'static str,
    in_words: &'static str,
}

const RUN: Entry = Entry { name: "run", descriptor: "()J", in_words: "`public static long run()`" };
pub const MAIN: Entry =
    Entry { name: "main", descriptor: "([Ljava/lang/String;)V", in_words: "`public static void main(String[])`" };

pub struct Bundled {
    pub name: &'static str,
    /// `kernel`, `idiom` or `application`.
    pub sort: &'static str,
    pub source: &'static str,
    /// From the table in the workloads' README.
    pub subject: &'static str,
}

/// What follows `key` in the comments with which a source starts.
fn header<'a>(source: &'a str, key: &str) -> Option<&'a str> {
    let comments = source.split(['\r', '\n']).filter(|line| !line.is_empty()).take_while(|line| line.starts_with("//"));
    comments.filter_map(|line| line.strip_prefix(key)).next().map(str::trim)
}

/// The release of the JDK that the source asks for.
pub fn jdk_for(source: &str) -> Result<Option<u16>> {
    let parse =
        |text: &str| text.parse().with_context(|| format!("`// jdk:` takes a release such as 21, not `{text}`"));
    header(source, "// jdk:").map(parse).transpose()
}

pub fn bundled() -> Vec<Bundled> {
    let text = |path: &str| BUNDLE.get_file(path)?.contents_utf8();
    let row = |line: &'static str| {
        let ["", name, set, subject, ""] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else { return None };
        let (sort, folder) = match set {
            "app" => (APPLICATION, "apps"),
            "idiom" => ("idiom", "idioms"),
            _ => ("kernel", "kernels"),
        };
        Some(Bundled { name, sort, source: text(&format!("{folder}/{name}.java"))?, subject })
    };
    text("README.md").unwrap_or_default().lines().filter_map(row).collect()
}

pub struct Workload {
    /// With dots.
    pub class: String,
    pub class_path: Vec<PathBuf>,
    pub is_application: bool,
}

/// What the results call it: a file's name without its folder and ending, so that it is the same in each checkout.
pub fn name_of(request: &str) -> String {
    let path = Path::new(request);
    let is_file = path.extension().is_some_and(|ending| ["java", "class", "jar"].iter().any(|it| ending == *it));
    let stem = path.file_stem().filter(|_| is_file).and_then(|stem| stem.to_str());
    request.rsplit_once(".jar:").map(|(_, class)| class).or(stem).unwrap_or(request).into()
}

/// `folder` is the workload's own, for its classes.
pub fn prepare(request: &str, class_path: Option<&str>, folder: &Path) -> Result<Workload> {
    let mut workload = Workload::on(request, class_path);
    if let Some(bundled) = bundled().into_iter().find(|bundled| bundled.name == request) {
        let file = folder.join(format!("{request}.java"));
        std::fs::create_dir_all(folder)?;
        std::fs::write(&file, bundled.source)?;
        workload.is_application = bundled.sort == APPLICATION;
        workload.compile(&file, bundled.source, RUN, folder)?;
    } else if is_class_or_source(request) {
        workload.take_file(request, RUN, folder)?;
    } else if request.ends_with(".jar") || request.contains(".jar:") {
        let (jar, class) = request
            .rsplit_once(".jar:")
            .map_or((request.into(), None), |(stem, class)| (format!("{stem}.jar"), Some(class)));
        workload.class = class_in_jar(&jar, class)?;
        workload.class_path.insert(0, jar.into());
    } else if class_path.is_none() {
        bail!(
            "no bundled workload has this name. See `lanner-bench list`, or give a file, or a class and its --class-path"
        );
    }
    Ok(workload)
}

pub fn is_class_or_source(request: &str) -> bool {
    request.ends_with(".java") || request.ends_with(".class")
}

impl Workload {
    pub fn on(class: &str, class_path: Option<&str>) -> Workload {
        let class_path = class_path.into_iter().flat_map(|path| path.split(':')).map(PathBuf::from).collect();
        Workload { class: class.into(), class_path, is_application: false }
    }

    /// Makes the class of this source or class file the workload's.
    pub fn take_file(&mut self, path: &str, entry: Entry, folder: &Path) -> Result<()> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
        if path.ends_with(".java") {
            std::fs::create_dir_all(folder)?;
            return self.compile(path.as_ref(), &String::from_utf8_lossy(&bytes), entry, folder);
        }
        self.class =
            class_with(entry, &bytes).with_context(|| format!("{path} is no class with {}", entry.in_words))?;
        let file = Path::new(path).canonicalize()?;
        let is_placed = file.ends_with(self.class.replace('.', "/") + ".class");
        let root = file.ancestors().nth(self.class.split('.').count()).filter(|_| is_placed);
        let root = root.with_context(|| format!("{path} holds {}, so its folders must match that name", self.class))?;
        self.class_path.insert(0, root.into());
        Ok(())
    }

    fn compile(&mut self, file: &Path, source: &str, entry: Entry, folder: &Path) -> Result<()> {
        let jdk = jdk_for(source)?;
        jdk.map(check_javac_has).transpose()?;
        let header = |key| header(source, key).unwrap_or_default();
        for jar in header("// classpath:").split(':').filter(|jar| !jar.is_empty()) {
            let jar = Path::new(DEBIAN_JARS).join(jar);
            match header("// packages:") {
                _ if jar.exists() => self.class_path.push(jar),
                "" => bail!("it needs {}, which is missing", jar.display()),
                packages => bail!("it needs {}. Install it with: sudo apt-get install {packages}", jar.display()),
            }
        }
        self.class_path.insert(0, folder.into());
        javac(&[std::path::absolute(file)?], &self.class_path, jdk.unwrap_or(OLDEST_JDK), folder)?;
        let name = file.with_extension("class");
        let mut compiled = class_files(folder).into_iter().filter(|path| path.file_name() == name.file_name());
        let class = compiled.find_map(|path| class_with(entry, &std::fs::read(path).ok()?));
        self.class = class
            .with_context(|| format!("the class that {} is named after needs {}", file.display(), entry.in_words))?;
        Ok(())
    }
}

pub fn join_paths(paths: &[PathBuf]) -> Result<OsString> {
    std::env::join_paths(paths).context("a class path cannot hold a file whose path has a ':'")
}

/// Compiles classes that are given by their names and sources.
pub fn compile_own(sources: &[(&str, &str)], class_path: &[PathBuf], folder: &Path) -> Result<()> {
    let write = |(name, source): &(&str, &str)| {
        let file = std::path::absolute(folder.join(format!("{name}.java")))?;
        std::fs::write(&file, source).map(|()| file)
    };
    javac(&sources.iter().map(write).collect::<Result<Vec<_>, _>>()?, class_path, OLDEST_JDK, folder)
}

fn run_javac(add_arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let javac = home.map_or_else(|| "javac".into(), |home| Path::new(&home).join("bin/javac"));
    add_arguments(Command::new(&javac).arg("-J-XX:TieredStopAtLevel=1")).stdin(Stdio::null()).output().with_context(
        || format!("cannot run {}. Install a JDK (openjdk-17-jdk-headless), or set JAVA_HOME to one", javac.display()),
    )
}

fn check_javac_has(jdk: u16) -> Result<()> {
    let outcome = run_javac(|javac| javac.args(["--release", &jdk.to_string(), "-version"]))?;
    ensure!(outcome.status.success(), "it needs JDK {jdk} or later. Set JAVA_HOME to one");
    Ok(())
}

/// The sources beside the first file are compiled as they are needed.
fn javac(files: &[PathBuf], class_path: &[PathBuf], jdk: u16, output: &Path) -> Result<()> {
    let class_path = join_paths(class_path)?;
    let outcome = run_javac(|javac| {
        javac.args(["--release", &jdk.to_string(), "-encoding", "UTF-8", "-nowarn", "-proc:none"]);
        javac.arg("-cp").arg(class_path).arg("-sourcepath").arg(files[0].parent().unwrap_or(output));
        javac.arg("-d").arg(output).args(files)
    })?;
    ensure!(
        outcome.status.success(),
        "it does not compile. Fix the source, or add what it needs with --class-path:\n{}",
        String::from_utf8_lossy(&outcome.stderr).trim_end()
    );
    Ok(())
}

fn class_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { class_files(&path) } else { vec![path] }).collect()
}

/// The name of the class in this class file, if it has that method.
fn class_with(entry: Entry, bytes: &[u8]) -> Option<String> {
    let file = ClassFile::parse(bytes).ok()?;
    let mut methods = file.methods.iter().filter(|method| method.access.is_public() && method.access.is_static());
    methods.find(|method| {
        file.pool.utf8(method.name) == Ok(entry.name) && file.pool.utf8(method.descriptor) == Ok(entry.descriptor)
    })?;
    Some(file.pool.class_name(file.this_class).ok()?.replace('/', "."))
}

fn class_in_jar(jar: &str, wanted: Option<&str>) -> Result<String> {
    let open = || anyhow::Ok(zip::ZipArchive::new(std::fs::File::open(jar)?)?);
    let mut archive = open().with_context(|| format!("cannot read the jar {jar}"))?;
    let mut classes = std::collections::BTreeSet::new();
    for index in 0..archive.len() {
        let (mut entry, mut bytes) = (archive.by_index(index)?, Vec::new());
        if entry.name().ends_with(".class") {
            entry.read_to_end(&mut bytes).with_context(|| format!("cannot read the jar {jar}"))?;
            classes.extend(class_with(RUN, &bytes).filter(|class| wanted.is_none_or(|wanted| wanted == class)));
        }
    }
    match &Vec::from_iter(classes)[..] {
        [] => bail!(
            "{jar} has no class {}with {}",
            wanted.map(|name| format!("{name} ")).unwrap_or_default(),
            RUN.in_words
        ),
        [class] => Ok(class.clone()),
        classes => {
            bail!("{jar} has several workloads. Choose one, as in {jar}:{}, from {}", classes[0], classes.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_source_but_the_harness_is_listed() {
        let sources = BUNDLE.dirs().flat_map(Dir::files).filter_map(|file| file.path().file_stem()?.to_str());
        let unlisted: Vec<_> = sources.filter(|name| bundled().iter().all(|it| it.name != *name)).collect();
        assert_eq!(unlisted, ["Harness"]);
    }

    #[test]
    fn a_name_has_no_folder() {
        for (request, name) in [("Sieve", "Sieve"), ("a/Own.java", "Own"), ("a/b.jar:c.D", "c.D"), ("c.D", "c.D")] {
            assert_eq!(name_of(request), name);
        }
    }
}
