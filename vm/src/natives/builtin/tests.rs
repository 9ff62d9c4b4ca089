//! Lists every native method of each JDK's modules that has no binding, and holds the manual to that list.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use jimage_rs::JImage;
use lanner_classfile::{ClassFile, Signature};
use object::{Object, ObjectSymbol};

use super::find_in_boot_class;
use crate::base::{RELEASES, Release};
use crate::model::{Intrinsic, prepare_for_sketches};
use crate::natives::install_kernels;
use crate::natives::library::mangle;
use crate::natives::refused::{REFUSED, feature_of};

/// The VM links these calls itself, or never leads the class library to make them.
const NEVER_CALLED: &[&str] = &[
    "java/lang/invoke/MethodHandleNatives.copyOutBootstrapArguments",
    "java/lang/invoke/MethodHandleNatives.getMembers",
    "java/lang/invoke/VarHandle.",
    "jdk/internal/foreign/abi/fallback/",
    "sun/nio/ch/Net.discardOOB",
];
/// These are not the VM's to bind. What their libraries lack is for other systems, or is left out of a headless JDK.
const OF_THE_JDK: &[&str] =
    &["java.desktop", "java.security.jgss", "jdk.accessibility", "jdk.hotspot.agent", "jdk.security.auth"];

/// One of the JDK's native libraries.
struct Library {
    bytes: Vec<u8>,
    exports: BTreeSet<String>,
}

impl Library {
    fn read(path: &Path) -> Option<Library> {
        let bytes = fs::read(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let symbols = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
        let names = symbols.filter_map(|symbol| symbol.name().ok().map(String::from));
        let exports = names.filter(|name| name.starts_with("Java_") && !needs_the_vms_table(name)).collect();
        Some(Library { bytes, exports })
    }

    fn binds(&self, class: &str, name: &str, signature: Signature) -> bool {
        let function = |name| format!("Java_{}_{}", mangle(class), mangle(name));
        let parameters = mangle(&signature.parameter_descriptors().collect::<String>());
        let has_name = || memchr::memmem::find(&self.bytes, format!("{name}\0").as_bytes()).is_some();
        self.exports.contains(&function(name))
            || self.exports.contains(&format!("{}__{parameters}", function(name)))
            || (self.exports.contains(&function("registerNatives")) && has_name())
    }
}

/// These only pass the call on to `JVM_GetManagement`'s table, which refuses it.
fn needs_the_vms_table(function: &str) -> bool {
    let is_management = ["Java_sun_management_", "Java_com_sun_management_"].iter().any(|it| function.starts_with(it));
    is_management && !function.contains("OperatingSystemImpl")
}

fn unbound_in(class: &str, file: &ClassFile, libraries: &[Library]) -> Vec<String> {
    let mut unbound = Vec::new();
    for method in file.methods.iter().filter(|method| method.access.is_native()) {
        let [name, descriptor] = [method.name, method.descriptor].map(|index| file.pool.utf8(index).unwrap());
        let signature = Signature::parse(descriptor).unwrap();
        let is_built_in =
            find_in_boot_class(class, name, descriptor, Intrinsic::recognize(class, name, descriptor, signature))
                .is_some();
        if !is_built_in && !libraries.iter().any(|library| library.binds(class, name, signature)) {
            unbound.push(format!("{class}.{name}"));
        }
    }
    unbound
}

/// Each with its module.
fn unbound_natives(release: &Release) -> BTreeSet<(String, String)> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/jdk");
    let home = Command::new(script).arg(release.number.to_string()).stderr(Stdio::inherit()).output().unwrap().stdout;
    let folder = Path::new(str::from_utf8(&home).unwrap().trim_end()).join("lib");
    let libraries: Vec<_> = fs::read_dir(&folder)
        .unwrap()
        .filter_map(|it| {
            Some(it.unwrap().path())
                .filter(|path| path.extension() == Some("so".as_ref()))
                .and_then(|it| Library::read(&it))
        })
        .collect();
    let (image, mut unbound) = (JImage::open(folder.join("modules")).unwrap(), BTreeSet::new());
    for (module, path) in image.resource_names().unwrap().iter().map(|name| name.get_full_name()) {
        let Some(class) = path.strip_suffix(".class").filter(|&class| class != "module-info") else { continue };
        let bytes = image.find_resource(&format!("/{module}/{path}")).unwrap().unwrap();
        let methods = unbound_in(class, &ClassFile::parse(&bytes).unwrap(), &libraries);
        unbound.extend(methods.into_iter().map(|method| (module.clone(), method)));
    }
    unbound
}

#[test]
#[expect(clippy::print_stdout, reason = "the list is for whoever runs the test")]
fn the_manual_names_each_feature_whose_natives_are_not_bound() {
    prepare_for_sketches();
    install_kernels();
    let mut features = BTreeSet::new();
    let mut strays = Vec::new();
    for (module, method) in RELEASES.iter().flat_map(unbound_natives).collect::<BTreeSet<_>>() {
        let feature = feature_of(&method);
        println!("{module} {method} {}", feature.unwrap_or_default());
        let is_harmless = NEVER_CALLED.iter().any(|start| method.starts_with(start)) || OF_THE_JDK.contains(&&*module);
        strays.extend((feature.is_none() && !is_harmless).then_some(method));
        features.extend(feature);
    }
    assert!(strays.is_empty(), "these have no binding, and belong to no refused feature: {strays:#?}");
    assert_eq!(features, REFUSED.iter().map(|&(_, feature)| feature).collect());
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/compatibility.md")).unwrap();
    for feature in features {
        assert!(manual.replace('`', "").contains(feature), "the manual does not name {feature}");
    }
}
