//! Fetches other people's software with Maven, into its local repository.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::Outcome;

/// Two Mavens that download at once can damage the repository.
pub fn lock() -> File {
    let file = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("maven.lock")).unwrap();
    file.lock().unwrap();
    file
}

/// The class path of these `group:artifact:version`s and of what they need.
pub fn class_path(artifacts: &[&str]) -> String {
    let dependency = |artifact: &&str| {
        let [group, name, version] = artifact.split(':').collect::<Vec<_>>()[..] else { panic!("{artifact}") };
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        )
    };
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>test</artifactId>\
         <version>1</version><dependencies>{}</dependencies></project>",
        artifacts.iter().map(dependency).collect::<String>()
    );
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("pom.xml"), pom).unwrap();
    let _one_at_a_time = lock();
    let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
    Outcome::of(Command::new("mvn").args(["-q", "-B", goal, "-Dmdep.outputFile=path"]).current_dir(&folder)).success();
    std::fs::read_to_string(folder.path().join("path")).unwrap()
}
