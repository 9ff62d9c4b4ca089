//! The major version that each release of Java introduced.

pub const JAVA_1_4: u16 = 48;
pub const JAVA_5: u16 = 49;
pub const JAVA_6: u16 = 50;
pub const JAVA_7: u16 = 51;
pub const JAVA_8: u16 = 52;
pub const JAVA_9: u16 = 53;
pub const JAVA_11: u16 = 55;
pub const JAVA_16: u16 = 60;
pub const JAVA_17: u16 = 61;
pub const JAVA_25: u16 = 69;

/// The minor version of a file that uses preview features.
pub const PREVIEW_MINOR: u16 = 0xFFFF;

/// The first version in which an attribute means anything.
pub fn of_attribute(name: &str) -> u16 {
    match name {
        "Signature" | "EnclosingMethod" | "AnnotationDefault" | "LocalVariableTypeTable" => JAVA_5,
        _ if name.ends_with("Annotations") => JAVA_5,
        "StackMapTable" => JAVA_6,
        "BootstrapMethods" => JAVA_7,
        "NestHost" | "NestMembers" => JAVA_11,
        "Record" => JAVA_16,
        "PermittedSubclasses" => JAVA_17,
        _ => 0,
    }
}
