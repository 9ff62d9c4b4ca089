//! Lists of folders and jars.

use lanner_host::os_text;

pub fn entries_of(path: &str) -> impl Iterator<Item = String> {
    path.split(':').filter(|entry| !entry.is_empty()).map(str::to_owned)
}

/// In a class path, `folder/*` is the jars directly in the folder.
pub fn expand(path: &str) -> String {
    path.split(':').map(expand_wildcard).collect::<Vec<_>>().join(":")
}

fn expand_wildcard(entry: &str) -> String {
    let Some(folder) = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/')) else {
        return entry.into();
    };
    let names = std::fs::read_dir(os_text::to_path(if folder.is_empty() { "." } else { folder }))
        .into_iter()
        .flatten()
        .flatten();
    let paths = names.map(|file| format!("{folder}{}", os_text::from_os(file.file_name())));
    let jars: Vec<_> = paths.filter(|path| path.ends_with(".jar") || path.ends_with(".JAR")).collect();
    if jars.is_empty() { entry.into() } else { jars.join(":") }
}
