//! Why a class file is refused, in the words of HotSpot's errors.

use crate::Result;
use crate::version::PREVIEW_MINOR;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("Truncated class file")]
    Truncated,
    #[error("class file version {major}.{minor}")]
    UnsupportedVersion { major: u16, minor: u16 },
    #[error("is not a class because access_flag ACC_MODULE is set")]
    Module,
    /// The message goes on with `in class file` and the name.
    #[error("{0}")]
    Malformed(String),
    /// The message has the name between the two.
    #[error("{0} <class>{1}")]
    MalformedAround(String, String),
}

impl FormatError {
    pub fn malformed<T>(message: impl Into<String>) -> Result<T> {
        Err(FormatError::Malformed(message.into()))
    }

    pub(crate) fn around<T>(before: impl Into<String>, after: impl Into<String>) -> Result<T> {
        Err(FormatError::MalformedAround(before.into(), after.into()))
    }

    pub(crate) fn wrong_length<T>(attribute: &str, length: usize) -> Result<T> {
        FormatError::malformed(match attribute {
            "Signature" | "EnclosingMethod" => format!("Wrong {attribute} attribute length {length}"),
            "LineNumberTable" | "Exceptions" | "Record" => format!("{attribute} attribute has wrong length"),
            "LocalVariableTable" | "LocalVariableTypeTable" => format!("{attribute} has wrong length"),
            "BootstrapMethods" => format!("Bad length on {attribute}"),
            _ => format!("Wrong {attribute} attribute length"),
        })
    }

    /// The whole message, for the class `name`, from a VM whose newest major version is `newest`.
    pub fn message(&self, name: &str, newest: u16) -> String {
        match *self {
            FormatError::Truncated => self.to_string(),
            FormatError::Module => format!("{name} {self}"),
            FormatError::Malformed(_) => format!("{self} in class file {name}"),
            FormatError::MalformedAround(ref before, ref after) => format!("{before} {name}{after}"),
            FormatError::UnsupportedVersion { major, .. } if major > newest => format!(
                "{name} has been compiled by a more recent version of the Java Runtime ({self}), this version of the \
                 Java Runtime only recognizes class file versions up to {newest}.0"
            ),
            FormatError::UnsupportedVersion { major: ..45, .. } => {
                format!("{name} ({self}) was compiled with an invalid major version")
            }
            FormatError::UnsupportedVersion { major, minor: PREVIEW_MINOR } if major == newest => {
                format!("Preview features are not enabled for {name} ({self}). Try running with '--enable-preview'")
            }
            FormatError::UnsupportedVersion { minor: PREVIEW_MINOR, .. } => format!(
                "{name} ({self}) was compiled with preview features that are unsupported. This version of the Java \
                 Runtime only recognizes preview features for class file version {newest}.{PREVIEW_MINOR}"
            ),
            FormatError::UnsupportedVersion { .. } => {
                format!("{name} ({self}) was compiled with an invalid non-zero minor version")
            }
        }
    }
}
